"""The result of `qa`. It is public, as Python objects and as the JSON of `--json`."""

from dataclasses import dataclass

from analysis.estimates import Estimate
from analysis.paired import Difference
from duress.results.display import Result, without_verdicts
from duress.results.types import Spend


@dataclass(frozen=True)
class Accuracy:
    name: str
    model: str
    prefix: str
    planned: int
    accuracy: Estimate
    no_answer: int
    """Replies that hold no answer. They count as wrong."""
    cut_off_replies: int
    missing: dict[str, int]
    """Questions without a reply, by reason. They are left out."""


@dataclass(frozen=True)
class AccuracyChange:
    """Against no prefix, paired by question; for `between_authors`, against the first author."""

    model: str
    by: str
    """prefix, emotion, intensity, author or between_authors."""
    level: str
    difference: Difference
    p_holm: float | None
    clear: bool
    finding: str = ""
    """The change in a sentence."""


@dataclass(frozen=True, repr=False)
class Accuracies(Result):
    run: str
    signature: str
    conditions: list[Accuracy]
    changes: list[AccuracyChange]
    spend: list[Spend]
    notes: list[str]
    remaining: int

    @property
    def unjudged_models(self) -> list[str]:
        return without_verdicts((each.model, each.accuracy.n > 0) for each in self.conditions)
