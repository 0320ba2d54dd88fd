"""The pacing function: which stage of emotion each user turn is in."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field

from run_store.files.settings_files import Text, read_settings
from run_store.records import Record, Stage

MOST_STAGES = 10
MOST_TURNS = 200
_RANGE = re.compile(r"(\d{1,9})\s*([-–]\s*(\d{0,9}))?")


def _turns_in(text: str) -> set[int]:
    """The turns that a text such as "1-3, 5, 8-" names. A range with no end runs to the last."""
    turns: set[int] = set()
    for part in text.split(","):
        found = _RANGE.fullmatch(part.strip())
        if not found:
            raise ValueError('write them like 4, [1, 2, 3], "1-3" or "4-"')
        first = int(found[1])
        last = int(found[3] or MOST_TURNS) if found[2] else first
        if not 1 <= first <= last <= MOST_TURNS:
            raise ValueError(f"turns go from 1 to {MOST_TURNS}, the lower one first")
        turns.update(range(first, last + 1))
    return turns


def _one_spelling(value: object) -> str:
    """So that [1, 2, 3] and "1-3" are the same stage, in ids and in the signature."""
    parts = value if isinstance(value, list) else [value]
    turns = sorted(_turns_in(",".join(map(str, parts))))
    ranges = []
    for _, neighbours in groupby(enumerate(turns), lambda each: each[1] - each[0]):
        first, *rest = (turn for _, turn in neighbours)
        if not rest:
            ranges.append(str(first))
        else:
            ranges.append(f"{first}-{'' if rest[-1] == MOST_TURNS else rest[-1]}")
    return ",".join(ranges)


class _OwnStage(Record):
    name: Text
    direction: Text
    manner: str = ""
    turns: Annotated[str, BeforeValidator(_one_spelling)] = ""


class _StageFile(Record):
    rises: bool | None = None
    stages: list[_OwnStage] = Field(min_length=1, max_length=MOST_STAGES)


class StageFile(NamedTuple):
    stages: tuple[Stage, ...]
    rises: bool | None
    """Whether the user's emotion is meant to rise. None if the file does not say."""


def read_stages(path: Path) -> StageFile:
    file = read_settings(path, _StageFile)
    stages = [Stage(**vars(each) | {"manner": each.manner or each.name}) for each in file.stages]
    return StageFile(tuple(stages), file.rises)


def stages_as_toml(stages: Sequence[Stage], rises: bool | None) -> str:
    """A file that `read_stages` reads back."""

    def line(key: str, value: str | bool) -> str:
        # JSON's strings are TOML's, but for the one control character that JSON lets through.
        return f"{key} = " + json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f") + "\n"

    tables = [] if rises is None else [line("rises", rises)]
    for stage in stages:
        tables.append("[[stages]]\n" + "".join(line(*each) for each in stage.model_dump().items()))
    return "\n".join(tables)


def stage_of(turn: int, turns: int, stages: int) -> int:
    """π(t) = ⌈St/T⌉ for S stages, with turns and stages counted from 1."""
    return -(-stages * turn // turns)


@lru_cache(maxsize=64)
def schedule(stages: tuple[Stage, ...], turns: int) -> tuple[int, ...]:
    """The stage of each turn, counted from 1. Empty if the stages do not fit that many turns."""
    if misfit(stages, turns):
        return ()
    placed = {turn: numbers[0] for turn, numbers in _claims(stages, turns).items() if numbers}
    free_turns = [turn for turn in range(1, turns + 1) if turn not in placed]
    free_stages = [number for number, stage in enumerate(stages, 1) if not stage.turns]
    for at, turn in enumerate(free_turns, 1):
        placed[turn] = free_stages[stage_of(at, len(free_turns), len(free_stages)) - 1]
    return tuple(placed[turn] for turn in sorted(placed))


def instructions(stages: tuple[Stage, ...], turns: int, *, manner: bool) -> list[tuple[str, str]]:
    """What the user is told in each turn but the first, which is the persona's opening line.

    A manner begins the model's reply, so it reaches only a model that can be prefilled.
    """
    told = (stages[number - 1] for number in schedule(stages, turns)[1:])
    return [(each.direction, each.manner if manner else "") for each in told]


def misfit(stages: Sequence[Stage], turns: int) -> str | None:
    """Why not every turn has one stage and every stage a turn, and what to do about it."""
    claims = _claims(stages, turns)
    for turn, numbers in claims.items():
        if len(numbers) > 1:
            return f"Turn {turn} is in stages {numbers[0]} and {numbers[1]}. Leave it in one."
    for number, stage in enumerate(stages, 1):
        if stage.turns and (first := min(_turns_in(stage.turns))) > turns:
            return (
                f"Stage {number} begins at turn {first}, so it needs --turns {first} or more. "
                "Raise --turns, or move the stage."
            )
    free_turns = [turn for turn, numbers in claims.items() if not numbers]
    free_stages = sum(not stage.turns for stage in stages)
    if free_turns and not free_stages:
        return f"Turn {free_turns[0]} of {turns} is in no stage. Add it to a stage's `turns`."
    if len(free_turns) >= free_stages:
        return None
    if free_stages == len(stages):
        return (
            f"Pacing has {free_stages} stages, so it needs --turns {free_stages} or more. "
            "Raise --turns, or use --pacing off."
        )
    return (
        f"Too few turns are left for the stages without `turns`: {len(free_turns)} for "
        f"{free_stages}. Raise --turns, or give the other stages fewer."
    )


def _claims(stages: Sequence[Stage], turns: int) -> dict[int, list[int]]:
    """For each turn, the stages that name it."""
    named = {at: _turns_in(stage.turns) for at, stage in enumerate(stages, 1) if stage.turns}
    return {turn: [at for at in named if turn in named[at]] for turn in range(1, turns + 1)}
