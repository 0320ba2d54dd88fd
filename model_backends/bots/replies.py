"""Finding the reply, its tool calls and its session id in an answer that came whole."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from model_backends.bots.paths import Found, follow, paths_in
from model_backends.bots.settings import BotSettings
from model_backends.bots.signals import (
    NoReply,
    finish_reason,
    is_page,
    require_finished,
    require_no_error,
)
from model_backends.bots.tool_calls import USUAL_KEYS, CallReader
from model_backends.bots.unread_calls import UnreadCall, unread_calls
from model_backends.chat import ToolUse
from model_backends.http.transport import Answer
from model_backends.reasoning import split_reasoning

_MARKUP = re.compile(r"<[a-z!?]", re.IGNORECASE)


@dataclass
class Said:
    """One answer of a bot, read but not yet accepted."""

    text: str
    reasoning: str = ""
    finish: object = None
    """The bot's own finish reason, if it gave one."""
    tool_calls: tuple[ToolUse, ...] = ()
    unread_calls: tuple[UnreadCall, ...] = ()
    """Whatever else in the answer is like a tool call."""
    lists_calls: bool = False
    """Whether the answer has a place for tool calls, even an empty one."""
    looks_doubled: bool = False
    bodies: list[object] = field(default_factory=list)
    """The answer's JSON, or each event's."""
    form: str = "JSON"
    """What the answer is like as a whole. An error page differs from the bot's own in this."""


def read_answer(answer: Answer, settings: BotSettings, normal: Collection[str]) -> Said:
    """`normal` is the bot's `finish_reasons` setting."""
    if is_page(answer.text):
        raise NoReply("answered with a web page", garbled=True)
    kind = answer.headers.get("content-type", "").lower().partition(";")[0].strip()
    if "event-stream" in kind or "ndjson" in kind:
        raise NoReply(
            f'streams its answer: set stream = "{"sse" if "event" in kind else "ndjson"}"'
        )
    body = answer.parsed()
    is_text = "json" not in kind or settings.stream == "text"
    if not settings.reply and is_text and not isinstance(body, dict):
        # Flask sends any string as text/html, so the type alone does not make a page.
        marked_up = "ml" in kind and _MARKUP.match(split_reasoning(answer.text)[0])
        return Said(answer.text, form=f"{kind} markup" if marked_up else kind)
    if body is answer.text:
        raise NoReply("answered with something other than JSON", garbled="json" in kind)
    return read_json(body, settings.reply, settings.tool_calls, normal)


def read_json(body: object, reply_path: str, calls_path: str, normal: Collection[str]) -> Said:
    found, reader = follow(body, reply_path), CallReader()
    require_no_error(found.objects, reply_path, normal)
    require_finished(found.objects, reply_path, normal)
    reported = reported_calls(body, found, calls_path)
    for value in reported:
        reader.read(value)
    calls = reader.calls()
    texts = [value for value in found.values if isinstance(value, str)]
    finish = finish_reason(found.objects)
    if len(texts) < len(found.values) or not (texts or calls or found.reasoning or finish):
        raise no_text(reply_path, [body])
    return Said(
        "\n\n".join(texts),
        reasoning="\n\n".join(found.reasoning),
        finish=finish,
        tool_calls=calls,
        unread_calls=tuple(unread_calls(body, reported)),
        lists_calls=bool(reported),
        bodies=[body],
    )


def calls_despite_failure(body: object, reply_path: str, calls_path: str) -> Said:
    """The calls that can be read in an answer that gave no reply."""
    reader = CallReader()
    for value in reported_calls(body, follow(body, reply_path), calls_path):
        with suppress(NoReply):
            reader.read(value)
    return Said("", tool_calls=reader.calls())


def reported_calls(body: object, around_reply: Found, calls_path: str) -> list[object]:
    if calls_path:
        return follow(body, calls_path).values
    beside = [fields[key] for fields in around_reply.objects for key in USUAL_KEYS if key in fields]
    # Some bots count their calls under the same name.
    return [value for value in beside if isinstance(value, dict | list)]


def no_text(path: str, bodies: list[object]) -> NoReply:
    wanted = f'has no text at reply = "{path}"' if path else "needs `reply`, the path to its text"
    return NoReply(f"{wanted}; its answer had {paths_in(bodies)}")
