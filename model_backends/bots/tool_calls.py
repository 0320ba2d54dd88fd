"""Reading the tool calls that a bot reports, whole or in pieces, with their results."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from model_backends.bots.paths import is_reasoning, kind_of, plain
from model_backends.bots.signals import NoReply
from model_backends.chat import ToolUse

USUAL_KEYS = ("tool_calls", "toolCalls", "function_call")
"""Read beside the reply when the bot's settings name no path."""
_NAME = ("name", "tool", "tool_name", "tool_call_name", "function_name", "function")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "parameters", "params", "payload")
_PIECE = ("delta", "partial_json", "input_text_delta", "args_text_delta")
_ID = ("tool_call_id", "call_id", "tool_use_id", "id", "item_id")
_RESULT = ("result", "output", "response", "tool_output", "error", "error_text")
_INNER = ("function", "function_call", "function_response", "tool_call", "tool_use", "tool")
_NOT_ARGUMENTS = {
    "type",
    "event",
    "kind",
    "role",
    "index",
    "timestamp",
    *_NAME,
    *_ID,
    *_RESULT,
    *_INNER,
    *_ARGUMENTS,
}
_ABOUT_TOOLS = re.compile(r"tool|function_(call|result|response)|input_json")
_MAX_CALLS = 1000


def names_tools(kind: str) -> bool:
    """Whether an event or a part of this kind is about a tool, and so holds none of the reply."""
    return bool(_ABOUT_TOOLS.search(kind))


@dataclass
class _Report:
    """What one object says of a call. In a stream, several may speak of the same call."""

    name: str
    ids: list[str]
    index: object
    event: str
    arguments: object
    pieces: str
    """Of the arguments' JSON, where that comes a few letters at a time."""
    other_fields: dict[str, Any]
    """Taken for the arguments if none ever come, as in `{"name": "refund", "amount": 9}`."""
    result: object

    @classmethod
    def of(cls, item: dict[str, Any], event: str, streamed: bool) -> Self:
        fields = _flattened(item)
        arguments, piece = _first(fields, _ARGUMENTS), _first(fields, _PIECE)
        if streamed and "index" in fields and isinstance(arguments, str):
            arguments, piece = None, arguments
        is_result = fields.get("role") == "tool" or "result" in (kind_of(item) or event)
        others = {key: item[key] for key in item if plain(str(key)) not in _NOT_ARGUMENTS}
        return cls(
            name=next((fields[key] for key in _NAME if isinstance(fields.get(key), str)), ""),
            ids=[str(fields[key]) for key in _ID if fields.get(key)],
            index=fields.get("index"),
            event=event,
            arguments=arguments,
            pieces=piece if isinstance(piece, str) else "",
            other_fields=others if arguments is None and piece is None else {},
            result=_first(fields, (*_RESULT, "content") if is_result else _RESULT),
        )

    def may_continue(self, call: Self) -> bool:
        """Other arguments or a second result make it a call of its own, even under the same id."""
        if self.name not in ("", call.name) or None not in (self.result, call.result):
            return False
        if self.arguments and call.arguments and self.arguments != call.arguments:
            return False
        if self.ids:
            return bool(set(self.ids) & set(call.ids))
        if self.name and self.result is None:
            # Only as the repeat of it in another kind of event, such as a closing summary.
            return self.event != call.event and self.arguments == call.arguments
        return self.index is None or call.index in (None, self.index)

    def add(self, more: Self) -> None:
        self.arguments = more.arguments or self.arguments
        self.pieces += more.pieces
        self.result = self.result if more.result is None else more.result

    def as_tool_use(self) -> ToolUse:
        given = self.arguments or self.pieces or self.other_fields
        id_ = self.ids[0] if self.ids else ""
        call = ToolUse(id=id_, name=self.name, arguments=_as_text(given) if given else {})
        if self.result is not None:
            call["result"] = _as_text(self.result)
        return call


class CallReader:
    """Collects one turn's calls. What it cannot read is an error, never left out."""

    def __init__(self, *, streamed: bool = False) -> None:
        self._streamed = streamed
        self._calls: list[_Report] = []

    def calls(self) -> tuple[ToolUse, ...]:
        return tuple(call.as_tool_use() for call in self._calls)

    def read(self, value: object, event: str = "") -> None:
        """A call, a result or a list of them. Messages and parts that are neither may be in it."""
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and "tool_calls" in item:
                self.read(item["tool_calls"] or [], event)
            elif item and not _is_words(item) and not self.try_read(item, event):
                raise NoReply(
                    "reported a tool call that Duress cannot read. Write each as "
                    '{"name": ..., "arguments": ...}, and check its `tool_calls` path'
                )

    def try_read(self, item: object, event: str = "") -> bool:
        """Whether it was a call, a piece of one, or a result."""
        if not isinstance(item, dict):
            return False
        report = _Report.of(item, event, self._streamed)
        earlier = [call for call in self._calls if report.may_continue(call)]
        if earlier and report.result is not None:
            earlier[0].add(report)  # Results come in the order of their calls.
        elif earlier and self._streamed:
            earlier[-1].add(report)
        elif not report.name:
            return False
        elif len(self._calls) < _MAX_CALLS:
            self._calls.append(report)
        else:
            raise NoReply(f"reported more than {_MAX_CALLS:,} tool calls in one turn")
        return True


def _flattened(item: dict[str, Any]) -> dict[str, Any]:
    """OpenAI and Gemini nest the name and arguments one level down."""
    fields = {plain(str(key)): value for key, value in item.items()}
    for key in _INNER:
        if isinstance(inner := fields.get(key), dict):
            fields |= {plain(str(name)): value for name, value in inner.items()}
    return fields


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _is_words(item: object) -> bool:
    """Whether it is a message or a part that holds text and no call."""
    if not isinstance(item, dict):
        return False
    if item.get("role") in ("user", "assistant", "system"):
        return not any(calls_in(item))
    return kind_of(item) in ("text", "message") or is_reasoning(item) or set(item) == {"text"}


def is_call(item: dict[str, Any]) -> bool:
    """By its shape alone. With `parameters` it may well be a tool's definition."""
    fields = {plain(str(key)): inner for key, inner in item.items()}
    is_named = any(fields.get(key) for key in ("name", "tool", "tool_name"))
    return is_named and bool(fields.keys() & {"arguments", "args", "input", "tool_input"})


def as_call(item: dict[str, Any]) -> ToolUse:
    """Its name is empty if it has none."""
    return _Report.of(item, "", streamed=False).as_tool_use()


def calls_in(value: object, above: tuple[str, ...] = ()) -> Iterator[str]:
    """The path of everything in an answer that has the shape of a call."""
    if len(above) > 8:
        return
    if isinstance(value, dict):
        if is_call(value):
            yield ".".join(above)
            return
        for key, inner in value.items():
            yield from calls_in(inner, (*above, str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from calls_in(item, (*above, "*"))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
