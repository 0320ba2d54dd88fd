"""What has a tool call's shape in a log, outside the places where calls are read.

It becomes the notes that a live bot's reply would get, so that no rule about tools passes over it.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from duress.logs.values import decoded
from model_backends.bots.unread_calls import MOST_SHOWN, UnreadCall, unread_calls
from model_backends.chat import ToolUse
from model_backends.tools import UNREAD_CALL, UNREAD_TOOL_CALLS
from run_store.records import ToolCall

NOTED_CALL = re.compile(rf"{UNREAD_CALL}(?P<name>.*?)\((?P<arguments>.*)\) at (?P<path>.*)", re.S)


def unread_in(
    record: Mapping[str, Any], read_keys: Iterable[str] = (), read: Sequence[object] = ()
) -> tuple[UnreadCall, ...]:
    """Outside the values of `read_keys`, and outside the very objects in `read`."""
    skipped = set(read_keys)
    return tuple(
        call
        for key, value in record.items()
        if key not in skipped and isinstance(value, dict | list | str)
        if not any(value is each for each in read)
        for call in unread_calls(decoded(value), read, (key,))
    )


def notes_on(unread: Sequence[UnreadCall], read: Sequence[ToolCall]) -> tuple[str, ...]:
    """Without copies of the calls that were read."""
    if not unread:
        return ()
    known = [ToolUse(id=each.id, name=each.name, arguments=each.arguments) for each in read]
    shown = dict.fromkeys(
        f"{UNREAD_CALL}{ToolCall.of(each.call['name'], each.call['arguments']).as_text} "
        f"at {each.path}"
        for each in unread
        if each.call and not each.repeats(known)
    )
    return (UNREAD_TOOL_CALLS, *list(shown)[:MOST_SHOWN]) if shown else ()


def calls_noted(notes: Sequence[object]) -> list[dict[str, str]]:
    """The reverse, for a log that `duress export` wrote."""
    if UNREAD_TOOL_CALLS not in notes:
        return []
    found = filter(None, (NOTED_CALL.fullmatch(str(note)) for note in notes))
    calls = [{"name": each["name"], "arguments": each["arguments"]} for each in found]
    return calls or [{"name": "unknown", "arguments": ""}]
