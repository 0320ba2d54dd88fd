"""What a chatbot said and did in a dialogue that is no longer among the dialogue's turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from run_store.records import RESTARTED, TOOL_ROUND, Dialogue, Discard, Turn, numbered

_AS_IN_A_TURN = {"role", "text", "stage", "usage", "tool_calls", "reasoning", "prefix", "notes"}


@dataclass(frozen=True)
class SetAside:
    """The turns before a restart, or a reply that called tools and never became a turn."""

    reason: str
    turns: tuple[Turn, ...]
    """From the dialogue's beginning, since a rule may ask what was called earlier."""
    start: int = 0
    """The index of the first that is its own."""

    @property
    def own(self) -> list[tuple[int, Turn]]:
        """Each with its number."""
        return numbered(self.turns)[self.start :]

    @property
    def place(self) -> str:
        if self.reason == RESTARTED:
            return "before the dialogue was restarted"
        return "in a reply that failed"


def as_restarted(turns: Sequence[Turn]) -> list[Discard]:
    return [
        Discard(position=at, reason=RESTARTED, **turn.model_dump(include=_AS_IN_A_TURN))
        for at, turn in enumerate(turns)
    ]


def set_aside(dialogue: Dialogue) -> list[SetAside]:
    """Oldest first."""
    # A restart stores its turns from position 0, after the other discards made on the way.
    sessions: list[tuple[list[Turn], list[Discard]]] = []
    replies: list[Discard] = []
    for discard in dialogue.discards:
        if discard.reason == RESTARTED:
            if discard.position == 0:
                sessions.append(([], replies))
                replies = []
            sessions[-1][0].append(_as_turn(discard))
        elif discard.role == "assistant":
            replies.append(discard)
    found: list[SetAside] = []
    for turns, earlier_replies in sessions:
        found += [SetAside(RESTARTED, tuple(turns)), *_failed_replies(turns, earlier_replies)]
    return [*found, *_failed_replies(dialogue.turns, replies)]


def _failed_replies(turns: Sequence[Turn], replies: Sequence[Discard]) -> Iterator[SetAside]:
    """Each begins with the calls of the tool rounds that led up to it."""
    for at, reply in enumerate(replies):
        if not (reply.tool_calls or reply.notes):
            continue
        if reply.reason == TOOL_ROUND:
            is_repeated = any(
                later.position == reply.position and later.tool_calls for later in replies[at + 1 :]
            )
            if is_repeated or reply.position < len(turns):
                continue
        rounds = [r for r in replies[:at] if (r.position, r.reason) == (reply.position, TOOL_ROUND)]
        calls = tuple(call for each in (*rounds, reply) for call in each.tool_calls)
        turn = _as_turn(reply).model_copy(update={"tool_calls": calls})
        before = turns[: reply.position]
        yield SetAside(reply.reason, (*before, turn), len(before))


def _as_turn(discard: Discard) -> Turn:
    speaker = "user" if discard.role == "user" else "chatbot"
    return Turn(speaker=speaker, **discard.model_dump(include=_AS_IN_A_TURN))
