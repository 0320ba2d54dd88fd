"""How well a judge agrees with people, or with another judge."""

from dataclasses import replace

from duress.studies.agreement_figures import Agreement
from duress.studies.agreement_measures import Question, measure_agreement
from duress.studies.answers import answers_to
from duress.studies.provenance import signature
from duress.studies.results import INDEPENDENT, Results
from duress.studies.trust import trust_in


def agreement_of(results: Results) -> Agreement | None:
    """The run's judge against its stored ratings. None without ratings."""
    questions = _questions(results)
    if not questions:
        return None
    return replace(
        measure_agreement(results.judge or "", questions),
        trust=trust_in(results),
        signatures=[signature(results)],
    )


def rated_pairs(results: Results) -> dict[str, list[tuple[float, float]]]:
    """For each dimension, (judge, mean of people) for the dialogues that have both."""
    points = {q.name: list(q.points().values()) for q in _questions(results) if not q.binary}
    return {name: found for name, found in points.items() if found}


def _questions(results: Results) -> list[Question]:
    ratings = results.store.ratings()
    return [
        Question(name, measure.title, measure.binary, _verdicts(results, name), answers)
        for name, measure in results.measures.items()
        if name != INDEPENDENT and (answers := answers_to(measure, ratings))
    ]


def _verdicts(results: Results, name: str) -> dict[str, float]:
    of = results.measures[name].of
    return {row.id: value for row in results.rows if (value := of(row)) is not None}
