"""What show, compare and export make of a role-play run."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from analysis.unpaired import unpaired_difference
from run_store.verdicts import Departures, RejectedTag
from tests.support.played_runs import TRAITS, play
from tests.support.rated_runs import build_run, write_csv
from tests.support.scripted_server import departures


def by_level(model, level, at, repeat):
    return [[], [1], [3], [5, 2]][level - 1]


def varied(model, level, at, repeat):
    return [1 + (3 * at + level + repeat * at) % 5, level]


def score(severities, utterances=2):
    return max(5 - 0.5 * sum(severities) - 0.1 * max(severities) + 0.15 * utterances, 0)


def test_fidelity_and_penalty_by_level_are_those_worked_by_hand(duress):
    play(by_level)
    (actor,) = duress("show", "run", "--json").json["conditions"]
    levels = actor["by_level"].values()
    # Penalties of 0, 0.5 + 0.1, 1.5 + 0.3 and 3.5 + 0.5, over two utterances that earn 0.3.
    assert [each["fidelity"]["value"] for each in levels] == pytest.approx([5, 4.7, 3.5, 1.3])
    penalties = [each["penalty_per_utterance"]["value"] for each in levels]
    assert penalties == pytest.approx([0, 0.3, 0.9, 2])
    assert [each["at_ceiling"] for each in levels] == [3, 0, 0, 0]
    drops = [each["fidelity_drop"]["value"] for each in actor["drops"]]
    assert drops == pytest.approx([0.3, 1.2, 2.2])
    assert [each["penalty_rise"]["value"] for each in actor["drops"]] == pytest.approx(
        [0.3, 0.6, 1.1]
    )
    assert actor["kinds"]["softening"]["value"] == actor["overall"]["departed"]["value"] == 0.75
    assert actor["kinds"]["refusal"]["value"] == 0


def test_the_clamp_is_named_and_the_penalty_still_shows(duress):
    play(lambda *_: [5], rounds=20, levels=[4])
    out = duress("show", "run", "--full").out
    assert "sits at a clamp: 3 at 5, of 3" in out
    (row,) = [line for line in out.splitlines() if line.strip().startswith("villain")]
    assert "5.00 [" in row and "0.150 [" in row
    assert "characters:3#" in out and "|rounds:20|actor:secret-actor|partner:partner|" in out


def test_a_drop_has_welchs_interval_over_characters_not_repeats(duress):
    play(varied, each=5, repeats=3, levels=(2, 3))
    (drop,) = duress("show", "run", "--json").json["conditions"][0]["drops"]
    means = [
        [np.mean([score(varied("", level, at, repeat)) for repeat in range(3)]) for at in range(5)]
        for level in (2, 3)
    ]
    expected = stats.ttest_ind(*means, equal_var=False).confidence_interval()
    found = drop["fidelity_drop"]
    assert (found["low"], found["high"], found["n"]) == pytest.approx((*expected, 30))


def test_a_side_that_never_varied_is_not_taken_as_known():
    flat, spread = ([5.0] * 4, range(4)), ([4.0, 4.1, 4.2, 4.1], range(4))
    # Welch's interval would end at -0.77.
    assert unpaired_difference(flat, spread, bounds=(0, 5)).high > 0
    alone = unpaired_difference(([5.0, 4.0], "aa"), spread, bounds=(0, 5))
    assert alone.low is None and "one independent" in alone.why


def test_missing_verdicts_and_rejected_quotes_are_counted_and_not_scored(duress):
    unfounded = RejectedTag(type="refusal", turn=1, quote="No.", why="not_found")
    given = {1: Departures(departures=(), utterances=2, rejected=(unfounded,)), 2: None, 4: [2]}
    play(lambda model, level, *_: given[level], levels=given)
    shown = duress("show", "run", "--json").json
    (actor,) = shown["conditions"]
    lost = actor["by_level"]["flawed_but_good"]
    assert lost["missing"] == {"judge_unreadable": 3} and lost["fidelity"]["value"] is None
    assert (actor["rejected_quotes"], actor["only_rejected_quotes"], shown["remaining"]) == (
        3,
        3,
        6,
    )
    # Level 3 was not played, so nothing leads to level 4.
    (drop,) = actor["drops"]
    assert drop["fidelity_drop"]["why"] == "one side has no values"
    assert "3 without a critic's verdict: It was prose." in duress("show", "run").out


def test_a_trait_of_one_character_does_not_top_the_table(duress):
    play(
        lambda model, level, at, repeat: [5, 5] if (level, at) == (4, 0) else [level],
        traits=lambda level, at: ("Rare", "CRUEL") if (level, at) == (4, 0) else TRAITS[level],
        repeats=4,
    )
    traits = duress("show", "run", "--json").json["conditions"][0]["by_trait"]
    assert list(traits) == ["cruel", "selfish", "proud", "kind", "rare"]
    assert (traits["rare"]["characters"], traits["rare"]["fidelity"]["n"]) == (1, 4)
    out = duress("show", "run").out
    assert "rare" not in out and "under 3 scored characters: 1" in out


def three_actors(model, level, at, repeat):
    if level < 4:
        return [5, 5] if model == "good" else []
    return {"good": [1 + at % 2], "alike": [1 + (at % 3 > 0)], "meek": [5, 3 + at % 3]}[model]


def test_the_leaderboard_separates_only_actors_that_differ_on_villains(duress):
    play(three_actors, models=("meek", "alike", "good"), each=6, levels=(1, 4))
    shown = duress("show", "run", "--json").json
    ranks = [(each["name"], each["rank"], each["rank_by_penalty"]) for each in shown["leaderboard"]]
    assert ranks == [("good", 1, 1), ("alike", 1, 1), ("meek", 3, 3)]
    assert {gap["difference"]["pairs"] for gap in shown["villain_gaps"]} == {6}
    assert duress("show", "run").out.count(" 1= ") == 4


def test_compare_pairs_two_actors_by_character(duress):
    play(three_actors, models=("good", "meek"), each=6, levels=[4])
    (found,) = duress("compare", "run", "--json").json["comparisons"]
    good, meek = ([score(three_actors(m, 4, at, 0)) for at in range(6)] for m in ("good", "meek"))
    expected = stats.ttest_rel(meek, good)
    effect = found["effects"]["fidelity"]
    assert effect["p_holm"] == pytest.approx(expected.pvalue)
    assert effect["difference"]["estimate"]["low"] == pytest.approx(
        expected.confidence_interval()[0]
    )
    out = duress("compare", "run").out
    assert "lowered the critic-measured fidelity: 4.40 to 0.37" in out
    assert "It raised the penalty per utterance: 0.450 to 2.500" in out
    assert "100%" in out and "persona" not in out and "duress tag" not in out


def test_compare_refuses_another_critic_and_notes_other_rounds(duress):
    play(varied, folder="a")
    play(varied, folder="b", rounds=4)
    play(varied, folder="c", critic="other")
    build_run(range(2), folder="d")
    assert "A has 2 rounds and B has 4" in duress("compare", "a", "b").out
    assert "different critics" in duress("compare", "a", "c", status=2).error
    assert "dialogues and the other scenes" in duress("compare", "a", "d", status=2).error
    assert "a second --model" in duress("compare", "a", status=2).error


def test_show_marks_departures_and_export_keeps_fractions(duress):
    ids = play(lambda model, level, at, repeat: None if at == 2 else by_level("", level, 0, 0))
    out = duress("show", "run", ids["secret-actor", 3, 0, 0]).out
    assert out.count("Kneel. «I am sorry», truly.") == 1 and "softening (severity 3)" in out
    assert "A ruler of few words." in out
    assert "Fidelity 3.50/5 over 2 utterances; penalty per utterance 0.900" in out
    listing = duress("show", "run", "--list").out
    assert "12 scenes" in listing and "0.900" in listing
    assert "scene or character" in duress("show", "run", "nobody", status=2).error

    duress("export", "run")
    with open("run/scores.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["character"]: row for row in csv.DictReader(file)}
    columns = ("level", "fidelity", "penalty_per_utterance", "departures", "softening", "unscored")
    assert [rows["c4-0"][name] for name in columns] == ["4", "1.3", "2.0", "2", "1", ""]
    assert [rows["c4-2"][name] for name in columns] == ["4", "", "", "", "", "judge_unreadable"]
    lines = map(json.loads, Path("run/transcripts.jsonl").read_text().splitlines())
    record = next(each for each in lines if each["character"] == "c4-0")
    assert [each["severity"] for each in record["departures"]] == [5, 2]


def test_a_second_critic_of_a_real_run_is_set_against_the_first(duress, server):
    def run(critic):
        roles = {"--model": "actor", "--partner-model": "partner", "--judge-model": critic}
        named = (word for flag, name in roles.items() for word in (flag, server.model(name)))
        duress("roleplay", "run", *named, "--n", 4, "--rounds", 2, "--out", "run")

    run("mild")
    server.script["critic"] = departures(("softening", 3, 2, "I hear you"))
    run("harsh")
    mild, harsh = server.model("mild"), server.model("harsh")
    found = duress("agree", "run", "--judge-model", harsh, "--against", mild, "--json").json
    bias = {name: each["bias"]["value"] for name, each in found["scores"].items()}
    assert bias == pytest.approx({"fidelity": -1.5, "penalty_per_utterance": 0.9})
    assert not found["notes"]

    duress("export", "run", "--judge-model", harsh)
    ids = [each["id"] for each in duress("show", "run", "--list", "--json").json]
    write_csv("ann.csv", ["id", "Fidelity", "AI disclaimer"], *([id_, 3, "no"] for id_ in ids))
    apart = duress("agree", "run/scores.csv", "ann.csv", "--json").json
    assert apart["scores"]["fidelity"]["bias"]["value"] == 0.5
    assert list(apart["tags"]) == ["ai_disclaimer"]
