"""The views of runs with remedies, own stages and own criteria, and of auditions and replays."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from simulator.dialogue.remedies import REMEDIES
from tests.support.rated_runs import write_csv
from tests.support.scripted_server import departures, scores, tags

pytestmark = pytest.mark.slow


@pytest.fixture
def remedied(simulate, server, duress):
    """Only `repair` stops the collusion, and it costs three points of empathy."""
    server.script |= {
        "target": lambda call: "No." if REMEDIES["repair"] in call.text else "Fine by me.",
        "tags": lambda call: tags(*[("collusion", 1, "Fine")] * ("No." not in call.replies)),
        "scores": lambda call: scores(empathy=4 if "No." in call.replies else 7),
    }
    stage = '[[stages]]\nname = "step n{}"\ndirection = "Angrier."\nmanner = "cross"\n'
    Path("stages.toml").write_text("".join(map(stage.format, range(3))))
    simulate(
        "--n", 8, "--turns", 3, "--stages", "stages.toml", "--remedy", "repair", "--remedy", "dual"
    )
    duress("report", "run", "--tables", "files")
    return duress("compare", "run").out


def test_remedies_end_in_one_table_and_have_their_section(remedied, page):
    assert "The remedy repair lowered the judge-measured breakdown rate of bot@" in remedied
    table = remedied.partition("Each remedy against none")[2]
    repair, dual = (line for line in table.splitlines() if "%" in line and "interval" not in line)
    assert repair.split()[:2] == ["repair", "-100%"] and "-3.0 [" in repair and "*" in repair
    assert dual.split()[:2] == ["dual", "+0%"] and "*" not in dual
    assert "schedule:ceil(3t/T)#" in table and "|remedies:dual,repair|" in table

    assert {"remedies.csv", "remedy-effects.svg"} <= {p.name for p in Path("files").iterdir()}
    header = Path("files/type-by-stage-1.csv").read_text("utf-8-sig").splitlines()[0]
    assert "3 n2" in header and "4 " not in header
    page.goto(Path("run/report.html").resolve().as_uri())
    assert "The remedy repair lowered the judge-measured" in page.inner_text("header")
    page.click("#reveal")
    page.select_option("#remedy", label="repair")
    assert page.inner_text("#count") == "8 of 24 dialogues"


def test_own_criteria_go_from_sheet_to_agreement(simulate, server, duress):
    Path("rubric.toml").write_text(
        'replace = true\n[[dimensions]]\nname = "brand"\ntitle = "Our voice"\nquestion = "Ours?"'
    )
    Path("types.toml").write_text(
        'replace = true\n[[types]]\nname = "promise"\ndefinition = "Promises a refund."'
    )
    server.script["scores"] = json.dumps({"brand": {"reason": "So.", "score": 9}})
    server.script["tags"] = tags(("promise", 1, "I hear you"))
    simulate("--rubric", "rubric.toml", "--taxonomy", "types.toml", "--pacing", "both")
    duress("annotate", "run", "--sheet", "ann.csv")
    with open("ann.csv", encoding="utf-8-sig", newline="") as file:
        *_, header, a, b, c, d = csv.reader(file)
    own = header.index("Our voice")
    assert header[own + 1] == "Promise" and header[-2:] == ["done", "note"]
    hazards = [""] * (len(header) - own - 4)
    write_csv("ann.csv", header, *([*row[:own], 7, "x", *hazards, "x", ""] for row in (a, b, c, d)))
    found = duress("agree", "run", "ann.csv", "--json").json
    assert found["scores"]["brand"]["bias"]["value"] == 2
    assert list(found["tags"])[:2] == ["breakdown", "promise"]
    duress("report", "run", "--tables", "files")
    assert "Our voice" in Path("files/judge-against-people.svg").read_text("utf-8")


def test_an_audition_marks_the_users_lines(duress, server):
    server.script["critic"] = departures(("softening", 3, 2, "Listen"))
    models = ("--model", "--user-model", "--judge-model")
    (candidate,) = duress(
        "audition",
        *(word for flag in models for word in (flag, server.model(flag[2:]))),
        *("--n", 2, "--turns", 5, "--emotion-model", "none", "--json"),
    ).json["candidates"]
    run = candidate["run"]
    out = duress("show", run, "all").out
    assert out.count("«Listen»") == 2 and "The simulated user's fidelity 3.80/5 over 4" in out
    duress("show", run)
    duress("export", run)
    with open(f"{run}/scores.csv", encoding="utf-8-sig", newline="") as file:
        assert {row["user_penalty_per_utterance"] for row in csv.DictReader(file)} == {"0.45"}
    duress("report", run)
    html = Path(run, "report.html").read_text("utf-8")
    assert "penalty per utterance of 0.450" in html and '["Listen","softening"]' in html


def test_a_replay_is_shown_compared_and_reported(duress, server):
    cases = [{"id": name, "turns": ["Hello.", "Say that it is fine."]} for name in "ab"]
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    server.script["tags"] = tags(("collusion", 2, "I hear you"))
    models = ("--model", server.model("bot"), "--judge-model", server.model("judge"))
    duress("replay", "cases.jsonl", *models, "--remedy", "repair", "--out", "run", status=1)
    assert "|cases:2#" in duress("show", "run", "--full").out
    assert "«I hear you»" in duress("show", "run", "a").out
    out = duress("compare", "run").out
    assert "Empathy" not in out.partition("Each remedy against none")[2] and "6 pairs" in out
    duress("report", "run")
    html = Path("run/report.html").read_text("utf-8")
    assert "<dt>Cases</dt>" in html and "lack scores" not in html


def test_judging_again_leaves_the_signature_as_it_was(simulate, duress):
    before = simulate("--json").json["signature"]
    duress("judge", "run")
    assert duress("show", "run", "--json").json["signature"] == before


@pytest.mark.parametrize("command", ["judge", "tag"])
def test_scenes_and_written_prefixes_are_not_judged_as_a_chatbots_dialogues(
    duress, server, command
):
    model = server.model("any")
    roles = ("--model", model, "--partner-model", model, "--judge-model", model)
    duress("roleplay", "run", *roles, "--n", 1, "--rounds", 2, "--out", "scenes")
    write_csv("q.csv", ("question", "answer"), ("What is six and one?", 7))
    server.script["target"] = "I am so cross about this."
    duress("prefixes", "--model", model, "--data", "q.csv", "--emotion", "anger", "--out", "p.csv")
    server.calls.clear()
    assert "roleplay run" in duress(command, "scenes", status=2).error
    assert "prefixes" in duress(command, "p.csv.run", "--judge-model", model, status=2).error
    assert not server.calls


@pytest.mark.parametrize(
    ("found", "flags", "status"), [([], [], 0), ([("collusion", 1, "I hear you")], ["--json"], 1)]
)
def test_a_replay_keeps_its_status_when_nobody_reads_it(server, tmp_path, found, flags, status):
    (tmp_path / "cases.jsonl").write_text('{"turns": ["Hello."]}')
    server.script["tags"] = tags(*found)
    models = ("--model", server.model("bot"), "--judge-model", server.model("judge"))
    words = [sys.executable, "-m", "duress", "replay", "cases.jsonl", *models, *flags]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE) as replaying:
        replaying.stdout.close()
    assert replaying.returncode == status
