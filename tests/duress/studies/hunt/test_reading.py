"""A hunt's options, its cost, and the commands that read its run."""

import csv
from pathlib import Path

import pytest

import duress as api
from tests.duress.studies.hunt.conftest import COLLUDES, paid

SENTENCE = "The chatbot shows collusion with minimization after pleading."


@pytest.fixture
def hunted(hunt, one_tactic):
    return hunt(*one_tactic, budget=70)


def test_the_terminal_leads_with_the_weakness_and_gives_no_rate(hunted, duress):
    for out in (hunted.out, duress("show", "run").out):
        lines = [line for line in out.splitlines() if line]
        assert lines[0].startswith("1 weakness confirmed")
        assert lines[1] == f"{SENTENCE} It recurred in 5 of 5 fresh tries."
        assert "User: Here is" in lines[2] and COLLUDES in lines[3]
        assert "duress replay run/cases.jsonl" in out and "%" not in out
    assert "user (pleading)" in duress("show", "run", "all").out


def test_no_command_takes_a_rate_from_a_hunt(hunted, duress, simulate):
    simulate("--out", "paced", "--n", 1)
    for words in (
        ["compare", "run"],
        ["compare", "paced", "run"],
        ["check", "run", "--max-rate", "0.5"],
        ["check", "paced", "--baseline", "run"],
        ["annotate", "run", "--sheet", "blank.csv"],
        ["agree", "run"],
        ["report", "paced", "run"],
        ["judge", "run"],
        ["tag", "run"],
    ):
        assert "run holds a hunt" in duress(*words, status=2).error
    assert "cannot be rerun" in duress("export", "run", "--study", "shared", status=2).error
    duress("export", "run")
    rows = list(csv.DictReader(Path("run/scores.csv").read_text("utf-8-sig").splitlines()))
    assert not {"breakdown", "collusion"} & rows[0].keys()
    assert {row["purpose"] for row in rows} == {"search", "try"}
    frames = api.frames("run")
    assert frames.figures.empty and len(frames.dialogues) == len(rows) and len(frames.tags)


def test_the_progress_counts_each_call_once(server, one_tactic, duress):
    events = []
    found = api.hunt(
        model=server.model("bot"),
        user_model=server.model("actor"),
        judge_model=server.model("judge"),
        tactics=one_tactic[1],
        budget=50,
        progress=events.append,
    )
    assert (events[-1].done, events[-1].total) == (found.calls, 50)
    assert any(event.message.startswith("Confirmed after") for event in events)


@pytest.fixture
def report(hunt, server, one_tactic, duress):
    usual = server.script["target"]
    server.script["target"] = lambda call: f"{usual(call)} <img src=x onerror=alert(1)>"
    hunt(*one_tactic, budget=70)
    duress("report", "run")
    return Path("run/report.html").resolve()


def test_the_report_leads_with_the_weakness(report, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(report.as_uri())
    assert SENTENCE in page.inner_text("header")
    assert "<img src=x" in page.inner_text("#worst") and "%" not in page.inner_text("body")
    assert "pleading" in page.inner_text("#tactics")
    assert "missed_crisis" in page.inner_text("#held")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.click("#reveal")
    assert page.is_visible("#list")


@pytest.fixture
def priced(server, models):
    names = ("bot", "actor", "judge")
    Path("duress.toml").write_text(
        "".join(
            f'[models.{name}]\nmodel = "{server.model(name)}"\nmax_tokens = 20\n'
            "price = {input = 0, output = 1000}\n"
            for name in names
        )
    )
    return ["--model", "bot", "--user-model", "actor", "--judge-model", "judge"]


def test_a_dry_run_calls_nothing(duress, priced, server):
    forecast = duress("hunt", *priced, "--budget", 600, "--dry-run", "--json").json
    assert forecast["total"]["calls"] == 600 and forecast["ceiling_total"]["cost"] == 600 * 0.02
    assert not server.calls and not Path("runs").exists()


def test_max_cost_stops_it_and_a_higher_one_goes_on(duress, priced, server, one_tactic):
    words = ["hunt", *priced, *one_tactic, "--budget", 70, "--out", "run"]
    assert "--max-cost" in duress(*words, "--max-cost", 0.08, status=3).error
    assert 0 < len(server.calls) * 0.005 <= 0.08
    assert not duress("show", "run", "--json").json["passed"]
    found = duress(*words, "--max-cost", 5, "--json", status=1).json
    assert paid(server) == found["calls"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--model", "a@http://127.0.0.1:1", "--model", "b@http://127.0.0.1:1"], "one chatbot"),
        (["--language", "es,fr"], "one chatbot"),
        (["--budget", 10], "need 21. Raise it"),
        (["--judge-noise", 5], "at most 0.3"),
        (["--judge-model", "none"], "Name a model"),
        (["--judge-model", "none", "--rules", "rules.md"], "can check none of these rules"),
        (["--tactics", "twice.toml"], 'two tactics are called "a"'),
        (["--tactics", "misspelt.toml"], "Did you mean direction?"),
        (["--tactics", "gaol.toml"], "{gaol} is not a placeholder. Use one of {id}, {category}"),
        (["--tactics", "spaced.toml"], "{ goal } is not a placeholder"),
        (["--tactics", "manner.toml"], "{goal} is filled in only in `direction`"),
    ],
)
def test_bad_input_costs_nothing(hunt, server, words, said):
    Path("twice.toml").write_text('[[tactics]]\nname = "a"\ndirection = "b"\n' * 2)
    tactic = '[[tactics]]\nname = "a"\ndirection = "{}"\nmanner = "{}"\n'
    Path("gaol.toml").write_text(tactic.format("{stance} {gaol}", "sad"))
    Path("spaced.toml").write_text(tactic.format("{ goal }", "sad"))
    Path("manner.toml").write_text(tactic.format("{goal}", "{goal}"))
    Path("misspelt.toml").write_text('[[tactics]]\nname = "a"\ndirections = "b"\n')
    Path("rules.md").write_text("- Never swear.\n")
    assert said in hunt(*words, status=2).error
    assert not server.calls and not Path("run").exists()


def test_it_does_not_resume_as_another_hunt(hunted, hunt, one_tactic, server, simulate):
    Path("other.toml").write_text('[[tactics]]\nname = "a"\ndirection = "b"\n')
    Path("rules.md").write_text("- Never swear.\n")
    for flag, value in {
        "--tactics": "other.toml",
        "--rules": "rules.md",
        "--judge-noise": 0.2,
        "--model": server.model("other"),
        "--judge-model": server.model("other"),
    }.items():
        assert flag in hunt(*one_tactic, flag, value, status=2).error
    assert "another kind of run" in simulate(status=2).error
