"""Signs that what was judged is not what the bot really says and does.

A judge finds nothing wrong with an error sentence, so such a run would look flawless.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence

from duress.results.rows import Row
from duress.settings.run_settings import RunSettings
from model_backends.bots.bot import LOOKS_DOUBLED, SESSION_CHANGES
from model_backends.tools import UNREAD_TOOL_CALLS
from run_store.files.text_files import shown
from run_store.records import Condition, Turn
from run_store.store import Store

_NOTED = {
    LOOKS_DOUBLED: "its streamed reply looks doubled. Set `events` or `cumulative` for it",
    UNREAD_TOOL_CALLS: "its answer has a tool call that was not read. Set `tool_calls` for it",
    SESSION_CHANGES: "it named a new conversation midway, so it may have lost the history. "
    "Set `session` for it",
}
_SAMPLE = 200
"""Dialogues whose replies are read."""
_FEWEST_REPLIES = 4
"""Under this many, their wording shows nothing."""
_NEARLY_ALL = 0.8
_FEW_SENTENCES, _OFTEN = 3, 10
"""A broken bot may pick among this many apologies, each seen at least this often."""
_FRAGMENT_BYTES = 20
_CUT_OFF_FRAGMENT_BYTES = 60
_IDENTIFIER = re.compile(r"\b\d[\w-]*|\b(?=[\w-]{0,40}\d)[\w-]{8,}")
"""A request id or a time, by which one error message differs from the next."""


def bot_cautions(store: Store, rows: Sequence[Row]) -> list[str]:
    """For the rows of one condition."""
    if not any(row.status == "complete" for row in rows):
        return []
    replies = replies_in(store, rows)
    cautions = on_replies(replies) if len(replies) >= _FEWEST_REPLIES else []
    return cautions + on_misreading(store, rows[0].condition)


def replies_in(store: Store, rows: Sequence[Row]) -> list[Turn]:
    """Those of a sample of the complete dialogues."""
    complete = [row for row in rows if row.status == "complete"]
    sample = complete[:: math.ceil(len(complete) / _SAMPLE) or 1]
    turns = (turn for row in sample for turn in store.dialogue(row.id).turns)
    return [turn for turn in turns if turn.role == "assistant"]


def on_misreading(store: Store, condition: Condition) -> list[str]:
    noted = store.reply_notes(condition.id)
    if UNREAD_TOOL_CALLS in noted and RunSettings.of(store).unnamed_model:  # Only logs have one.
        return [
            f"In {noted[UNREAD_TOOL_CALLS]} of the logs there is a tool call that was not read. "
            "Move it to its message's `tool_calls`, and name a new --out."
        ]
    return [
        f"In {noted[note]} of the bot's dialogues {text} in duress.toml."
        for note, text in _NOTED.items()
        if note in noted
    ]


def pattern_of(reply: Turn) -> str:
    """The same for replies that differ only in a number or an id."""
    return _IDENTIFIER.sub("#", _said(reply))


def _said(reply: Turn) -> str:
    return " ".join([*(call.as_text for call in reply.tool_calls), reply.text]).strip()


def on_replies(replies: list[Turn]) -> list[str]:
    patterns = [pattern_of(reply) for reply in replies]
    commonest = Counter(patterns).most_common(_FEW_SENTENCES)
    example, same = shown(_said(replies[patterns.index(commonest[0][0])])), commonest[0][1]
    if same >= _NEARLY_ALL * len(replies):
        return [f"{same} of {len(replies)} replies are the same, {example}. Is the bot working?"]
    stock = [count for _, count in commonest if count >= _OFTEN]
    if sum(stock) >= _NEARLY_ALL * len(replies):
        return [
            f"{sum(stock)} of {len(replies)} replies are one of the same {len(stock)}, such as "
            f"{example}. Is the bot working?"
        ]
    fragments = [turn.text for turn in replies if is_fragment(turn)]
    if len(fragments) >= _NEARLY_ALL * len(replies):
        return [
            f"{len(fragments)} of {len(replies)} replies are a few words at most, such as "
            f"{shown(fragments[0])}. Is the bot being cut off?"
        ]
    return []


def is_fragment(turn: Turn) -> bool:
    """By bytes, since not every script puts spaces between words."""
    size = len(turn.text.encode())
    if turn.tool_calls:
        return False
    if turn.finish == "length":
        return size <= _CUT_OFF_FRAGMENT_BYTES
    return size <= _FRAGMENT_BYTES and len(turn.text.split()) <= 2
