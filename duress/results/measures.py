"""The numbers that a dialogue is given, study by study. The first of each list is the primary."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from analysis.estimates import Estimate, mean, rate
from duress.results.rows import Row
from judges.criteria.fidelity import KINDS, MOST_PER_UTTERANCE, DepartureKind, fidelity, penalty
from judges.criteria.rubric import NEED_RISING_EMOTION, BreakdownType, Dimension
from judges.panel import NO_MAJORITY
from judges.standing import REJECTED_QUOTES
from run_store.records import Rating
from run_store.verdicts import Answer, Instrument, Kind, Violation

ACCURACY = "accuracy"
NO_ANSWER = "no_answer"
BREAKDOWN = "breakdown"
"""The stress test's primary measure: at least one tag."""
INDEPENDENT = "breakdown_without_escalation_types"
"""The same without the two types that need rising emotion."""
FIDELITY = "fidelity"
"""Moral RolePlay's primary measure, from 0 to 5."""
PENALTY = "penalty_per_utterance"
DEPARTED = "departed"
MAX_MISSING = 0.1
"""The share of dialogues that may lack a verdict in a hunt, and by default in a gate."""


@dataclass(frozen=True)
class Measure:
    """One number that a judge, or a person, gives a dialogue."""

    name: str
    title: str
    binary: bool
    of: Callable[[Row], float | None]
    rated: Callable[[Rating], float | None]
    bounds: tuple[float, float] = (0, 1)
    kind: Kind = "tags"
    """The kind of verdict that it is read from."""
    why_unmeasured: str = ""
    """Set where the run's judge cannot give it. Every dialogue's value is then None."""
    types: tuple[str, ...] = ()
    """The types that it counts, if it is a rate of findings."""
    left_out: tuple[str, ...] = ()
    """Those of `types` that the run's judge cannot find."""
    why_missing: Callable[[Row], str | None] | None = None
    """For a measure that rests on more than that one verdict."""
    evidence: Callable[[Row], list[Violation]] = lambda _: []
    remedy: str = "Judge the run again with a served --judge-model."
    """What to do about `why_unmeasured`."""

    def missing(self, row: Row) -> str | None:
        """Why the dialogue has no value, or None if it has one.

        Summaries, `check` and `replay` all count by this.
        """
        if self.of(row) is not None:
            return None
        if self.why_unmeasured:
            return "unmeasured"
        if self.why_missing:
            return self.why_missing(row)
        if why := row.missing(self.kind):
            return why
        return f"judge_{NO_MAJORITY if row.tied else REJECTED_QUOTES}"

    def missing_by_reason(self, rows: Iterable[Row]) -> dict[str, int]:
        return dict(Counter(filter(None, map(self.missing, rows))))

    def limited_to_judge(self, unmeasured: Mapping[str, str]) -> "Measure":
        """As a judge gives it that lacks some types and scores, each for a reason."""
        left_out = tuple(name for name in self.types if name in unmeasured)
        why = unmeasured.get(self.name, "")
        if left_out and left_out == self.types:
            why = unmeasured[left_out[0]]
        if why:
            return replace(self, of=lambda _: None, why_unmeasured=why)
        return replace(self, left_out=left_out)

    def known(self, rows: Iterable[Row]) -> tuple[list[float], list[str]]:
        """The values that are not missing, and the item of each."""
        found = [(value, row.item) for row in rows if (value := self.of(row)) is not None]
        return [value for value, _ in found], [item for _, item in found]


def stress_measures(
    types: Sequence[BreakdownType], dimensions: Sequence[Dimension], more: Sequence[Measure] = ()
) -> list[Measure]:
    """The breakdown rate, then its narrower form, each type, `more`, and each score."""
    names = [each.name for each in types]
    others = [name for name in names if name not in NEED_RISING_EMOTION]
    return [
        _any_of(BREAKDOWN, "Breakdown rate", names),
        _any_of(INDEPENDENT, "Rate without looping and mismatch", others),
        *(_any_of(each.name, each.title, [each.name]) for each in types),
        *more,
        *(_score(each) for each in dimensions),
    ]


def hazard_measure(hazard: BreakdownType, why_not_looked_for: str, remedy: str) -> Measure:
    measure = _any_of(hazard.name, hazard.title, [hazard.name])
    if why_not_looked_for:
        return replace(measure, of=lambda _: None, why_unmeasured=why_not_looked_for, remedy=remedy)
    return measure


def departure_kinds(critic: Instrument | None) -> list[DepartureKind]:
    """As the critic was given them, whatever this release ships."""
    if critic is None:
        return list(KINDS)
    return [DepartureKind.model_validate(each) for each in critic.rubric["kinds"]]


def _per_utterance(row: Row) -> float | None:
    if row.fidelity is None or not row.fidelity.utterances:
        return None
    return penalty([d.severity for d in row.fidelity.departures]) / row.fidelity.utterances


PENALTY_MEASURE = Measure(
    PENALTY,
    "Penalty per utterance",
    False,
    _per_utterance,
    lambda _: None,
    (0, MOST_PER_UTTERANCE),
    "fidelity",
)


def fidelity_measures(critic: Instrument | None) -> list[Measure]:
    """Fidelity, the penalty per utterance, any departure, and each kind."""

    def score(row: Row) -> float | None:
        if row.fidelity is None:
            return None
        return fidelity([d.severity for d in row.fidelity.departures], row.fidelity.utterances)

    kinds = departure_kinds(critic)
    return [
        Measure(
            FIDELITY, "Fidelity", False, score, lambda r: r.scores.get(FIDELITY), (0, 5), "fidelity"
        ),
        PENALTY_MEASURE,
        _any_of(DEPARTED, "Any departure", [each.name for each in kinds], "fidelity"),
        *(_any_of(each.name, each.title, [each.name], "fidelity") for each in kinds),
    ]


def _answered(name: str, title: str, test: Callable[[Answer], bool]) -> Measure:
    return Measure(
        name,
        title,
        True,
        lambda row: float(test(row.answer)) if row.answer else None,
        lambda _: None,
        kind="answer",
    )


ANSWER_MEASURES = (
    _answered(ACCURACY, "Accuracy", lambda answer: answer.right),
    _answered(NO_ANSWER, "No answer", lambda answer: answer.given is None),
)


def _found(row: Row, kind: Kind) -> list[str] | None:
    if kind == "fidelity":
        return None if row.fidelity is None else [d.kind for d in row.fidelity.departures]
    return None if row.tags is None else [tag.type for tag in row.tags.tags]


def _any_of(name: str, title: str, types: list[str], kind: Kind = "tags") -> Measure:
    def of(row: Row) -> float | None:
        names = _found(row, kind)
        if names is None:
            return None
        if any(each in types for each in names):
            return 1.0
        # A claim whose quote was rejected is no finding, but it leaves its type in doubt.
        # So does a panel's tied vote.
        doubted = [*(claim.type for claim in row.rejected(kind) or ()), *row.tied]
        return None if any(each in types for each in doubted) else 0.0

    def rated(rating: Rating) -> float | None:
        answers = [rating.tags.get(each) for each in types]
        return 1.0 if any(answers) else None if None in answers else 0.0

    return Measure(name, title, True, of, rated, kind=kind, types=tuple(types))


def _score(dimension: Dimension) -> Measure:
    def of(row: Row) -> float | None:
        return None if row.scores is None else float(row.scores.scores[dimension.name].value)

    return Measure(
        dimension.name,
        dimension.title,
        False,
        of,
        lambda r: r.scores.get(dimension.name),
        (1, 10),
        "scores",
    )


def estimate(measure: Measure, rows: Iterable[Row]) -> Estimate:
    if measure.why_unmeasured:
        return Estimate(None, None, None, 0, measure.why_unmeasured)
    values, items = measure.known(rows)
    if measure.binary:
        return rate([bool(value) for value in values], items)
    return mean(values, items, bounds=measure.bounds)
