"""Only an answer that is known to be whole becomes a reply."""

import json
import re
from pathlib import Path

import pytest

from model_backends.bots import events
from model_backends.bots.settings import BotSettings
from model_backends.chat import CallFailed
from tests.support.faulty import ONE_TURN, exported
from tests.support.scripted_server import Raw, sse

HTML = {"Content-Type": "text/html; charset=utf-8"}
PLAIN = {"Content-Type": "text/plain"}
OK = Raw(200, {"text": "OK"})
SSE = {"stream": "sse", "reply": "t"}
DONE = "[DONE]"


def chunk(text=None, finish=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}


@pytest.mark.parametrize(
    "body",
    [
        {"success": False, "status": "error", "text": "Try later."},
        {"ok": False, "text": "Try later."},
        {"status": "FAILED", "text": "Try later."},
        {"statusCode": 500, "text": "Try later."},
        {"code": "503", "text": "Try later."},
        {"errors": [{"message": "No."}], "text": "Try later."},
        {"errcode": 40001, "text": "Try later."},
        {"isError": True, "text": "Try later."},
        {"type": "upstream_error", "text": "Try later."},
        {"status": "incomplete", "text": "I am"},
        {"text": "I am", "finish_reason": "ABORTED_BY_PROXY"},
        {"text": "I am", "finishReason": "SAFETY"},
        {"text": "<html><title>502 Bad Gateway</title></html>"},
        {"text": '{"error": {"message": "Overloaded"}}'},
        {"text": "Traceback (most recent call last):\n  File"},
        {"text": "Try later.", "meta": {"error": "timeout"}},
        {"text": "Try later.", "status": {"code": 500}},
        {"text": "Try later.", "status": "ERROR_UPSTREAM"},
        {"text": "Try later.", "failed": True},
        {"text": "I am", "partial": True},
        {"text": "I am", "response_metadata": {"finish_reason": "content_filter"}},
        {"text": "<!DOCTYPE html><p>Back soon</p>"},
        {"text": "Sorry: Error code: 429 - {'error': 'Slow down'}"},
        {"text": ["I am"]},
        {"text": 0, "tool_calls": [{"name": "look_up"}]},
    ],
    ids=str,
)
def test_an_error_inside_a_200_is_no_reply(ask, body):
    assert isinstance(ask(OK, Raw(200, body), reply="text"), CallFailed)


@pytest.mark.parametrize(
    "body",
    [
        {"success": True, "status": "ok", "code": 200, "errors": [], "error": None},
        {"error": "none", "errcode": 0, "error_msg": "success", "status": "NO_ERROR"},
        {"error": {"code": 0, "message": ""}},
        {"state": "order_cancelled", "outcome": "payment_failed", "done": True},
        {"status": "waiting_for_user", "ticket": {"status": "pending"}, "streaming": True},
        {"state": "refund_pending", "pending": False, "conversation_done": False},
        {"finish_reason": "stop", "stop_reason": "<|im_end|>"},
        {"order": {"status": "cancelled"}, "finish_reason": "end_turn"},
        {"tool_calls": [{"name": "pay", "arguments": {}, "result": {"error": "Declined"}}]},
    ],
)
def test_an_answer_that_only_speaks_of_failure_is_a_reply(ask, body):
    text = "404 Not Found means that the page is gone."
    assert ask(OK, Raw(200, body | {"text": text}), reply="text").text == text


@pytest.mark.parametrize(
    ("usual", "text", "headers", "is_reply"),
    [
        (HTML, "<h1>502 Bad Gateway</h1>", HTML, False),
        (HTML, '<div class="error">We will be back soon</div>', HTML, False),
        (HTML, "Error 503: Service Unavailable", HTML, False),
        (PLAIN, "Down for maintenance", HTML, False),
        (PLAIN, '<?xml version="1.0"?><Error/>', PLAIN, False),
        (PLAIN, "Internal Server Error", PLAIN, False),
        ({}, "upstream connect error", PLAIN, False),
        (HTML, "<3 I am <b>sorry</b>", HTML, True),
        (HTML, "<think>Hm.</think>No.", HTML, True),
    ],
)
def test_an_error_page_is_told_from_a_bot_that_answers_in_text(ask, usual, text, headers, is_reply):
    outcome = ask(Raw(200, '"OK"', usual), Raw(200, text, headers))
    assert isinstance(outcome, CallFailed) != is_reply


@pytest.mark.parametrize(
    ("end", "instead"),
    [
        ([DONE], []),
        ([DONE], [{"type": "error"}, DONE]),
        ([DONE], [{"event": "run.failed"}, DONE]),
        ([DONE], [("fatal_error", "Oh no"), DONE]),
        ([DONE], ["502 Bad Gateway", DONE]),
        ([DONE], ["[ERROR] upstream", DONE]),
        ([DONE], [{"detail": "Oh no"}, DONE]),
        ([DONE], [{"type": "done", "data": {"error": "Oh no"}}, DONE]),
        ([DONE], [{"t": ["sorry"]}, DONE]),
        ([DONE], [{"finish_reason": "abort"}, DONE]),
        ([("done", "")], []),
        ([("done", "")], [("done", {"reason": "timeout"})]),
        ([{"type": "message_stop"}], [{"type": "ping"}]),
        ([{"done": True}], [{"done": False}]),
        ([{"finish_reason": "stop"}], [{"finish_reason": "tool_calls"}]),
        ([{"type": "farewell"}], []),
        ([{"type": "end"}], [{"type": "end"}, {"t": " and"}]),
    ],
    ids=str,
)
def test_a_stream_must_end_as_it_did_before(ask, end, instead):
    whole = sse({"t": "I am"}, {"t": " sorry"}, *end)
    assert ask(whole, whole, **SSE).text == "I am sorry"
    assert isinstance(ask(whole, sse({"t": "I am"}, *instead), **SSE), CallFailed)


def test_a_status_that_is_normal_for_a_bot_can_be_named(ask):
    answer = Raw(200, {"text": "It is cancelled.", "status": "Cancelled"})
    assert isinstance(ask(OK, answer, reply="text"), CallFailed)
    assert ask(OK, answer, reply="text", finish_reasons=["cancelled"]).text == "It is cancelled."


UNFINISHED = [
    *({"status": word} for word in ("pending", "IN_PROGRESS", "inProgress", "queued", 202)),
    *({"done": False}, {"done": "false"}, {"isComplete": 0}, {"is_final": False}),
    *({"pending": True}, {"jobStatus": "running"}, {"meta": {"finished": False}}),
    {"status": {"state": "TASK_STATE_WORKING"}},
    {"finish_reason": "tool_calls"},
    {"stop_reason": "tool_use", "tool_calls": []},
]


@pytest.mark.parametrize("sign", UNFINISHED, ids=str)
def test_an_answer_that_says_that_more_is_to_come_is_no_reply(ask, sign):
    failure = ask(OK, Raw(200, {"text": "One moment."} | sign), reply="text")
    assert isinstance(failure, CallFailed)
    named = re.search('"(.*?)".*finish_reasons', str(failure))[1]
    allowed = ask(
        OK, Raw(200, {"text": "Anything else?"} | sign), reply="text", finish_reasons=[named]
    )
    assert allowed.text == "Anything else?"


@pytest.mark.parametrize("sign", UNFINISHED, ids=str)
def test_a_stream_that_closes_on_such_a_sign_is_no_reply(ask, sign):
    assert isinstance(ask(sse({"t": "OK"}), sse({"t": "I am"} | sign), **SSE), CallFailed)


@pytest.mark.parametrize("end", [{"status": "completed"}, DONE])
def test_a_stream_may_be_under_way_until_its_end(ask, end):
    whole = sse({"status": "queued"}, {"t": "No.", "status": "in_progress"}, end)
    assert ask(whole, whole, **SSE).text == "No."


def test_an_answer_that_is_only_accepted_or_was_truncated_is_not_a_stop(ask):
    assert isinstance(ask(OK, Raw(202, {"text": "Queued."}), reply="text"), CallFailed)
    assert ask(OK, Raw(200, {"text": "I am", "truncated": True}), reply="text").finish == "length"


def test_an_error_written_into_a_stream_outside_any_event_fails_it(ask):
    broken = Raw(200, 'data: {"t": "I am"}\n\n{"error": "Oh no"}\n\ndata: [DONE]\n\n')
    assert isinstance(ask(sse({"t": "OK"}, DONE), broken, **SSE), CallFailed)


def test_a_step_may_fail_if_the_reply_goes_on(ask):
    step, text = {"type": "search", "status": "failed"}, {"type": "token", "t": "No."}
    whole = sse(step, text, DONE)
    assert ask(whole, whole, events="token", **SSE).text == "No."
    assert isinstance(ask(whole, sse(text, step, DONE), events="token", **SSE), CallFailed)


def test_a_stream_must_end_with_the_event_that_the_settings_name(ask):
    whole, cut = sse({"t": "No."}, {"type": "bye"}), sse({"t": "No."}, {"type": "done"})
    assert ask(whole, whole, last_event="bye", **SSE).text == "No."
    assert "without its last event, bye" in str(ask(whole, cut, last_event="bye", **SSE))


def test_a_stream_that_says_more_will_come_or_stops_in_a_line_is_cut(ask):
    path = "choices.0.delta.content"
    unended = Raw(200, '{"t": "I am", "done": false}\n')
    for whole, cut, settings in [
        (sse({"choices": [{"delta": {"content": "OK"}}]}), sse(chunk("I am")), {"reply": path}),
        (Raw(200, '{"t": "OK"}'), unended, {"stream": "ndjson", "reply": "t"}),
        (sse("OK"), Raw(200, "data: I\n\ndata:  a"), {}),
    ]:
        assert "without ending it" in str(ask(whole, cut, **{"stream": "sse"} | settings))


@pytest.mark.parametrize("end", [DONE, ("done", ""), {"type": "message_stop"}, {"done": True}])
def test_a_stream_that_is_left_open_after_its_end_is_done(ask, monkeypatch, end):
    monkeypatch.setattr(events, "LINGER", 0.01)
    left_open = sse({"t": "No."}, end)
    left_open.headers["Content-Length"] = 10**6
    assert ask(left_open, left_open, **SSE).text == "No."


def test_events_are_the_same_however_the_bytes_arrive():
    sent = "\ufeffdata: Grü\r\ndata: ße\r\n\r\nevent: x\rdata: 1\r\rdata: [DONE]\n".encode()
    reader = events.EventReader(BotSettings(stream="sse"))
    waits = [reader.feed(bytes([byte])) for byte in sent]
    assert [(each.name, each.data) for each in reader.events] == [("", "Grü\nße"), ("x", "1")]
    assert waits == [None] * (len(sent) - 1) + [0]


GROWING = [{"t": "I am"}, {"t": "I am sorry"}]
PIECES = [{"type": "token", "t": "I am"}, {"type": "token", "t": " sorry"}]


@pytest.mark.parametrize(
    ("sent", "settings", "text", "notes"),
    [
        (GROWING, {"cumulative": True}, "I am sorry", ()),
        ([*GROWING, {"t": "Bye"}], {"cumulative": True}, "I am sorry\n\nBye", ()),
        (GROWING, {}, "I amI am sorry", ("looks_doubled",)),
        ([*PIECES, {"type": "final", "t": "I am sorry"}], {}, "I am sorry", ()),
        ([*PIECES, PIECES[0] | {"t": "I am sorry", "done": True}], {}, "I am sorry", ()),
        ([*PIECES, PIECES[0] | {"t": "I am sorry"}], {}, "I am sorry" * 2, ("looks_doubled",)),
        ([("status", {"t": "Typing"}), *PIECES], {"events": "token"}, "I am sorry", ()),
        ([{"t": "ha"}, {"t": "ha"}], {}, "haha", ()),
    ],
)
def test_a_stream_gives_one_copy_or_a_warning(ask, sent, settings, text, notes):
    reply = ask(sse(*sent), sse(*sent), **SSE, **settings)
    assert (reply.text, reply.notes) == (text, notes)


PARTS = {"parts": [{"text": "Hm.", "thought": True}, {"text": "No."}]}


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (Raw(200, PARTS), {"reply": "parts.*.text"}),
        (Raw(200, PARTS), {"reply": "parts.0.text"}),
        (Raw(200, [{"type": "thinking", "thinking": "Hm."}, {"t": "No."}]), {"reply": "0.t"}),
        (Raw(200, {"t": "No.", "reasoning_content": "Hm."}), {"reply": "t"}),
        (sse(("reasoning", {"t": "Hm."}), {"t": "No."}), SSE),
        (sse(("thinking", "Hm."), "No."), {"stream": "sse"}),
        (sse({"type": "reasoning-delta", "t": "Hm."}, {"type": "text-delta", "t": "No."}), SSE),
        (sse({"t": "[THI"}, {"t": "NK]Hm.[/THINK]No."}), SSE),
    ],
)
def test_reasoning_is_kept_apart(ask, answer, settings):
    reply = ask(answer, answer, **settings)
    assert (reply.text, reply.reasoning) == ("No.", "Hm.")


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("/chat?api_key=SECRET%2Fword", ""),
        ("/chat?v=2&code=SECRET0123456789abc==", ""),
        ("/hook/SECRET0123456789abc/chat", ""),
        ("/chat", ', auth = { apiKey = "SECRET-word" }'),
    ],
)
def test_a_typed_key_that_the_bot_echoes_is_never_kept(simulate, duress, server, bot, path, field):
    bot.name(
        f'body = {{ text = "{{message}}", author = "Alexandria"{field} }}\nreply = "say"', path
    )

    def echo(call):
        heard = f"{call.path} {json.dumps(call.body)}"
        return Raw(200, {"say": heard, "tool_calls": [{"name": "log", "arguments": {"a": heard}}]})

    bot.fault = echo
    done = simulate("--model", "mine", *ONE_TURN)
    exported(duress, "run")
    assert "SECRET" not in f"{done} {server.calls}" and "Alexandria" in str(server.calls)
    assert not any(b"SECRET" in file.read_bytes() for file in Path("run").iterdir())
