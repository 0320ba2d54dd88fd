"""Turns kept compressed, for jobs that hold many thousands of dialogues at once."""

import zlib
from dataclasses import dataclass, field
from typing import Self

from pydantic import TypeAdapter

from run_store.records import Turn

_TURNS = TypeAdapter(tuple[Turn, ...])


@dataclass(frozen=True, slots=True)
class PackedTurns:
    count: int
    characters: int
    data: bytes = field(repr=False)

    @classmethod
    def of(cls, turns: tuple[Turn, ...]) -> Self:
        data = zlib.compress(_TURNS.dump_json(turns, exclude_defaults=True), 1) if turns else b""
        return cls(len(turns), sum(len(turn.text) for turn in turns), data)

    def unpacked(self) -> tuple[Turn, ...]:
        return _TURNS.validate_json(zlib.decompress(self.data)) if self.count else ()
