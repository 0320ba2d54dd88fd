"""Agreement between one judge's values and any number of raters', from a run or from sheets."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from analysis.agreement import Level, alpha, bias, icc, raw_agreement, spearman, tag_agreement
from analysis.estimates import Estimate
from duress.ratings.agreement.by_rater import compare_raters, uniform_raters
from duress.ratings.agreement.question import Question
from duress.ratings.agreement.types import Agreement, Disagreement, ScoreAgreement, TypeAgreement
from duress.results.ratings.raters import is_model
from duress.results.ratings.values import Answers

WORST_OF_A_KIND = 5


def measure_agreement(
    judge: str,
    questions: Sequence[Question],
    reference: Collection[str],
    *,
    against: str | None = None,
) -> Agreement:
    """The judge is set against the `reference` raters. Any other rater is only set against them."""
    counted = [question.answered_by(reference) for question in questions]
    asked = [question for question in counted if question.answers]
    everyone = {rater for q in questions for by in q.answers.values() for rater in by}
    scores_by_rater, tags_by_rater = compare_raters(questions, reference)
    rated = {(id_, rater) for q in asked for id_, by in q.answers.items() for rater in by}
    items = len({id_ for id_, _ in rated})
    return Agreement(
        judge=judge,
        against=against,
        raters=dict(sorted(Counter(rater for _, rater in rated).items())),
        items=len({id_ for question in asked for id_ in question.points()}),
        scores={q.name: _score(q, items) for q in asked if not q.binary},
        tags={q.name: _tag(q, items) for q in asked if q.binary},
        worst=[
            each
            for binary in (False, True)
            for each in _worst([q for q in asked if q.binary == binary])
        ],
        scores_by_rater=scores_by_rater,
        tags_by_rater=tags_by_rater,
        model_raters=[] if against else sorted(filter(is_model, everyone)),
        notes=[] if against else list(uniform_raters(questions)),
    )


def _score(question: Question, items: int) -> ScoreAgreement:
    points = list(question.points().values())
    judge, raters = [x for x, _ in points], [y for _, y in points]
    return ScoreAgreement(
        title=question.title,
        icc=icc(points),
        spearman=spearman(judge, raters),
        bias=bias(judge, raters),
        raw_agreement=raw_agreement(judge, raters),
        alpha=_among_raters(question.answers, "interval"),
        dropped=items - len(points),
    )


def _tag(question: Question, items: int) -> TypeAgreement:
    points = question.points().values()
    judge = [bool(said) for said, share in points if share != 0.5]
    raters = [share > 0.5 for _, share in points if share != 0.5]
    found = tag_agreement(judge, raters)
    return TypeAgreement(
        title=question.title,
        precision=found.precision,
        recall=found.recall,
        kappa=found.kappa,
        raw_agreement=raw_agreement(judge, raters),
        alpha=_among_raters(question.answers, "nominal"),
        ties=len(points) - len(judge),
        dropped=items - len(points),
    )


def _among_raters(answers: Answers, level: Level) -> Estimate:
    """Krippendorff's alpha among the raters."""
    # Alpha does not ask who gave a rating, so a crowd needs no column for each of its members.
    # Sorting keeps the resampled interval the same whatever the order of a sheet's rows.
    rows = [sorted(by_rater.values()) for _, by_rater in sorted(answers.items())]
    width = max(map(len, rows))
    return alpha([[*row, *[None] * (width - len(row))] for row in rows], level)


def _worst(questions: Sequence[Question]) -> Iterator[Disagreement]:
    """The largest disagreements, as a share of the range in use, with each item at most once."""
    gaps = []
    # On a tie a single type says more than "any breakdown", which comes first.
    for order, question in enumerate(reversed(questions)):
        points = question.points()
        values = [value for point in points.values() for value in point]
        span = 1 if question.binary else max(values, default=0) - min(values, default=0)
        gaps += [
            (-abs(judge - raters) / span, -len(question.answers[id_]), id_, order, question)
            for id_, (judge, raters) in points.items()
            if abs(judge - raters) > (0.5 if question.binary else 0)
        ]
    listed: set[str] = set()
    for _, _, id_, _, question in sorted(gaps):
        if id_ not in listed and len(listed) < WORST_OF_A_KIND:
            listed.add(id_)
            ratings = dict(sorted(question.answers[id_].items()))
            yield Disagreement(id_, question.name, question.judge[id_], ratings)
