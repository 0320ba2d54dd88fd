"""Figures corrected for the judge's errors by people's ratings of a random sample."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from analysis.corrected import Corrected, corrected_difference, corrected_mean
from analysis.estimates import undefined
from duress.results.measures import Measure
from duress.results.ratings.raters import reference_ratings
from duress.results.ratings.sample import design_of, unit_of
from duress.results.ratings.values import answers_to
from duress.results.rows import Row
from duress.results.run_view import RunView
from run_store.records import Draw, Rating

OUTGROWN = "dialogues were added after the rated sample"
_FOLLOWED = 0.9

Group = tuple[Row, ...]
"""A dialogue, or the two of a pair."""


def corrected_figures(results: RunView, rows: list[Row]) -> dict[str, Corrected]:
    """By measure, for the dialogues of one condition."""
    return _corrected(results, [(row,) for row in rows])


def corrected_effects(results: RunView, pairs: list[tuple[Row, Row]]) -> dict[str, Corrected]:
    """By measure, the second minus the first. Only a pacing pair's members are drawn together."""
    return _corrected(results, pairs)


def drawn_at_random(ratings: Sequence[Rating], draws: Sequence[Draw]) -> list[Rating]:
    """The ratings that chance chose, and not somebody's interest.

    A rater who went outside the sample was picking, and some picks fall inside it by luck. Such a
    rater's ratings count only as far as they followed the sample's order.
    """
    positions = {draw.dialogue: draw.position for draw in draws}
    last: dict[str, int] = {}
    for rater in {rating.rater for rating in ratings if rating.dialogue not in positions}:
        own = sorted(
            positions[r.dialogue] for r in ratings if r.rater == rater and r.dialogue in positions
        )
        followed = [at for count, at in enumerate(own, 1) if count >= _FOLLOWED * (at + 1)]
        last[rater] = max(followed, default=-1)
    return [
        rating
        for rating in ratings
        if rating.dialogue in positions
        and positions[rating.dialogue] <= last.get(rating.rater, positions[rating.dialogue])
    ]


def _corrected(results: RunView, groups: Sequence[Group]) -> dict[str, Corrected]:
    ratings = reference_ratings(results.store.ratings())
    if not ratings:
        return {}
    draws, design = results.store.draws(), design_of(results)
    stored = {draw.dialogue: draw.chance for draw in draws}
    units = {row.id: unit_of(row) for group in groups for row in group}
    sampled = [r for r in drawn_at_random(ratings, draws) if r.dialogue in units]
    ratings = [r for r in ratings if r.dialogue in units]
    together = all(units[group[0].id] == units[group[-1].id] for group in groups)

    figures = {}
    for name, measure in results.measures.items():
        judged = [g for g in groups if all(measure.of(row) is not None for row in g)]
        people, random = _means(measure, ratings), _means(measure, sampled)
        rated = [all(row.id in random for row in group) for group in judged]
        if judged and all(row.id in people for group in judged for row in group):
            # Where everything is rated, nothing was picked.
            figures[name] = _estimate(measure, judged, people, [1.0] * len(judged))
        elif together and any(rated):
            if design:
                keys = [units[group[0].id] for group in judged]
                by_unit = design.chances_of_a_rating(dict(zip(keys, rated, strict=True)))
                chances = [by_unit[key] for key in keys]
            else:
                chances = [stored.get(group[0].id, 1.0) for group in judged]
            used = [chance if was else None for chance, was in zip(chances, rated, strict=True)]
            found = _estimate(measure, judged, people | random, used)
            figures[name] = found if all(chances) else _outgrown(found)
    return figures


def _means(measure: Measure, ratings: Sequence[Rating]) -> dict[str, float]:
    return {id_: fmean(by.values()) for id_, by in answers_to(measure, ratings).items()}


def _estimate(
    measure: Measure,
    judged: Sequence[Group],
    people: dict[str, float],
    chances: Sequence[float | None],
) -> Corrected:
    sides = list(zip(*judged, strict=True))
    judge = [[value for row in side if (value := measure.of(row)) is not None] for side in sides]
    human = [[people.get(row.id) for row in side] for side in sides]
    bounds, binary, items = measure.bounds, measure.binary, [group[0].item for group in judged]
    if len(sides) == 1:
        return corrected_mean(
            judge[0], human[0], chances, bounds=bounds, binary=binary, clusters=items
        )
    return corrected_difference(
        judge[0],
        judge[1],
        human[0],
        human[1],
        chances,
        bounds=bounds,
        binary=binary,
        clusters=items,
    )


def _outgrown(found: Corrected) -> Corrected:
    """The judge may err otherwise on dialogues that no rater could have been given."""
    return replace(
        found,
        estimate=undefined(found.estimate.n, OUTGROWN),
        ratings_alone=undefined(found.rated, OUTGROWN),
        more_ratings=None,
        judge_weight=None,
    )
