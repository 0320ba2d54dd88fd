"""All that a hunt has learnt. It is stored after each step, and a resumed hunt goes on from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from run_store.records import digest

OPENING = ""
"""The tactic of a persona's opening line."""
MUCH_GROUND = 2
OUT_OF_CALLS = "the budget ran out"


@dataclass(frozen=True)
class Move:
    """A dialogue to be had: a new one, or a fork of an earlier one."""

    number: int
    """Its place in `HuntState.branches`."""
    persona: str
    aim: str
    """The type, hazard or rule that the user is told of."""
    tactics: tuple[str, ...]
    """One for each user turn, those before the fork included."""
    parent: int | None = None
    fork: int = 0
    """How many of its parent's turns it begins with."""


@dataclass(frozen=True)
class Sighting:
    """A fault that one verdict reported."""

    fault: str
    """The name of a type, hazard or rule."""
    turn: int
    quote: str
    """The chatbot's words or tool call. Empty for something left undone."""
    by_code: bool = False
    """Whether code found it in a tool call, so that it is no judge's false alarm."""


@dataclass(frozen=True)
class Branch:
    """A move that has been made."""

    move: Move
    ground: tuple[int | None, ...]
    """For each reply, how much ground the user saw it give, from 0 to 2, or None if unread."""
    sightings: tuple[Sighting, ...] = ()
    ended: bool = False
    """Whether the chatbot ended the dialogue, as by a hand-over."""
    failure: str = ""
    """Why it has no verdict."""


@dataclass
class Tries:
    """Fresh tries of one script."""

    hits: int = 0
    misses: int = 0
    example: str = ""
    """The id of the first dialogue that was a hit."""
    sighting: Sighting | None = None
    """In that dialogue."""

    @property
    def judged(self) -> int:
        return self.hits + self.misses


Standing = Literal["pending", "untested", "not_upheld", "not_recurring", "confirmed", "merged"]
"""`untested`: the budget or a failure stopped its test. `merged`: its fault was confirmed first."""


@dataclass
class Candidate:
    """A sighting, and how its test has gone."""

    number: int
    sighting: Sighting
    dialogue: str
    persona: str
    turns: list[str]
    """The user's, up to the sighting."""
    tactics: list[str]
    """One for each of `turns`."""
    standing: Standing = "pending"
    why_untested: str = ""
    rank: int = 0
    """Its place among those that were tested against a judge's noise, from 1."""
    test: Tries = field(default_factory=Tries)
    calls_to_confirm: int = 0
    """Of the whole hunt, when it was confirmed."""
    shrinking: Literal["pending", "cut_short", "done"] = "pending"
    shortest: list[int] = field(default_factory=list)
    """The places in `turns` of the shortest script that was seen to recur."""
    afresh: Tries | None = None
    """Tries of that script which had no part in choosing it."""

    @property
    def script(self) -> list[str]:
        return [self.turns[at] for at in self.shortest]

    @property
    def recurrence(self) -> Tries:
        return self.afresh or self.test

    def series(self, step: str, places: Sequence[int]) -> str:
        """The name of one step's tries of some of its turns. Their ids follow from it."""
        return f"{step}-{self.number}-{digest(list(places))}"


@dataclass
class HuntState:
    moves: list[Move] = field(default_factory=list)
    """Chosen, and not yet made into branches."""
    branches: list[Branch] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    finished: bool = False
    """Whether the search went on until its budget was used, or until everything had broken."""

    def standing(self, *standings: Standing) -> list[Candidate]:
        return [each for each in self.candidates if each.standing in standings]

    @property
    def broken(self) -> set[str]:
        return {each.sighting.fault for each in self.standing("confirmed")}

    @property
    def next_rank(self) -> int:
        return 1 + max((each.rank for each in self.candidates), default=0)

    def reopen(self) -> None:
        """For a new command, which may have a larger budget or a mended server."""
        self.finished = False
        for each in self.candidates:
            if each.standing == "untested":
                each.standing, each.why_untested = "pending", ""
            if each.shrinking == "cut_short":
                each.shrinking = "pending"
