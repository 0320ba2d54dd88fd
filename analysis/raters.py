"""Each rater against the others, to find one who differs from them more than they do mutually.

The item is the unit: its questions are averaged first, as their answers are not independent.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from analysis.distributions import t_cdf

FEWEST_ITEMS = 10
GAP_RATIO = 1.5
"""How many times the others' gap a rater's must be. On many items any difference is significant."""
FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Gap:
    """One rater's answer to an item, beside the other raters' answers to it."""

    to_others: float
    """The mean absolute difference from each of the others."""
    among_others: float | None
    """The same between each two of the others. None if there is only one."""
    bias: float
    """The answer minus the others' mean."""


def gaps(answers: Mapping[str, float], reference: Collection[str]) -> Iterator[tuple[str, Gap]]:
    """For one question on one item, each rater's gap. "The others" are the rest of `reference`."""
    theirs = np.array([value for rater, value in answers.items() if rater in reference])
    all_pairs = float(np.abs(np.subtract.outer(theirs, theirs)).sum()) / 2
    for rater, value in answers.items():
        others = len(theirs) - (rater in reference)
        if not others:
            continue
        differences = value - theirs
        own_pairs = float(np.abs(differences).sum())
        other_pairs = max(all_pairs - own_pairs, 0.0) if rater in reference else all_pairs
        among = other_pairs / math.comb(others, 2) if others > 1 else None
        yield rater, Gap(own_pairs / others, among, float(differences.sum()) / others)


def mean_gap(of_questions: Sequence[Gap]) -> Gap:
    """An item's gap. Questions that two others answered go first, so that like meets like."""
    used = [gap for gap in of_questions if gap.among_others is not None] or of_questions
    among = [gap.among_others for gap in used if gap.among_others is not None]
    return Gap(
        fmean(gap.to_others for gap in used),
        fmean(among) if among else None,
        fmean(gap.bias for gap in used),
    )


def excess_p(items: Iterable[Gap]) -> float | None:
    """One-sided paired t test that the rater is further from the others than they are apart.

    None if fewer than `FEWEST_ITEMS` items have two other raters.
    """
    excess = [gap.to_others - gap.among_others for gap in items if gap.among_others is not None]
    if len(excess) < FEWEST_ITEMS:
        return None
    mean, error = fmean(excess), stdev(excess) / math.sqrt(len(excess))
    if error < 1e-12:
        return 0.0 if mean > 1e-9 else 1.0
    return t_cdf(len(excess) - 1, -mean / error)


def stands_out(items: Sequence[Gap], tests: int) -> bool | None:
    """Whether the rater's gap is both large and beyond chance, among `tests` such tests."""
    p = excess_p(items)
    if p is None:
        return None
    own = sum(gap.to_others for gap in items if gap.among_others is not None)
    theirs = sum(gap.among_others or 0.0 for gap in items)
    return p < FALSE_ALARMS / tests and own >= GAP_RATIO * theirs
