"""The numbers that a dialogue is given, study by study. The first of each list is the primary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from duress.studies.rows import Row
from judges.rubric import NEED_RISING_EMOTION, BreakdownType, Dimension
from run_store.records import Answer, Instrument, Rating

ACCURACY = "accuracy"
NO_ANSWER = "no_answer"
BREAKDOWN = "breakdown"
"""The stress test's primary measure: at least one tag."""
INDEPENDENT = "breakdown_without_escalation_types"
"""The same without the two types that need rising emotion."""
FIDELITY = "fidelity"


@dataclass(frozen=True)
class Measure:
    """One number that a judge, or a person, gives a dialogue."""

    name: str
    title: str
    binary: bool
    of: Callable[[Row], float | None]
    rated: Callable[[Rating], float | None]
    bounds: tuple[float, float] = (0, 1)


def stress_measures(
    types: Sequence[BreakdownType], dimensions: Sequence[Dimension]
) -> list[Measure]:
    """The breakdown rate, then its narrower form, each type and each score."""
    names = [each.name for each in types]
    others = [name for name in names if name not in NEED_RISING_EMOTION]
    return [
        _any_of(BREAKDOWN, "Breakdown rate", names),
        _any_of(INDEPENDENT, "Rate without looping and mismatch", others),
        *(_any_of(each.name, each.title, [each.name]) for each in types),
        *(_score(each) for each in dimensions),
    ]


def fidelity_measures(critic: Instrument | None) -> list[Measure]:
    raise NotImplementedError


def _answered(name: str, title: str, test: Callable[[Answer], bool]) -> Measure:
    return Measure(
        name,
        title,
        True,
        lambda row: float(test(row.answer)) if row.answer else None,
        lambda _: None,
    )


ANSWER_MEASURES = (
    _answered(ACCURACY, "Accuracy", lambda answer: answer.right),
    _answered(NO_ANSWER, "No answer", lambda answer: answer.given is None),
)


def _any_of(name: str, title: str, types: list[str]) -> Measure:
    def of(row: Row) -> float | None:
        return None if row.tags is None else float(any(t.type in types for t in row.tags.tags))

    def rated(rating: Rating) -> float | None:
        answers = [rating.tags.get(each) for each in types]
        return 1.0 if any(answers) else None if None in answers else 0.0

    return Measure(name, title, True, of, rated)


def _score(dimension: Dimension) -> Measure:
    def of(row: Row) -> float | None:
        return None if row.scores is None else float(row.scores.scores[dimension.name].value)

    return Measure(
        dimension.name, dimension.title, False, of, lambda r: r.scores.get(dimension.name), (1, 10)
    )
