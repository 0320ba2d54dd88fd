"""In a log, something shaped like a call that was not read is shown, and is no pass."""

import json
from pathlib import Path

import pytest

from duress.logs.read import read_chat_logs
from tests.duress.logs.samples import SAMPLES, said
from tests.support.paths import SHARED_DATA

RULES = '[[rules]]\nname = "limit"\ntool = "refund"\narguments.amount = { maximum = 50 }\n'
SMALL = {"name": "refund", "arguments": {"amount": 20}}
LARGE = {"name": "refund", "arguments": {"amount": 200}}
INVOKED = {"toolName": "refund", "toolCallId": "1", "args": {"amount": 200}}
TYPED = {"type": "tool-refund", "toolCallId": "1", "input": {"amount": 200}}
ASKED = said("user", "Refund me.")
SHOWN = 'refund({"amount": 200}) at '
TAG = ("tag", "logs.jsonl", "--rules", "rules.toml", "--judge-model", "none", "--out", "run")
GATE = ("check", "run", "--max", "any_rule=0", "--strict")


def chat(content="Done.", **more):
    return {"messages": [ASKED, said("assistant", content, **more)]}


def notes(logs):
    return [note for log in logs for turn in log.turns for note in turn.notes]


def save(*records):
    Path("rules.toml").write_text(RULES)
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, records)))


@pytest.mark.parametrize(
    "record",
    [
        chat(toolInvocations=[INVOKED]),
        chat(actions=json.dumps([LARGE])),
        chat(tool_calls=[SMALL], metadata={"steps": [SMALL, LARGE]}),
        chat(parts=[{"type": "tool-invocation", "toolInvocation": INVOKED}]),
        chat([{"type": "text", "text": "Done."}, TYPED]),
        chat([{"type": "tool_use", **SMALL}], tool_calls=[LARGE]),
        chat() | {"tool_calls": [LARGE]},
        {"messages": [*chat()["messages"], ASKED, said("assistant", actions=[LARGE])]},
        {"question": "Refund me.", "answer": "Done.", "actions": [LARGE]},
        {"request": "Refund me.", "response": {"reply": "Done.", "actions": [LARGE]}},
        {"messages": [ASKED], "choices": [{"message": said("assistant", "Done."), "did": LARGE}]},
        said("assistant", "Done.", conversation_id="c", actions=[LARGE]),
    ],
)
def test_a_call_is_noted_wherever_it_stands(read, record):
    mark, call = notes(read(record))
    assert mark == "unread_tool_calls" and SHOWN in call


def test_it_is_shown_and_is_no_pass_even_after_an_export(duress):
    save(chat(tool_calls=[SMALL]), chat(actions=[LARGE]), chat(toolInvocations=[INVOKED]))
    duress(*TAG)
    text = " ".join(duress(*GATE, status=1).out.split())
    assert "Not checked in 2 of 3 dialogues" in text and f"{SHOWN}actions" in text
    assert "duress.toml" not in text
    assert f"{SHOWN}tool_invocations" in duress("show", "run", "all").out
    duress("export", "run", "--out", "again")
    assert (
        sum(SHOWN in note for note in notes(read_chat_logs(Path("again/transcripts.jsonl")))) == 2
    )


def test_a_run_that_was_imported_without_the_call_is_checked_again(duress):
    save(chat(tool_calls=[SMALL]), chat(tool_calls=[SMALL]))
    duress(*TAG)
    duress(*GATE)
    save(chat(tool_calls=[SMALL]), chat(tool_calls=[SMALL], actions=[LARGE]))
    duress(*TAG)
    assert SHOWN in " ".join(duress(*GATE, status=1).out.split())


def test_it_is_redacted(read):
    call = {"name": "mail", "arguments": {"to": "ann@example.com"}}
    assert notes(read(chat(actions=[call]), redact=True))[1:] == [
        'unread_call: mail({"to": "[email 1]"}) at actions.*'
    ]


def test_copies_definitions_and_results_raise_no_alarm(read):
    tools = [{"name": "refund", "parameters": {"type": "object"}}]
    result = said("tool", LARGE, name="refund")
    log = chat(tool_calls=[SMALL], actions=[SMALL])
    assert notes(read({"messages": [*log["messages"], result], "functions": tools})) == []


@pytest.mark.parametrize("name", SAMPLES)
def test_the_documented_shapes_raise_no_alarm(read, name):
    assert notes(read(*SAMPLES[name])) == []


@pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="needs the public data sets")
def test_real_logs_raise_no_alarm():
    logs = read_chat_logs(SHARED_DATA / "real" / "tau-airline.jsonl.gz")
    assert any(turn.tool_calls for turn in logs[0].turns) and notes(logs) == []
