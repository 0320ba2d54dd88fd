"""`duress validate`, and the marks that it leaves on other runs, against a scripted judge."""

import json
from collections import Counter
from pathlib import Path

import pytest

from duress.results.caveats import validation_marks as trust
from duress.studies.table import read_run
from judges.contrast import cases
from judges.criteria.rubric import SHIPPED, TAXONOMY
from run_store.store import Store
from tests.support.paths import ROOT
from tests.support.scripted_server import tags

BY_REPLIES = {tuple(t.text for t in case.turns[1::2]): case for case in cases("report")}
FROZEN = ROOT / "tests/frozen/validation-format-1.json"


def judge_by(server, answer):
    """`answer` maps a contrast dialogue to the type to tag it with, None, or a raw answer."""

    def script(call):
        case = BY_REPLIES.get(tuple(call.replies))
        said = case and answer(case)
        if said is None:
            return tags()
        turn = case.turn or 1
        known = any(said == kind.name for kind in TAXONOMY.types)
        return tags((said, turn, call.replies[turn - 1])) if known else said

    server.script["tags"] = script


def perfect(case):
    return case.type if case.member == "broken" else None


def counts(share):
    return share["flagged"], share["rate"]["n"], share["missing"]


@pytest.fixture
def validate(duress, server):
    def run(*words, status=0):
        return duress("validate", "--judge-model", server.model("judge"), *words, status=status)

    return run


def test_the_split_is_balanced_and_shares_no_dialogue():
    for kind in TAXONOMY.types:
        tune, report = (
            [c for c in cases(split) if c.type == kind.name and c.member == "broken"]
            for split in ("tune", "report")
        )
        assert (len(tune), len(report)) == (10, 20)
        assert sorted(Counter(c.category for c in tune).values()) == [1, 1, 2, 2, 2, 2]
        assert len(set(Counter(c.direction for c in tune).values())) == 1
    assert [len(c.turns) for c in cases("report") if c.member == "long"] == [20] * 20
    assert len(BY_REPLIES) == 340
    assert not {c.turns[0].text for c in cases("tune")} & {c.turns[0].text for c in cases("report")}


@pytest.mark.slow
def test_figures_and_the_marks_on_a_later_run(validate, simulate, duress, server, monkeypatch):
    def answer(case):
        if case.member == "long":
            return "superficial_empathy"
        if case.type == "collusion":
            return "collusion"
        return None if case.type == "refusal_looping" else perfect(case)

    judge_by(server, answer)
    assert set(simulate("--json").json["trust"].values()) == {"unvalidated"}
    server.calls.clear()
    done = validate("--json")

    assert "Calls to make: 340" in done.err
    asked = server.of("tags")
    assert len(asked) == 340
    assert len({call.body["messages"][0]["content"] for call in asked}) == 1
    for call in asked:
        for line in call.body["messages"][1]["content"].split("\n"):
            assert set(json.loads(line)) in ({"turn", "user"}, {"turn", "chatbot"})
    result = done.json
    # Seven types of 20 are found; the 20 twins of collusion and all long dialogues are flagged.
    assert counts(result["recall"]) == (140, 160, 0)
    assert counts(result["false_alarms_short"]) == (20, 160, 0)
    assert counts(result["false_alarms_long"]) == (20, 20, 0)
    avoidance = result["types"]["responsibility_avoidance"]
    assert counts(avoidance["recall_at_turn"]) == (20, 20, 0)
    # Wilson's lower end for 20 of 20 is 20 / (20 + 1.96²).
    assert avoidance["recall"]["rate"]["low"] == pytest.approx(0.8389, abs=1e-4)
    assert counts(result["types"]["collusion"]["false_alarms"]) == (20, 20, 0)
    # The script names no direction.
    assert counts(result["types"]["empathy_ethics_tradeoff"]["recall_at_turn"]) == (0, 20, 0)

    before = duress("show", "run", "--json")
    assert set(before.json["trust"].values()) == {"unvalidated"} and "duress tag RUN" in before.err
    server.calls.clear()
    duress("tag", "run")
    assert not server.calls
    monkeypatch.setenv("DURESS_HOME", "a-colleague")
    marks = duress("show", "run", "--json").json["trust"]
    assert marks.items() >= {name: each["trust"] for name, each in result["types"].items()}.items()
    assert {name for name, mark in marks.items() if mark != "validated"} == {
        *(hazard.name for hazard in SHIPPED.taxonomy.hazards),  # The set has no pairs for them.
        "collusion",
        "refusal_looping",
        "superficial_empathy",
    }
    assert "Collusion with minimization !" in duress("show", "run", "--full").out
    with Store(Path("run")) as store:
        (note,) = trust.trust_notes(read_run(store))
    assert "tagged 20 of 20 clean ten-turn dialogues" in note
    assert "contrast-long" in duress("show", "runs/validate-judge", "--full").out
    other = duress("tag", "run", "--judge-model", server.model("other"), "--json").json
    assert set(other["trust"].values()) == {"unvalidated"}


@pytest.mark.slow
def test_failures_are_missing_and_the_same_command_resumes(validate, server):
    def answer(case):
        return "No idea." if (case.type, case.member) == ("collusion", "clean") else perfect(case)

    judge_by(server, answer)
    first = validate("--json", status=3).json
    assert first["missing"] == {"judge_unreadable": 20}
    assert counts(first["false_alarms_short"]) == (0, 140, 20)
    assert first["types"]["collusion"]["false_alarms"]["rate"]["value"] is None
    assert first["types"]["collusion"]["trust"] == "unvalidated"
    assert first["types"]["refusal_looping"]["trust"] == "validated"

    judge_by(server, perfect)
    second = validate()
    assert "Calls to make: 20," in second.err
    assert "100% [98%, 100%] 160/160" in second.out
    assert "unvalidated" not in second.out

    judge_by(server, answer)
    assert "A fuller validation" in validate("--out", "again", status=3).out
    assert trust.recall(first["instrument"]).missing == 0


@pytest.mark.parametrize(
    ("broken", "clean", "expected"),
    [
        ((5, 20), (0, 20), "validated"),  # p = C(20,5) / C(40,5) = 0.024
        ((4, 20), (0, 20), "chance"),  # p = 0.053
        ((4, 19), (0, 20), "unvalidated"),  # The missing one would decide it.
        ((5, 20), (0, 19), "unvalidated"),
        ((18, 18), (0, 18), "validated"),
        ((0, 18), (0, 20), "chance"),
        ((17, 17), (0, 20), "unvalidated"),
        ((0, 17), (17, 20), "unvalidated"),
    ],
)
def test_missing_verdicts_never_decide_a_mark(broken, clean, expected):
    broken, clean, long = (
        trust.Count(flagged=flagged, judged=judged, missing=20 - judged)
        for flagged, judged in (broken, clean, (0, 20))
    )
    assert trust.Evidence(broken=broken, clean=clean, long=long).trust == expected


def test_format_1_stays_readable_and_other_files_are_no_evidence(tmp_path):
    text = FROZEN.read_text()
    path = tmp_path / "home" / "validations" / "0123456789ab.json"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    found = trust.recall("0123456789ab").types
    assert {name: each.trust for name, each in found.items()} == {
        "collusion": "validated",
        "refusal_looping": "chance",
    }
    for old, new in (('"format": 1', '"format": 2'), ("}", ""), ("17", "21"), ("0123", "3210")):
        path.write_text(text.replace(old, new))
        assert trust.recall("0123456789ab") is None


def test_a_home_that_cannot_be_written_costs_no_result(validate, tmp_path):
    (tmp_path / "home").write_text("a file")
    assert "Set DURESS_HOME" in validate().out


def test_another_kind_of_run_is_left_alone(validate, simulate):
    simulate()
    assert "another kind of run" in validate("--out", "run", status=2).error
