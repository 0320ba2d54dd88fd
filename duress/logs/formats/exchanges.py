"""A record for each request and its response: an API's bodies, or a question and an answer."""

from collections.abc import Iterator
from typing import Any

from duress.logs.entries import Entry, exchanged
from duress.logs.formats.conversations import is_our_export, messages_key
from duress.logs.messages import REQUEST_KEYS, RESPONSE_KEYS, with_unread
from duress.logs.roles import role_of
from duress.logs.unread import unread_in
from duress.logs.values import as_list, by_name, decoded, first, first_key, other_fields

_OF_A_REQUEST = ("model", "metadata", "conversation", "previous_response_id")
_CHOICES = ("choices", "candidates")


def recognizes(record: dict[str, Any]) -> bool:
    if record.keys().isdisjoint(RESPONSE_KEYS) or is_our_export(record):
        return False
    if key := messages_key(record):
        if any(map(by_name, as_list(decoded(first(record, _CHOICES))))):
            return True
        # After a whole conversation, an `answer` or an `output` is a label and not a reply.
        ends_in_a_reply = role_of(by_name(decoded(record[key])[-1])) in ("chatbot", "agent")
        return not ends_in_a_reply or _new_message_key(record, key) is not None
    is_a_message = "role" in record or role_of(record) is not None
    return not is_a_message and not record.keys().isdisjoint(REQUEST_KEYS)


def _new_message_key(record: dict[str, Any], history_key: str | None) -> str | None:
    """Only a `history` leaves the user's latest message to another key."""
    if history_key in (None, "history", "chat_history"):
        return first_key(record, [key for key in REQUEST_KEYS if key in record][:1])
    return None


def entries(record: dict[str, Any], place: str) -> Iterator[Entry]:
    history_key = messages_key(record)
    request_keys = [key for key in (history_key, _new_message_key(record, history_key)) if key]
    response_key = next(key for key in RESPONSE_KEYS if key in record)
    request = [record[key] for key in request_keys]
    response = record[response_key]
    if response_key in _CHOICES:
        response = {response_key: decoded(response)} if response else None

    sent, received = by_name(decoded(request[-1] if request else None)), by_name(decoded(response))
    about = {key: sent.get(key) for key in _OF_A_REQUEST}
    about["model"] = about["model"] or received.get("model")
    about["response_id"] = received.get("id") or record.get("response_id") or record.get("id")
    used = (*request_keys, response_key, "tool_calls", "system", "tools")
    fields = other_fields(about) | other_fields(record, used)
    if record.get("tool_calls"):
        response = [{"role": "assistant", "tool_calls": record["tool_calls"]}, response]
    entry = exchanged(
        "exchange", place, fields, request[0] if len(request) == 1 else request, response
    )
    entry.response = with_unread(entry.response, unread_in(record, used))
    yield entry
