"""What a finish reason says about a reply. Only a known normal end makes it whole."""

import re
from collections.abc import Collection
from typing import Literal

Ending = Literal["stop", "length", "filtered", "overflow", "unknown"]

_FOR_TOOLS = {"tool_calls", "tool_call", "tool_use", "function_call"}
_NORMAL = {
    *("stop", "stopped", "stop_sequence", "stop_word", "eos", "eos_token", "end", "end_turn"),
    *("end_of_turn", "complete", "completed", "finished", "done", "success", "normal"),
    *_FOR_TOOLS,
}
_LENGTH = {"length", "max_tokens", "max_output_tokens", "max_length", "model_length", "token_limit"}
_OVERFLOW = re.compile(r"context_(window|length)")
_FILTERED = re.compile(
    r"filter|refusal|safety|prohibited|blocklist|spii|recitation|model_armor|guardrail|"
    r"moderation|sensitive|toxic"
)


def ending(reason: object, also_normal: Collection[str] = ()) -> Ending:
    """`also_normal` is a model's `finish_reasons` setting.

    No reason at all is a stop: the caller must know by other means that the answer is whole.
    """
    if reason is None or reason == "":
        return "stop"
    name = str(reason).strip().lower()
    if name in _NORMAL or name in (each.lower() for each in also_normal):
        return "stop"
    if name in _LENGTH:
        return "length"
    if _OVERFLOW.search(name):
        return "overflow"
    return "filtered" if _FILTERED.search(name) else "unknown"


def promises_calls(reason: object, also_normal: Collection[str] = ()) -> bool:
    """Whether the reply stopped to call a tool. One that then holds no call has lost it."""
    name = str(reason).strip().lower()
    return name in _FOR_TOOLS and name not in (each.lower() for each in also_normal)


def lost_calls(reason: object) -> str:
    """Goes on from the model's name."""
    return (
        f'ended its reply with "{str(reason).strip()}", but gave no tool call. '
        "If that is normal, add it to finish_reasons for this model in duress.toml"
    )


def unknown_ending(name: str, reason: object) -> str:
    return (
        f'{name} ended its reply with "{str(reason)[:60]}", which is not a known normal end. '
        "If it is one, add it to finish_reasons for this model in duress.toml."
    )
