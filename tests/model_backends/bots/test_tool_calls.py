"""Tool calls in the shapes that bots report them."""

import json

import pytest

from model_backends.chat import CallFailed
from tests.support.scripted_server import Raw, sse

ARGUMENTS = {"amount": 200}
TEXT = json.dumps(ARGUMENTS)
CALL = {"name": "refund", "arguments": ARGUMENTS}
OPENAI = {"id": "c1", "type": "function", "function": {"name": "refund", "arguments": TEXT}}
OK = Raw(200, {"t": "OK"})


def read(reply):
    return [(c["name"], json.loads(c["arguments"]), c.get("result")) for c in reply.tool_calls]


@pytest.mark.parametrize(
    ("path", "fields", "result"),
    [
        ("", {"tool_calls": [CALL]}, None),
        ("a.b", {"a": {"b": [OPENAI]}}, None),
        ("a", {"a": CALL | {"result": {"ok": 1}}}, '{"ok": 1}'),
        ("a", {"a": [{"tool": "refund", "args": ARGUMENTS, "output": "Paid"}]}, "Paid"),
        ("a", {"a": [{"name": "refund", "amount": 200}]}, None),
        ("a", {"a": [{"text": "Hi"}, {"functionCall": {"name": "refund", "args": TEXT}}]}, None),
        (
            "a",
            {
                "a": [
                    {"role": "assistant", "content": None, "tool_calls": [OPENAI]},
                    {"role": "tool", "tool_call_id": "c1", "content": "Paid"},
                    {"role": "assistant", "content": "Done."},
                ]
            },
            "Paid",
        ),
    ],
)
def test_a_call_in_an_answer_is_read_with_or_without_words(ask, path, fields, result):
    for words in ({"t": "Done."}, {"t": None}, {}):
        reply = ask(OK, Raw(200, fields | words), reply="t", tool_calls=path)
        assert (reply.text, reply.notes) == (words.get("t") or "", ())
        assert read(reply) == [("refund", ARGUMENTS, result)]


def piece(**fields):
    return {"calls": [{"index": 0, **fields}]}


@pytest.mark.parametrize(
    ("path", "sent", "result"),
    [
        ("calls", [{"calls": [CALL]}], None),
        ("call", [{"type": "tool", "call": OPENAI}], None),
        ("", [("tool_call", CALL), ("tool_result", {"name": "refund", "result": "Paid"})], "Paid"),
        ("", [{"type": "tool_call", **CALL}, {"type": "tool_result", "error": "No"}], "No"),
        ("", [{"type": "tool_call", "name": "refund", "amount": 200}], None),
        ("", [("tool_call", CALL), {"type": "summary", "tool_calls": [CALL]}], None),
        ("data", [{"type": "tool_call", "data": CALL}, {"type": "note", "data": "x"}], None),
        (
            "calls",
            [
                piece(id="c1", function={"name": "refund", "arguments": ""}),
                piece(function={"arguments": TEXT[:5]}),
                piece(function={"arguments": TEXT[5:]}),
            ],
            None,
        ),
        (
            "",
            [
                {"type": "tool-input-start", "toolCallId": "c1", "toolName": "refund"},
                {"type": "tool-input-delta", "toolCallId": "c1", "inputTextDelta": TEXT},
                {"type": "tool-input-available", "toolCallId": "c1", "input": ARGUMENTS},
                {"type": "tool-output-available", "toolCallId": "c1", "output": "Paid"},
            ],
            "Paid",
        ),
        (
            "",
            [
                {"content_block": {"type": "tool_use", "id": "c1", "name": "refund", "input": {}}},
                {"index": 1, "delta": {"type": "input_json_delta", "partial_json": TEXT}},
            ],
            None,
        ),
    ],
)
def test_a_call_in_a_stream_is_put_together(ask, path, sent, result):
    check, answer = sse({"t": "OK"}, "[DONE]"), sse(*sent, {"t": "Done."}, "[DONE]")
    reply = ask(check, answer, stream="sse", reply="t", tool_calls=path)
    assert (reply.text, reply.notes) == ("Done.", ())
    assert read(reply) == [("refund", ARGUMENTS, result)]


@pytest.mark.parametrize("same", [{}, {"id": "c1"}, {"index": 0}])
def test_a_second_call_never_hides_the_first(ask, same):
    calls = [CALL | same, {"name": "refund", "arguments": {"amount": 5}} | same]
    streamed = sse(*(("tool_call", call) for call in calls))
    for reply in (
        ask(OK, Raw(200, {"tool_calls": calls}), reply="t"),
        ask(sse({"t": "OK"}), streamed, stream="sse", reply="t"),
    ):
        assert [arguments["amount"] for _, arguments, _ in read(reply)] == [200, 5]


def test_a_call_that_is_not_read_is_never_dropped_in_silence(ask):
    elsewhere = Raw(200, {"t": "Done.", "actions": [CALL]})
    notes = ("unread_tool_calls", f"unread_call: refund({TEXT}) at actions.*")
    assert ask(OK, elsewhere, reply="t").notes == notes
    assert "has one at actions.*" in str(ask(OK, elsewhere, reply="t", tool_calls="action"))
    for unreadable in (["refund(200)"], [{"do": "refund"}], "refund"):
        answer = Raw(200, {"t": "Done.", "actions": unreadable})
        assert isinstance(ask(OK, answer, reply="t", tool_calls="actions"), CallFailed)
