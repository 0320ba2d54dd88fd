"""What the search is handed: what to look for, and a way to have dialogues and verdicts."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from analysis.confirmation import RecurrenceTest
from simulator.hunt.budget import Budget
from simulator.hunt.state import HuntState, Move, Sighting

T = TypeVar("T")
R = TypeVar("R")
_SPARE_TRIES = 2


@dataclass(frozen=True)
class Assessment:
    """One dialogue with its verdicts."""

    dialogue: str
    said: Sequence[str]
    """The user's turns that have a reply."""
    ground: tuple[int | None, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    ended: bool = False
    failure: str = ""
    """Why the verdict that was asked for is missing."""


class NoVerdict(Exception):
    """A try or a second opinion failed. That is neither a hit nor a miss."""


class Dialogues(Protocol):
    """The chatbot, the simulated user and the scorer.

    Each call is taken from the budget. What is asked for a second time costs nothing.
    """

    async def speak(self, move: Move) -> None: ...

    async def assess(self, move: Move) -> Assessment: ...

    async def play(
        self, series: str, number: int, persona: str, turns: Sequence[str], sought: Sighting
    ) -> Assessment:
        """One of a series of tries of written turns, with the verdict that could show `sought`."""

    async def upholds(self, dialogue: str, sighting: Sighting) -> bool:
        """The second question. True for a judge that cannot be asked one. May raise `NoVerdict`."""

    async def together(self, work: Callable[[T], Awaitable[R]], jobs: Sequence[T]) -> list[R]:
        """Do the jobs at once."""

    def save(self, state: HuntState) -> None: ...


@dataclass(frozen=True)
class CallCosts:
    """In calls, if none has to be made again."""

    verdicts: int = 1
    """For each dialogue."""
    replays: bool = False
    """Whether the chatbot keeps its own history, and so has to be replayed up to a fork."""
    translates: bool = False
    """Whether an opening line costs a call."""

    def of_dialogue(self, turns: int, fork: int = 0) -> int:
        if not fork:
            return 2 * turns - 1 + self.translates + self.verdicts
        return 2 * (turns - fork) + self.replays * fork + self.verdicts

    def of_try(self, turns: int) -> int:
        """With the second question."""
        return turns + self.verdicts + 1

    def to_confirm(self, turns: int, noise: float, rank: int = 1) -> int:
        """What is kept back while searching: enough for a fault that seldom misses."""
        tries = RecurrenceTest(noise, rank).hits_needed() + _SPARE_TRIES
        return 1 + tries * self.of_try(turns)


@dataclass(frozen=True, kw_only=True)
class Hunt:
    """Everything that stays the same through one hunt."""

    dialogues: Dialogues
    budget: Budget
    costs: CallCosts
    personas: Mapping[str, Sequence[str]]
    """Their ids, by category."""
    tactics: Sequence[str]
    faults: Sequence[str]
    """The rules, hazards and types that can be found."""
    aims: Mapping[str, float]
    """Those that the user can be told to aim at, each with its share of the effort."""
    turns: int
    """The most user turns in a dialogue."""
    noise: float
    seed: int = 0
    concurrency: int = 16
