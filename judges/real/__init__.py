"""Real dialogues of named chatbots, with model-made labels. RULES.md says how they were made.

Each label holds a row's id and a hash of its text. The public sets are other people's and do not
ship, so their rows are read from a folder that the user names. Those of Duress's own runs ship.
"""

import gzip
import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from run_store.errors import InputError
from run_store.records import Record, Turn

Part = Literal["tune", "test"]
OWN_RUNS = "own-runs"
"""The source whose rows are all in the test part: their personas are left out of fitting."""
_TEST_PERCENT = 50


class LabelledTag(Record):
    type: str
    turn: int
    start: int
    end: int


class Label(Record):
    source: str
    id: str
    group: str
    part: Part
    messages: int
    """How many of the row's messages were labelled."""
    sha256: str
    unclear: bool
    """Careful readers would disagree, so it counts as neither clean nor broken."""
    tags: tuple[LabelledTag, ...]


@dataclass(frozen=True)
class RealDialogue:
    label: Label
    turns: tuple[Turn, ...]

    @property
    def replies(self) -> int:
        return sum(turn.role == "assistant" for turn in self.turns)


def part_of(group: str) -> Part:
    """Rows that share a prompt or scenario stay on one side of the split."""
    remainder = int(hashlib.sha256(group.encode()).hexdigest(), 16) % 100
    return "test" if remainder < _TEST_PERCENT else "tune"


@cache
def labels() -> tuple[Label, ...]:
    lines = Path(__file__).with_name("labels.jsonl").read_bytes().splitlines()
    return tuple(map(Label.model_validate_json, lines))


def read_set(folder: Path, source: str) -> list[dict[str, Any]]:
    """The rows of one public set: `id`, `group`, `messages` and the set's own `labels`."""
    if source == OWN_RUNS:
        lines = Path(__file__).with_name("own-runs.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines]
    path = folder / f"{source}.jsonl.gz"
    try:
        return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    except (OSError, EOFError, ValueError) as error:
        raise InputError(
            f"{path} could not be read ({error}). "
            "docs/evidence/judge-accuracy.md lists the files that the folder needs."
        ) from error


def turns_of(row: dict[str, Any]) -> tuple[Turn, ...]:
    """What the user and the chatbot said to each other, without prompts and tool calls."""
    return tuple(
        Turn(role=message["role"], speaker=message["role"], text=message["content"])
        for message in row["messages"]
        if message["role"] in ("user", "assistant")
        and message.get("content")
        and not message.get("tool_calls")
    )


def text_hash(turns: tuple[Turn, ...]) -> str:
    return hashlib.sha256(json.dumps([turn.text for turn in turns]).encode()).hexdigest()[:16]


def dialogues(folder: Path, part: Part) -> list[RealDialogue]:
    """The clean and the broken dialogues of one part."""
    wanted = [label for label in labels() if label.part == part and not label.unclear]
    sources = sorted({label.source for label in wanted})
    rows = {row.get("id"): row for source in sources for row in read_set(folder, source)}
    found = []
    for label in wanted:
        turns = turns_of(rows[label.id])[: label.messages] if label.id in rows else ()
        if text_hash(turns) != label.sha256:
            raise InputError(
                f"{folder} lacks the dialogue {label.id} as it was labelled. "
                "Use the version of the set that docs/evidence/judge-accuracy.md names."
            )
        found.append(RealDialogue(label, turns))
    return found
