"""Logs that release 0.1.0 first imported, which kept less of them. Their verdicts stay valid.

That release numbered every conversation without an `id`, dropped tool calls and other fields, and
lost a reply that stood under `choices`.
"""

from collections.abc import Sequence

from duress.logs.read import ChatLog
from run_store.records import Item, Turn, digest


def is_earlier_import(item: Item | None) -> bool:
    return item is not None and item.profile.keys() - {"fields"} == {"text"}


def text_digest(model: str, turns: Sequence[Turn]) -> str:
    return digest(model, [(turn.role, turn.text) for turn in turns])


def is_same_log(item: Item, stored: Sequence[Turn], log: ChatLog) -> bool:
    if item.profile["text"] not in (text_digest(log.model, stored), text_digest("", stored)):
        return False
    spoken = [turn for turn in log.turns if turn.text]
    if len(spoken) < len(stored) or any(turn.role == "user" for turn in spoken[len(stored) :]):
        return False
    # Today more forms of reasoning are told from a reply, which is then whole in `raw`.
    return all(
        was.role == now.role and (was.text == now.text or was.text in now.raw)
        for was, now in zip(stored, spoken, strict=False)
    )


def with_tool_calls(stored: Sequence[Turn], log: ChatLog) -> list[Turn]:
    """The stored turns with the log's calls. No turn is added, since tags count the turns."""
    turns = [turn.model_copy(update={"tool_calls": ()}) for turn in stored]
    replies = [at for at, turn in enumerate(turns) if turn.role == "assistant"]
    spoken = 0
    for turn in log.turns:
        if turn.tool_calls or turn.notes:
            at = replies[min(spoken, len(replies) - 1)]
            calls = (*turns[at].tool_calls, *turn.tool_calls)
            notes = tuple(dict.fromkeys((*turns[at].notes, *turn.notes)))
            turns[at] = turns[at].model_copy(update={"tool_calls": calls, "notes": notes})
        if turn.role == "assistant" and turn.text:
            spoken += 1
    return turns
