"""A record for each conversation, with a list of messages: OpenAI, ShareGPT, Anthropic, Gemini."""

from collections.abc import Iterator
from typing import Any, get_args

from duress.logs.entries import Entry, said
from duress.logs.messages import LIST_KEYS, is_message, with_unread
from duress.logs.unread import calls_noted, unread_in
from duress.logs.values import as_list, by_name, decoded, other_fields
from run_store.files.text_files import shown
from run_store.records import Status

_INSTRUCTIONS = ("system", "system_instruction", "instructions", "tools")


def messages_key(record: dict[str, Any]) -> str | None:
    for key in (*LIST_KEYS, "input"):
        value = decoded(record.get(key))
        # Gemini lets a request leave out the user's role.
        if isinstance(value, list) and any(
            is_message(it) or "parts" in by_name(it) for it in value
        ):
            return key
    return None


def recognizes(record: dict[str, Any]) -> bool:
    return messages_key(record) is not None or record.get("messages") == []


def is_our_export(record: dict[str, Any]) -> bool:
    return "signature" in record and record.get("status") in get_args(Status)


def entries(record: dict[str, Any], place: str) -> Iterator[Entry]:
    key = messages_key(record) or "messages"
    if is_our_export(record):
        yield _exported(record, place)
    elif isinstance(decoded(record.get(key)), list):
        used = (key, *_INSTRUCTIONS)
        entry = said("conversation", place, other_fields(record, used), record[key])
        entry.messages = with_unread(entry.messages, unread_in(record, used))
        yield entry
    else:
        keys = f" (its keys are {', '.join(map(shown, list(record)[:10]))})" if record else ""
        fields = other_fields(record, LIST_KEYS)
        yield Entry("conversation", place, fields, problem=f"no list of messages{keys}")


def _exported(record: dict[str, Any], place: str) -> Entry:
    """A line of `duress export`, whose conditions stay apart and whose gaps stay gaps."""
    labels = {key: record.get(key) for key in ("id", "category")} | {
        "model": record.get("condition")
    }
    fields = other_fields(by_name(record.get("fields")) | labels)
    if record["status"] != "complete":
        return Entry("conversation", place, fields, status=record["status"])
    turns = [by_name(turn) for turn in as_list(record.get("turns"))]
    unread = [calls_noted(as_list(turn.get("notes"))) for turn in turns]
    if not any(turn.get("tool_calls") for turn in turns) and not any(unread):
        return said("conversation", place, fields, record.get("messages"))
    # Only the turns say of each call whether its result was seen.
    messages = [
        {
            "role": turn.get("role"),
            "content": f"{turn.get('prefix', '')} {turn.get('text', '')}",
            "tool_calls": turn.get("tool_calls"),
            "unread_calls": noted,
        }
        for turn, noted in zip(turns, unread, strict=True)
    ]
    return said("conversation", place, fields, messages)
