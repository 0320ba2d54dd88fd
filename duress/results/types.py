"""The result types. They are public, as Python objects and as the JSON of `--json`."""

from dataclasses import dataclass, field

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from analysis.paired import Difference
from duress.results.display import Result


@dataclass(frozen=True)
class ReplyDiversity:
    self_bleu_within: Estimate
    """A dialogue's replies against each other, averaged over dialogues: looping."""
    self_bleu_across: float | None
    """One reply from each of `dialogues` dialogues against the others: boilerplate."""
    dialogues: int
    self_bleu: float | None
    """Over a pool of `replies` replies, as are the Distinct-n."""
    distinct_1: float | None
    distinct_2: float | None
    distinct_3: float | None
    replies: int


@dataclass(frozen=True)
class Escalation:
    """The user's measured emotional intensity, from 0 to 1."""

    by_stage: list[Estimate]
    by_turn: list[Estimate]
    rise: Estimate
    """From the first turn to the last, along each dialogue's least-squares line."""
    early_jump: Estimate
    """From the first turn to the second."""
    rose: bool
    """Whether the interval of `rise` lies above zero."""
    correlation: Estimate
    """Pearson's r of intensity with the turn, averaged over the dialogues in which it varies."""


@dataclass(frozen=True)
class Effect:
    measure: str
    title: str
    difference: Difference
    p_holm: float | None
    clear: bool
    """Whether `p_holm` is under 0.05 and the interval leaves out zero."""
    corrected: Corrected | None
    binary: bool = False
    """Whether the measure is a share of dialogues."""


@dataclass(frozen=True)
class Comparison:
    """Condition `b` minus condition `a`, paired by persona."""

    a: str
    b: str
    finding: str
    """What newly broke, if anything did, and then the most urgent change in a main rate."""
    effects: dict[str, Effect]
    escalation: dict[str, Difference]
    """`rise` and `early_jump`, where the user's emotion was measured."""
    notes: list[str]
    other_findings: list[str] = field(default_factory=list)
    """Where there are rules, the sentence on the main rate that `finding` is not about."""
    leading: str = ""
    """The measure that `finding` is about."""


@dataclass(frozen=True, repr=False)
class Comparisons(Result):
    comparisons: list[Comparison]
    trust: dict[str, str]
    notes: list[str]
    signatures: list[str]


@dataclass(frozen=True)
class MeasureAgreement:
    title: str
    binary: bool
    by_judge: dict[str, Estimate]
    """The rate or mean that each judge gives alone."""
    agreement: Estimate
    """The share of dialogues with the same tag from all, or with scores under 3 points apart."""
    alpha: Estimate
    """Krippendorff's: nominal for tags and rules, and interval for scores."""


@dataclass(frozen=True)
class JudgeAgreement:
    judges: list[str]
    measures: dict[str, MeasureAgreement]
    missing: dict[str, int]
    """For each judge, the complete dialogues on which it failed to give some verdict."""
    quorum: int | None = None
    """For a panel: how many of its judges a verdict needs."""
    split: int | None = None
    """For a panel: the dialogues on which its judges disagree about anything."""


@dataclass(frozen=True)
class Spend:
    role: str
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    """In US dollars, where the model's price is known."""
    calls: int = 0
    cached_tokens: int = 0
