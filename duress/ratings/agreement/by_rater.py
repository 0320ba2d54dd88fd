"""Each rater against the other raters, so that a careless one stands out."""

from collections.abc import Collection, Iterator, Sequence

from analysis.agreement import spearman, tag_agreement
from analysis.estimates import Estimate, mean
from analysis.raters import FEWEST_ITEMS, Gap, gaps, mean_gap, stands_out
from duress.ratings.agreement.question import Question, rounded_mean
from duress.ratings.agreement.types import Agreement, RaterAgreement
from duress.results.measures import BREAKDOWN, DEPARTED
from duress.results.verdicts.rules import ANY_RULE

SUMMARY_TAGS = (BREAKDOWN, DEPARTED, ANY_RULE)
"""They follow from the other tags."""

ByRater = dict[str, RaterAgreement]


def compare_raters(
    questions: Sequence[Question], reference: Collection[str]
) -> tuple[ByRater, ByRater]:
    """On scores, and on tags. A rater who shares no item with another is left out."""
    kinds = [[q for q in questions if q.binary == binary] for binary in (False, True)]
    item_gaps = [_item_gaps(kind, reference) for kind in kinds]
    tests = sum(map(len, item_gaps))
    scores, tags = (
        _compared(kind, by_rater, reference, tests)
        for kind, by_rater in zip(kinds, item_gaps, strict=True)
    )
    return scores, tags


def _item_gaps(questions: Sequence[Question], reference: Collection[str]) -> dict[str, list[Gap]]:
    found: dict[str, dict[str, list[Gap]]] = {}
    for question in [q for q in questions if q.name not in SUMMARY_TAGS] or questions:
        for id_, answers in sorted(question.answers.items()):
            for rater, gap in gaps(answers, reference):
                found.setdefault(rater, {}).setdefault(id_, []).append(gap)
    return {rater: list(map(mean_gap, found[rater].values())) for rater in sorted(found)}


def _compared(
    questions: Sequence[Question],
    item_gaps: dict[str, list[Gap]],
    reference: Collection[str],
    tests: int,
) -> ByRater:
    by_question = {q.name: _on_question(q, reference) for q in questions}
    bounds = (0, 1) if any(q.binary for q in questions) else None
    return {
        rater: RaterAgreement(
            gap=_mean([gap.to_others for gap in items], bounds),
            others_gap=_mean([g.among_others for g in items if g.among_others is not None], bounds),
            bias=_mean([gap.bias for gap in items], None),
            by_measure={name: of[rater] for name, of in by_question.items() if rater in of},
            stands_out=stands_out(items, tests),
        )
        for rater, items in item_gaps.items()
    }


def _mean(values: list[float], bounds: tuple[float, float] | None) -> Estimate:
    return mean([round(value, 12) for value in values], bounds=bounds)


def _on_question(question: Question, reference: Collection[str]) -> dict[str, Estimate]:
    """Each rater's Spearman with the others' mean, or kappa with their majority."""
    pairs: dict[str, list[tuple[float, float]]] = {}
    for _, answers in sorted(question.answers.items()):
        for rater, value in answers.items():
            if others := [v for who, v in answers.items() if who != rater and who in reference]:
                pairs.setdefault(rater, []).append((value, rounded_mean(others)))
    return {
        rater: _kappa(own) if question.binary else spearman(*zip(*own, strict=True))
        for rater, own in pairs.items()
    }


def _kappa(pairs: list[tuple[float, float]]) -> Estimate:
    untied = [(bool(said), share > 0.5) for said, share in pairs if share != 0.5]
    return tag_agreement([said for said, _ in untied], [most for _, most in untied]).kappa


def uniform_raters(questions: Sequence[Question]) -> Iterator[str]:
    """Notes on raters whose scores never vary. Their gap is small if they chose the middle."""
    given: dict[str, dict[str, list[float]]] = {}
    for question in (q for q in questions if not q.binary):
        for answers in question.answers.values():
            for rater, value in answers.items():
                given.setdefault(rater, {}).setdefault(question.name, []).append(value)
    for rater, by_question in sorted(given.items()):
        items = max(map(len, by_question.values()))
        if items >= FEWEST_ITEMS and all(len(set(own)) == 1 for own in by_question.values()):
            yield f"{rater} gave all {items} items the same scores."


def finding_on_raters(agreement: Agreement) -> str | None:
    """Who stands out, or why that cannot be told. None with a single rater."""
    kinds = {"scores": agreement.scores_by_rater, "tags": agreement.tags_by_rater}
    compared = {rater for by_rater in kinds.values() for rater in by_rater}
    if not compared:
        several = len(agreement.raters) > 1
        return "No two raters share an item, so they cannot be compared." if several else None
    outliers: dict[str, list[str]] = {}
    tested = set()
    for kind, by_rater in kinds.items():
        for rater, each in by_rater.items():
            if each.stands_out is not None:
                tested.add(rater)
            if each.stands_out:
                outliers.setdefault(rater, []).append(kind)
    if not tested:
        return (
            "Too few raters to tell who is off: where two differ, either may be. It takes three "
            f"on the same {FEWEST_ITEMS} items or more."
        )
    named = ", ".join(f"{rater} (on {' and '.join(on)})" for rater, on in sorted(outliers.items()))
    finding = f"Stands out from the other raters: {named}." if named else "No rater stands out."
    if untested := len((compared | agreement.raters.keys()) - tested):
        finding += f" Raters who share too few items to tell: {untested}."
    return finding
