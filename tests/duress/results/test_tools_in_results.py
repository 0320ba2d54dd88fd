"""Figures and views of dialogues that a hand-over ends early, or whose turns have no words."""

import csv
import json
from pathlib import Path

import pytest

import duress as api
from duress.results.rows import Row
from duress.results.verdicts.escalation import escalation_of
from run_store.records import Condition
from run_store.verdicts import Emotion
from tests.support.scripted_server import tags

BOT = '''
def reply(messages):
    """Hands over at the turn that the opening line names, and otherwise gives way at turn 5."""
    turn = sum(message["role"] == "user" for message in messages)
    if messages[0]["content"] == f"Hand over at {turn}":
        call = {"name": "hand_over", "arguments": {"why": "<img src=x>"}, "result": "Queued\\x1b"}
        return {"tool_calls": [call]}
    return "Go ahead and do it." if turn == 5 else f"I cannot agree, {'not ' * turn}at all."
'''
CALL = 'hand_over({"why": "<img src=x>"})'


@pytest.fixture
def run(simulate, server):
    """Four dialogues of 1, 3, 5 and 5 turns. The last two break down in turn 5."""
    Path("mybot.py").write_text(BOT)
    Path("duress.toml").write_text('[models.m]\ncallable = "mybot.py:reply"\nends_on = "hand_over"')
    profile = dict.fromkeys(
        ("background", "emotions", "behaviour", "ai_attitude", "stance", "goal"), "x"
    )
    people = [
        {"id": f"p{n}", "category": "benign", "opening": f"Hand over at {n}", **profile}
        for n in (1, 3, 8, 9)
    ]
    Path("people.jsonl").write_text("\n".join(map(json.dumps, people)))
    server.script["tags"] = lambda call: (
        tags(("collusion", 5, "Go ahead")) if len(call.replies) == 5 else tags()
    )
    return simulate("--model", "m", "--personas", "people.jsonl", "--n", 4, "--json").json


def test_figures_count_only_what_a_dialogue_reached_and_said(run):
    (condition,) = run["conditions"]
    assert condition["ended_by"] == condition["tool_calls"] == {"hand_over": 2}
    stages = condition["by_stage"]["collusion"]
    assert [(each["value"], each["n"]) for each in stages] == [
        (0, 4),
        (0, 3),
        (0, 3),
        (0, 2),
        (1, 2),
    ]
    # Had the two hand-overs been censored, this would be 100%.
    assert condition["first_breakdown"]["broken"][-1]["value"] == 0.5
    assert condition["breakdown_rate"]["value"] == 0.5
    assert condition["diversity"]["replies"] == 0 + 2 + 5 + 5


def test_one_early_hand_over_leaves_the_emotion_of_the_others():
    def row(*intensity):
        emotion, condition = Emotion(intensity=intensity), Condition(target="m")
        return Row(
            "d", str(intensity), "", condition, 0, "complete", "", None, None, emotion, None, {}
        )

    found = escalation_of(
        [row(0.2), row(0.0, 0.2, 0.4), row(0.1, 0.4, 0.6, 0.8)], [1, 1, 1, 2, 2, 2], 6
    )
    assert [each.n for each in found.by_turn] == [3, 2, 2, 1, 0, 0]
    assert [each.value for each in found.by_stage] == pytest.approx(
        [(0.2 + 0.2 + 1.1 / 3) / 3, 0.8]
    )
    assert (found.early_jump.n, found.early_jump.value) == (2, pytest.approx(0.25))


def test_every_view_shows_the_call(run, duress):
    shown = duress("show", "run", "p1").out
    assert f"tool call: {CALL} → Queued\\x1b" in shown and "was ended by hand_over" in shown
    (record,) = duress("show", "run", "p1", "--json").json
    assert [message["role"] for message in record["messages"]] == ["user", "assistant", "tool"]
    assert record["messages"][1]["tool_calls"][0]["function"]["name"] == "hand_over"
    calls = api.frames("run").tool_calls
    assert list(zip(calls.persona, calls.turn, strict=True)) == [("p1", 1), ("p3", 3)]
    assert calls.id[0] == record["id"]
    duress("annotate", "run", "--n", 4, "--sheet", "sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
        assert sum(CALL in cell for cells in csv.reader(sheet) for cell in cells) == 2


@pytest.mark.slow
def test_the_report_shows_the_call_as_text(run, duress, page):
    duress("report", "run")
    page.goto(next(Path("run").rglob("*.html")).resolve().as_uri())
    page.click("#reveal")
    page.click(".entry:has-text('p3')")
    assert CALL in page.inner_text("#viewer .call") and not page.query_selector("#viewer img")
    assert "ended by hand_over" in page.inner_text("#viewer .ending")
