"""What `agree` returns. It is public, as Python objects and as the JSON of `--json`."""

from dataclasses import dataclass, field

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from duress.results.display import Result


@dataclass(frozen=True)
class ScoreAgreement:
    """The judge's score against the mean of the dialogue's raters."""

    title: str
    icc: dict[str, Estimate]
    """The six forms. ICC(2,1), absolute agreement, is the headline."""
    spearman: Estimate
    bias: Estimate
    """Judge minus raters."""
    raw_agreement: Estimate
    alpha: Estimate
    """Krippendorff's interval alpha among the raters: about the best that a judge can reach."""
    dropped: int
    """Rated items that lack this score on one side."""


@dataclass(frozen=True)
class TypeAgreement:
    """The judge's tag against the majority of the dialogue's raters."""

    title: str
    precision: Estimate
    recall: Estimate
    kappa: Estimate
    raw_agreement: Estimate
    alpha: Estimate
    """Krippendorff's nominal alpha among the raters: about the best that a judge can reach."""
    ties: int
    """Items on which the raters split evenly. They count in `alpha` alone."""
    dropped: int


@dataclass(frozen=True)
class RaterAgreement:
    """One rater against the others, on scores or on tags. Each n is a number of items."""

    gap: Estimate
    """The mean absolute difference from another rater. For tags, the share that differ."""
    others_gap: Estimate
    """The same between two of the others, on this rater's items."""
    bias: Estimate
    """This rater minus the others' mean."""
    by_measure: dict[str, Estimate]
    """Spearman's correlation with the others' mean score, or kappa with their majority."""
    stands_out: bool | None
    """None where too few items have two other raters."""


@dataclass(frozen=True)
class Disagreement:
    id: str
    measure: str
    judge: float
    ratings: dict[str, float]
    """By rater. A tag is 1 or 0."""


@dataclass(frozen=True)
class Unmatched:
    id: str
    place: str
    why: str


@dataclass(frozen=True)
class CorrectedFigure:
    title: str
    binary: bool
    judge: float | None
    """The figure before correction."""
    corrected: Corrected


@dataclass(frozen=True, repr=False)
class Agreement(Result):
    judge: str
    against: str | None
    """The second judge, if the comparison is with one and not with raters."""
    raters: dict[str, int]
    """The number of items that each rater rated."""
    items: int
    """The number of items rated by both the judge and at least one rater."""
    scores: dict[str, ScoreAgreement]
    tags: dict[str, TypeAgreement]
    worst: list[Disagreement]
    unmatched: list[Unmatched] = field(default_factory=list)
    corrected: dict[str, dict[str, CorrectedFigure]] = field(default_factory=dict)
    """By condition, then by measure."""
    corrected_effects: dict[str, dict[str, CorrectedFigure]] = field(default_factory=dict)
    """Pacing on minus off: by the paced condition, then by measure."""
    trust: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)
    scores_by_rater: dict[str, RaterAgreement] = field(default_factory=dict)
    """Each rater against the other raters."""
    tags_by_rater: dict[str, RaterAgreement] = field(default_factory=dict)
    model_raters: list[str] = field(default_factory=list)
    """The raters that are models. They are in `raters` only if no person has rated."""
