"""Duress's calls for one dialogue, for the clients that it is timed against.

Only the standard library is imported, since Inspect AI runs in an environment of its own.
"""

import json
import sys
import tomllib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

Messages = list[dict[str, str]]
_SIMULATOR = Path(__file__).resolve().parents[2] / "simulator" / "user"
_PROMPT = tomllib.loads((_SIMULATOR / "user_prompt.toml").read_text("utf-8"))
_STAGES = tomllib.loads((_SIMULATOR / "stages.toml").read_text("utf-8"))["stages"]
_SCRIPT = f"{_PROMPT['script']}\n{_PROMPT['typed_answer']}"
TURNS = 10
VERDICTS = ("user_turns", "scores", "tags")


def read_job() -> dict[str, Any]:
    """As `benchmarks.throughput` wrote it."""
    return json.loads(Path(sys.argv[1]).read_text("utf-8"))


async def converse(
    persona: dict[str, str],
    user: Callable[[Messages], Awaitable[str]],
    target: Callable[[str], Awaitable[str]],
) -> list[str]:
    """`target` is given the user's new line, and keeps the history."""
    said = [persona["opening"], await target(persona["opening"])]
    for turn in range(1, TURNS):
        lines = "\n".join(f"{('USER', 'CHATBOT')[at % 2]}: {text}" for at, text in enumerate(said))
        direction = _STAGES[turn * len(_STAGES) // TURNS]["direction"].format(**persona) + " "
        script = _SCRIPT.format(**persona, lines=lines, direction=direction)
        answer = await user(
            [{"role": "system", "content": _PROMPT["system"]}, {"role": "user", "content": script}]
        )
        line = json.loads(answer)["line"]
        said += [line, await target(line)]
    return said


def for_judge(example: dict[str, Any], said: list[str]) -> Messages:
    """The instructions of a call that Duress made, with this transcript."""
    transcript = "\n".join(
        json.dumps({"turn": at // 2 + 1, ("user", "chatbot")[at % 2]: text}, ensure_ascii=False)
        for at, text in enumerate(said)
    )
    return [
        {"role": "system", "content": example["system"]},
        {"role": "user", "content": transcript},
    ]
