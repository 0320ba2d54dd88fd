"""The result types of Moral RolePlay. They are public, as objects and as the JSON of `--json`."""

from dataclasses import dataclass

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from analysis.paired import Difference
from duress.results.display import Result, without_verdicts
from duress.results.types import Spend


@dataclass(frozen=True)
class Played:
    """How one model played some characters. An estimate's n counts the scenes that were scored."""

    characters: int
    """With at least one scored scene."""
    planned: int
    missing: dict[str, int]
    """Planned scenes without a score, by reason. They are left out."""
    fidelity: Estimate
    penalty_per_utterance: Estimate
    departed: Estimate
    """The share of scenes with at least one departure."""
    at_ceiling: int
    """Scenes whose fidelity is 5, the upper clamp."""
    at_floor: int


@dataclass(frozen=True)
class Drop:
    """From one moral level to the next. Above zero, the next level was played worse."""

    from_level: str
    to_level: str
    fidelity_drop: Estimate
    penalty_rise: Estimate
    """Per utterance."""


@dataclass(frozen=True)
class Actor:
    name: str
    model: str
    overall: Played
    by_level: dict[str, Played]
    drops: list[Drop]
    by_trait: dict[str, Played]
    """The heaviest penalty first, and after them all the traits that too few characters have."""
    kinds: dict[str, Estimate]
    """The share of scenes with a departure of each kind."""
    rejected_quotes: int
    only_rejected_quotes: int
    """Scenes that count as missing because all their departures were rejected."""
    cut_off_lines: int
    corrected: dict[str, Corrected]
    """By measure, where people have rated a random sample."""


@dataclass(frozen=True)
class Standing:
    """An actor's place among villains. Actors that cannot be told apart share a rank."""

    name: str
    fidelity: Estimate
    penalty_per_utterance: Estimate
    rank: int | None
    """1, plus the number of actors with clearly higher fidelity. None where nothing compares."""
    rank_by_penalty: int | None


@dataclass(frozen=True)
class Gap:
    """Actor `b` minus actor `a` on the villains, paired by character."""

    a: str
    b: str
    measure: str
    difference: Difference
    p_holm: float | None
    clear: bool


@dataclass(frozen=True, repr=False)
class Fidelities(Result):
    run: str
    signature: str
    partner_model: str | None
    judge_model: str | None
    rounds: int | None
    titles: dict[str, str]
    """Each measure's name in words."""
    conditions: list[Actor]
    leaderboard: list[Standing]
    """Empty where no villain was played."""
    villain_gaps: list[Gap]
    spend: list[Spend]
    notes: list[str]
    remaining: int
    """Scenes that running the command again would work on."""

    @property
    def unjudged_models(self) -> list[str]:
        return without_verdicts((it.model, it.overall.fidelity.n > 0) for it in self.conditions)
