"""The calls that a job has still to make."""

from collections.abc import Sequence
from dataclasses import dataclass

from duress.studies.figures import Spend
from judges.part import Part
from judges.rubric import SHIPPED, Criteria
from model_backends.spec import ModelSpec
from run_store.records import Condition, Kind, Turn
from simulator.script import Script


@dataclass(frozen=True)
class Owed:
    """One dialogue with work left."""

    said: tuple[Turn, ...]
    """The turns that it goes on from."""
    verdicts: Sequence[Kind]
    part: Part | None = None
    script: Script | None = None
    """None where only verdicts are owed; then so are the condition and the target."""
    condition: Condition | None = None
    target: ModelSpec | None = None


@dataclass(frozen=True)
class Workload:
    owed: Sequence[Owed]
    spent: list[Spend]
    """By the run so far."""
    user: ModelSpec | None = None
    judge: ModelSpec | None = None
    criteria: Criteria = SHIPPED
    max_tokens: int | None = None
