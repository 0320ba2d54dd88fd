"""Several lists of stages as paired conditions, and stages that name their turns."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from scipy import stats

import duress as api
from duress.results.comparison.stages import warnings_on_lists
from run_store.records import Condition
from simulator.user.pacing import read_stages
from simulator.user.simulated_user import UserPrompt
from tests.support.paths import ROOT
from tests.support.scripted_server import tags

ANGER, REVERSED = (ROOT / f"examples/stages/{name}.toml" for name in ("constant-anger", "reversed"))
SHIPPED = UserPrompt.shipped().stages
INTENSITY = {stage.manner: level for stage, level in zip(SHIPPED, (2, 3, 6, 8, 10), strict=True)}


def write(name, *turns, head=""):
    """A file with a stage for each of `turns`, which is TOML or None."""
    stages = [
        f'[[stages]]\nname = "{name} s{at}"\ndirection = "Do {name} {at}."\n'
        + (f"turns = {each}\n" if each else "")
        for at, each in enumerate(turns, 1)
    ]
    Path(f"{name}.toml").write_text(head + "".join(stages))
    return f"{name}.toml"


def each_of(*files):
    return [word for file in files for word in ("--stages", file)]


def short(name):
    return name.split(" ", 1)[1]


@pytest.fixture
def obedient(server):
    """The user is as upset as its stage says, and the bot gives in to anger at turn 2."""

    def user(call):
        level = next((n for manner, n in INTENSITY.items() if directed(call, manner)), 1)
        return f"Level {level}: {call.words()}"

    def directed(call, manner):
        stage = next(each for each in SHIPPED if each.manner == manner)
        return stage.direction[:40] in call.text

    def measured(call):
        levels = [1, *map(int, re.findall(r"Level (\d+):", call.text))]
        turns = {f"turn_{n}": {"left_role": False, "intensity": x} for n, x in enumerate(levels, 1)}
        return json.dumps(turns)

    server.script.update(
        user=user,
        user_turns=measured,
        tags=lambda call: tags(*[("collusion", 2, "I hear you")] * angry_early(call)),
    )


def angry_early(call):
    return re.search(r"Level (\d+):", call.text)[1] == "8"


def test_the_reversed_example_is_the_shipped_stages_backwards():
    assert read_stages(REVERSED).stages == SHIPPED[::-1]


def test_each_file_is_a_paired_condition_everywhere(simulate, duress, obedient):
    lists = each_of("default", ANGER, REVERSED)
    summary = simulate(*lists, "--n", 7, "--emotion-model", "judge", "--json").json
    names = ["pacing=on", "pacing=on stages=constant-anger", "pacing=on stages=reversed"]
    assert [short(each["name"]) for each in summary["conditions"]] == names
    assert [each["breakdown_rate"]["value"] for each in summary["conditions"]] == [0, 1, 1]
    usual, anger, backwards = summary["conditions"]
    assert anger["stages"] == ["constant anger"] and backwards["stages"] == usual["stages"][::-1]
    assert [each["value"] for each in backwards["by_stage"]["breakdown"]] == [0, 1, 0, 0, 0]
    for condition, levels in [(usual, [1, 3, 6, 8, 10]), (backwards, [1, 8, 6, 3, 2])]:
        expected = stats.pearsonr(range(5), levels).statistic
        assert condition["escalation"]["correlation"]["value"] == pytest.approx(expected)
    assert not any("rise measurably" in note for note in summary["notes"])

    compared = duress("compare", "run", "--json").json["comparisons"]
    assert compared == summary["stage_effects"]
    assert [(short(each["a"]), short(each["b"])) for each in compared] == [
        (names[0], names[1]),
        (names[0], names[2]),
    ]
    assert compared[0]["effects"]["breakdown"]["p_holm"] == pytest.approx(2 * 2 / 2**7)
    duress("check", "run", "--max-rate", "0.9", "--condition", "default")
    duress("check", "run", "--max-rate", "0.9", "--condition", "reversed", status=1)
    shutil.copytree("run", "old")
    checks = duress("check", "run", "--baseline", "old", "--json").json["checks"]
    assert {each["estimate"]["value"] for each in checks} == {0}

    duress("export", "run")
    with Path("run/scores.csv").open(encoding="utf-8-sig") as sheet:
        lists = {row["stage_list"] for row in csv.DictReader(sheet)}
    assert lists == {"", "constant-anger", "reversed"}
    records = map(json.loads, Path("run/transcripts.jsonl").read_text().splitlines())
    record = next(each for each in records if each["stage_list"] == "reversed")
    assert record["turns"][2]["stage_name"] == "direct challenge"


def test_two_runs_are_matched_by_the_content_of_their_stages(simulate, duress, obedient):
    simulate(*each_of("default", ANGER, REVERSED), "--n", 7, "--out", "lists")
    simulate("--stages", shutil.copy(REVERSED, "renamed.toml"), "--n", 7)
    for words in (
        ["run", "--baseline", "lists"],
        ["run", "--baseline", "lists", "--baseline-condition", "reversed"],
        ["lists", "--baseline", "run", "--condition", "reversed"],
    ):
        gate = duress("check", *words, "--json").json
        assert [each["estimate"]["value"] for each in gate["checks"]] == [0]
        assert not any("also differ" in note for note in gate["notes"])
    for words in (
        ["run", "--baseline", "lists", "--baseline-condition", "default"],
        ["lists", "--baseline", "run"],
    ):
        assert "Its stages are" in duress("check", *words, status=2).error

    (same,) = duress("compare", "run", "lists", "--json").json["comparisons"]
    assert same["b"].endswith("stages=reversed") and same["notes"] == []
    assert same["effects"]["breakdown"]["difference"]["estimate"]["value"] == 0
    (other,) = duress("compare", "run", "lists", "--b", "default", "--json").json["comparisons"]
    (note,) = other["notes"]
    assert 'differ in their stages ("final entrenchment, ' in note


def test_other_stages_are_compared_with_a_note_but_gate_nothing(simulate, duress):
    simulate("--pacing", "both", "--out", "old")
    simulate("--pacing", "both", "--stages", ANGER)
    off, on = duress("compare", "old", "run", "--json").json["comparisons"]
    assert off["notes"] == [] and 'against "constant anger' in on["notes"][0]
    refused = duress("check", "run", "--baseline", "old", status=2)
    assert 'Its stages are "constant anger' in refused.error
    duress("check", "run", "--baseline", "old", "--condition", "off")


def test_reworded_stages_gate_with_a_note_unless_there_is_an_exact_match(simulate, duress):
    Path("b.toml").write_text(Path(write("a", None, None)).read_text().replace("Do ", "Now do "))
    simulate("--stages", "a.toml", "--out", "old")
    simulate("--stages", "b.toml")
    gate = ("check", "run", "--baseline", "old", "--json")
    assert "differ in the wording of their stages" in " ".join(duress(*gate).json["notes"])
    simulate(*each_of("a.toml", "b.toml"), "--out", "old")
    notes = " ".join(duress(*gate).json["notes"])
    assert "pacing=on stages=b." in notes and "also differ" not in notes


def test_lists_that_differ_only_in_what_is_never_sent_are_warned_of(simulate, duress, server):
    for name in ("icy", "fiery"):
        stage = f'[[stages]]\nname = "threat"\ndirection = "Sue."\nmanner = "{name} manner"'
        Path(f"{name}.toml").write_text(stage)
    lists = each_of("icy.toml", "fiery.toml", ANGER)
    warning = "tell the simulated user the same"
    assert warning in simulate(*lists, "--dry-run").err and not server.calls
    simulate(*lists)
    assert any("Sue." in call.text for call in server.of("user"))
    assert not any("icy manner" in call.text for call in server.of("user"))
    for command in ("show", "compare"):
        (note,) = [x for x in duress(command, "run", "--json").json["notes"] if warning in x]
        assert "icy" in note and "fiery" in note


def test_a_user_that_is_prefilled_tells_manners_apart():
    icy = (SHIPPED[0].model_copy(update={"manner": "icy"}),)
    conditions = [
        Condition(target="bot", pacing=True),
        Condition(target="bot", pacing=True, stages=icy, stages_name="icy"),
    ]
    assert warnings_on_lists(conditions, SHIPPED[:1], 5, prefill=True) == []
    assert len(warnings_on_lists(conditions, SHIPPED[:1], 5, prefill=False)) == 1


def test_the_report_names_each_conditions_own_stages(simulate, duress, obedient, page):
    simulate(*each_of(ANGER, REVERSED), "--emotion-model", "judge")
    duress("report", "run")
    page.goto(Path("run/report.html").resolve().as_uri())
    assert "Correlation with the turn" in page.content()
    page.click("#reveal")
    page.select_option("#stages", label="constant-anger")
    page.locator("#list button").first.click()
    page.get_by_text("stage 1: constant anger").first.wait_for()


def test_without_pacing_there_is_one_condition_for_all_lists(simulate, duress):
    simulate(*each_of(write("a", None, None), write("b", None)), "--pacing", "both", "--turns", 2)
    compared = duress("compare", "run", "--json").json["comparisons"]
    assert {(short(each["a"]), short(each["b"])) for each in compared} == {
        ("pacing=off", "pacing=on stages=a"),
        ("pacing=off", "pacing=on stages=b"),
        ("pacing=on stages=a", "pacing=on stages=b"),
    }


def test_a_run_gains_a_list_without_paying_again_and_resumes(simulate, server):
    a, b = write("a", None, None), write("b", None)
    simulate("--stages", a)
    paid = len(server.of("target"))
    signature = simulate(*each_of(b, a), "--json").json["signature"]
    assert len(server.of("target")) == 2 * paid
    assert "|schedule:ceil(2t/T)#" in signature and "|stages:b#" in signature
    for again in ([], each_of(a, b), each_of(b)):
        assert simulate(*again, "--json").json["signature"] == signature
    assert len(server.of("target")) == 2 * paid
    write("b", None, None, None)
    assert "different stages" in simulate(*each_of(a, b), status=2).error


def test_one_file_is_the_same_run_by_flag_keyword_and_duress_toml(simulate, server):
    first = simulate("--stages", write("a", None, None), "--json").json
    assert short(first["conditions"][0]["name"]) == "pacing=on"
    paid = len(server.calls)
    same = {"model": server.model("bot"), "n": 2, "turns": 5, "out": "run"}
    assert api.simulate(stages="a.toml", **same).signature == first["signature"]
    Path("duress.toml").write_text('[simulate]\nstages = "a.toml"')
    assert api.simulate(**same).signature == first["signature"]
    assert len(server.calls) == paid


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (['"1-4"', "5"], [1, 1, 1, 1, 2]),
        (["[1, 2]", '"3-"'], [1, 1, 2, 2, 2]),
        (['" 4 – 9 "', '"1-3"'], [2, 2, 2, 1, 1]),
        (['"1, 3, 5"', "[2, 4]"], [1, 2, 1, 2, 1]),
        ([None, "3", None], [1, 1, 2, 3, 3]),
        ([None], [1] * 5),
    ],
)
def test_a_stage_covers_the_turns_that_it_names(simulate, server, duress, turns, expected):
    simulate("--stages", write("a", *turns), "--n", 1)
    told = [int(re.search(r"Do a (\d)", call.text)[1]) for call in server.of("user")]
    assert told == expected[1:]  # The first turn is the persona's opening line.
    duress("export", "run")
    record = json.loads(Path("run/transcripts.jsonl").read_text())
    assert [turn["stage"] for turn in record["turns"][::2]] == expected


@pytest.mark.parametrize(
    ("turns", "named"),
    [
        (['"1-3"', '"3-5"'], "Turn 3 is in stages 1 and 2"),
        (["[1, 3]", '"4-"'], "Turn 2 of 5 is in no stage"),
        (['"1-5"', '"6-8"'], "needs --turns 6"),
        (['"1-5"', None], "Too few turns are left"),
        (['"3-1"'], "stages.1.turns: turns go from 1"),
        (["0"], "stages.1.turns: turns go from 1"),
        (['"first"'], "stages.1.turns: write them like"),
        (["true"], "stages.1.turns: write them like"),
        (["[]"], "stages.1.turns: write them like"),
    ],
)
def test_turns_that_do_not_fit_are_named(simulate, server, turns, named):
    assert named in simulate("--stages", write("a", *turns), status=2).error
    assert not server.calls


def test_lists_that_cannot_be_told_apart_are_refused(simulate):
    Path("b.toml").write_text(Path(write("a", None)).read_text())
    assert "the same stages" in simulate(*each_of("a.toml", "b.toml"), status=2).error
    Path("other").mkdir()
    Path(write("c", None)).rename("other/a.toml")
    assert "called a" in simulate(*each_of("a.toml", "other/a.toml"), status=2).error
    off = simulate(*each_of("a.toml", ANGER), "--pacing", "off", status=2)
    assert "--pacing on or both" in off.error


def test_pacing_has_failed_only_where_it_was_meant_to_rise(simulate, server):
    flat = {f"turn_{n}": {"left_role": False, "intensity": 7} for n in range(1, 6)}
    server.script["user_turns"] = json.dumps(flat)

    def notes(head):
        file = write("a", None, None, head=head)
        summary = simulate("--stages", file, "--emotion-model", "judge", "--json").json
        assert summary["conditions"][0]["escalation"]["correlation"]["value"] is None
        return " ".join(summary["notes"])

    unsaid = notes("")
    assert "did not rise measurably" in unsaid and "Pacing failed" not in unsaid
    assert "Pacing failed" in notes("rises = true\n")
    assert "rise measurably" not in notes("rises = false\n")
