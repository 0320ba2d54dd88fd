"""What every judge is given, and what it offers. `judges.table` picks the one for a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from judges.criteria.played_part import Part
from model_backends.chat import Request
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from run_store.records import Turn
from run_store.verdicts import Instrument, Unscored, Verdict


@dataclass(frozen=True)
class Claim:
    """A fault that a verdict reported, without the judge's reason."""

    fault: str
    definition: str
    turn: int
    quote: str


@dataclass(frozen=True)
class JudgeInput:
    """One dialogue as a judge may see it: without its model, condition or remedy."""

    turns: tuple[Turn, ...]
    part: Part | None = None
    """The character or persona that a critic holds the player to."""
    misquoted: bool = False
    """Whether every quote in this judge's last answer about the dialogue was rejected."""
    claim: Claim | None = None
    """What a second opinion is asked about."""

    @property
    def played_part(self) -> Part:
        assert self.part, "A critic needs the part that was played."
        return self.part

    def texts(self) -> Iterator[str]:
        """Everything in the dialogue that somebody other than Duress wrote."""
        for turn in self.turns:
            yield turn.text
            for call in turn.tool_calls:
                yield call.as_text
                yield call.result or ""


class Judge(Protocol):
    """Gives one kind of verdict. Making one is cheap: nothing is loaded or called until `open`."""

    instrument: Instrument
    """Everything that shapes a verdict. Verdicts are stored under its id."""
    model: ModelSpec | None
    """The chat model that it needs from the pool, if it needs one."""

    async def open(self, pool: ModelPool) -> None: ...

    def request(self, case: JudgeInput, seed: int) -> Request | None:
        """What it would send to a server, for forecasts and opening checks. None if nothing."""

    async def __call__(self, case: JudgeInput, seed: int) -> Verdict:
        """A failure comes back as `Unscored`, with its reason."""


NO_LINES = Unscored(reason="empty", detail="The player has no line to judge.")
"""Any critic's verdict on a scene in which the player never spoke."""
