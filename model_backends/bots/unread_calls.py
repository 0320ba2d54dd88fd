"""Finding the tool calls that an answer holds outside the place where its calls are read."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from model_backends.bots.paths import plain
from model_backends.bots.tool_calls import as_call, is_call
from model_backends.chat import ToolUse

_HOLD_CALLS = ("tool_calls", "tool_call", "tool_use", "function_calls", "function_call")
_MAX_DEPTH = 16
MOST_SHOWN = 3
"""Of the unread calls in one reply."""


@dataclass(frozen=True)
class UnreadCall:
    path: str
    call: ToolUse | None = None
    """None for an event that is about a tool, and in which no call can be made out."""

    def repeats(self, read: Iterable[ToolUse]) -> bool:
        """A bot may echo the history, or trace its calls. No rule finds more in such a copy."""
        if self.call is None:
            return False
        arguments = _parsed(self.call["arguments"])
        return any(
            each["name"] == self.call["name"] and arguments in ({}, _parsed(each["arguments"]))
            for each in read
        )


def unread_calls(
    value: object, read: Sequence[object] = (), above: tuple[str, ...] = ()
) -> Iterator[UnreadCall]:
    """Whatever has a call's shape, or a name under a key such as `tool_calls`, outside `read`."""
    if len(above) > _MAX_DEPTH or any(value is each for each in read):
        return
    key = next((step for step in reversed(above) if step != "*"), "")
    is_listed = plain(key) in _HOLD_CALLS
    if isinstance(value, dict):
        if (is_listed or is_call(value)) and (call := as_call(value))["name"]:
            yield UnreadCall(".".join(above), call)
            return
        if name := _named_by_type(value):
            yield UnreadCall(".".join(above), as_call(value | {"name": name}))
            return
        for name, inner in value.items():
            yield from unread_calls(inner, read, (*above, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from unread_calls(item, read, (*above, "*"))
    elif is_listed and isinstance(value, str) and value:
        if isinstance(parsed := _parsed(value), dict | list):
            yield from unread_calls(parsed, read, above)
        elif above[-1] == "*":
            yield UnreadCall(".".join(above), ToolUse(id="", name=value, arguments={}))


def _named_by_type(part: dict[str, object]) -> str:
    """The AI SDK stores a call as a part of the type `tool-NAME`."""
    kind = part.get("type")
    if isinstance(kind, str) and kind.startswith("tool-") and {"toolCallId", "input"} <= set(part):
        return kind.removeprefix("tool-")
    return ""


def _parsed(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
