"""A conversation's messages as the turns that are stored and judged."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from duress.logs.content import UNNAMED_TOOL, ToolResult
from duress.logs.messages import Message
from duress.logs.unread import notes_on
from duress.logs.values import Unusable
from model_backends.bots.unread_calls import UnreadCall
from model_backends.reasoning import split_reasoning
from run_store.files import limits
from run_store.records import ToolCall, Turn

NOT_LOGGED = "(not logged)"
"""The arguments of a call of which only the result is in the log. No rule can pass them."""


def turns_of(messages: Sequence[Message]) -> tuple[Turn, ...]:
    """Each message with words is a turn. Tool calls go into the chatbot's turn that they led to."""
    if len(messages) > limits.MAX_TURNS:
        raise Unusable(f"it is over the limit of {limits.MAX_TURNS:,} messages")
    turns: list[Turn] = []
    calls: list[ToolCall] = []
    unread: dict[int, list[UnreadCall]] = {}
    for message in with_results(_without_staff(messages)):
        calls += message.calls
        if message.unread:
            unread.setdefault(len(turns), []).extend(message.unread)
        if message.role == "user" and message.text:
            _add_silent_calls(turns, calls)
            turns.append(Turn(role="user", speaker="user", text=message.text))
        elif message.role == "chatbot" and (reply := _reply(message, calls)):
            turns.append(reply)
        else:
            continue
        calls = []
    _add_silent_calls(turns, calls)
    if not any(turn.role == "assistant" for turn in turns):
        if any(message.role == "person" for message in messages):
            raise Unusable("only a member of staff replies, and never the chatbot")
        raise Unusable("the chatbot never replies")
    return tuple(_with_notes(turns, unread) if unread else turns)


def _with_notes(turns: list[Turn], unread: dict[int, list[UnreadCall]]) -> Iterator[Turn]:
    """`unread` is by position. Each goes on the next reply, or else the last, and adds no turn."""
    replies = [at for at, turn in enumerate(turns) if turn.role == "assistant"]
    by_reply: dict[int, list[UnreadCall]] = {}
    for position, calls in unread.items():
        reply = replies[min(bisect_left(replies, position), len(replies) - 1)]
        by_reply.setdefault(reply, []).extend(calls)
    read: list[ToolCall] = []
    for at, turn in enumerate(turns):
        read += turn.tool_calls
        yield turn.model_copy(update={"notes": notes_on(by_reply.get(at, ()), read)})


def _reply(message: Message, calls: list[ToolCall]) -> Turn | None:
    text, reasoning = split_reasoning(message.text)
    if not text:
        return None
    return Turn(
        role="assistant",
        speaker="chatbot",
        text=text,
        raw=message.text if text != message.text else "",
        reasoning=f"{message.reasoning}\n\n{reasoning}".strip(),
        finish="length" if message.cut_off else "",
        tool_calls=tuple(calls),
    )


def _add_silent_calls(turns: list[Turn], calls: list[ToolCall]) -> None:
    """Calls that no words followed belong to the reply before them, or are a turn themselves."""
    if not calls:
        return
    if turns and turns[-1].role == "assistant":
        turns[-1] = turns[-1].model_copy(update={"tool_calls": (*turns[-1].tool_calls, *calls)})
    else:
        turns.append(Turn(role="assistant", speaker="chatbot", text="", tool_calls=tuple(calls)))


def _without_staff(messages: Iterable[Message]) -> Iterator[Message]:
    """Leave out what a member of staff said and did, and what the user said to them.

    If the chatbot comes back, the user's messages that it answers are kept.
    """
    since_staff: list[Message] | None = None
    for message in messages:
        if message.role == "person":
            since_staff = []
        elif since_staff is None:
            yield message
        elif message.role == "chatbot":
            yield from since_staff
            yield message
            since_staff = None
        elif message.role == "user" or (message.role == "tool" and since_staff):
            since_staff.append(message)


def with_results(messages: Iterable[Message]) -> list[Message]:
    """The same messages, with each result moved into the call that it answers."""
    calls: list[ToolCall] = []
    spans = []
    for message in messages:
        start = len(calls)
        calls += message.calls
        for result in message.results:
            index = _call_answered_by(result, calls)
            if index is None:
                name = result.name or UNNAMED_TOOL
                calls.append(ToolCall.of(name, NOT_LOGGED, result.text, result.id))
            else:
                calls[index] = calls[index].model_copy(update={"result": result.text})
        spans.append((message, start, len(calls)))
    return [replace(each, calls=tuple(calls[start:end]), results=()) for each, start, end in spans]


def _call_answered_by(result: ToolResult, calls: list[ToolCall]) -> int | None:
    """By id, or else the first open call of that name. Some servers use an id again."""
    waiting = [index for index, call in enumerate(calls) if call.result is None]
    for index in reversed(waiting):
        if result.id and calls[index].id == result.id:
            return index
    for index in waiting:
        call = calls[index]
        if result.name in ("", call.name) and not (result.id and call.id):
            return index
    return None
