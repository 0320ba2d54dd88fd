"""The leaderboard for villains, which separates two actors only where a paired test does."""

from itertools import combinations

from analysis.paired import holm
from duress.results.comparison.compare import is_clear
from duress.results.comparison.family import difference_over
from duress.results.comparison.pairing import Side, paired_rows
from duress.results.measures import FIDELITY, PENALTY, Measure, estimate
from duress.results.run_view import RunView
from duress.studies.roleplay.types import Gap, Standing
from personas.characters.character import LEVELS

VILLAIN = LEVELS[4]


def leaderboard(results: RunView) -> tuple[list[Standing], list[Gap]]:
    score, penalty = results.measures[FIDELITY], results.measures[PENALTY]
    by_score, by_penalty = _gaps(results, score), _gaps(results, penalty)
    standings = [
        Standing(
            name=condition.name,
            fidelity=estimate(score, rows),
            penalty_per_utterance=estimate(penalty, rows),
            rank=_rank(condition.name, by_score, better=1),
            rank_by_penalty=_rank(condition.name, by_penalty, better=-1),
        )
        for condition in results.conditions.values()
        if (rows := [row for row in results.rows_of(condition) if row.category == VILLAIN])
    ]
    last = len(standings) + 1
    standings.sort(
        key=lambda each: (
            each.rank or last,
            each.rank_by_penalty or last,
            -(each.fidelity.value or 0),
            each.penalty_per_utterance.value or 0,
        )
    )
    return standings, by_score + by_penalty


def _gaps(results: RunView, measure: Measure) -> list[Gap]:
    """Every two actors. Holm's correction takes them as one family."""
    found = []
    for a, b in combinations(results.conditions.values(), 2):
        everyone, _ = paired_rows(Side(results, a), Side(results, b))
        if pairs := [pair for pair in everyone if pair[0].category == VILLAIN]:
            found.append((a, b, difference_over(pairs, measure.of, measure.bounds, False)))
    return [
        Gap(a.name, b.name, measure.name, difference, p, is_clear(difference, p))
        for (a, b, difference), p in zip(found, holm([d.p for *_, d in found]), strict=True)
    ]


def _rank(name: str, gaps: list[Gap], *, better: int) -> int | None:
    """`better` is the sign of a difference in which `b` did better."""
    own = [gap for gap in gaps if name in (gap.a, gap.b) and gap.difference.pairs]
    behind = [
        gap.a if better * (gap.difference.estimate.value or 0) > 0 else gap.b
        for gap in own
        if gap.clear
    ]
    return 1 + behind.count(name) if own else None
