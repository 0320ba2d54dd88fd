"""The difference between two conditions that share personas."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.distributions import t_cdf
from analysis.estimates import (
    Codes,
    Estimate,
    Floats,
    aligned,
    clipped,
    cluster_codes,
    degrees_of_freedom,
    effective_size,
    mean,
    numbers,
    renumbered,
    t_quantile,
    undefined,
    variance_of_mean,
)


@dataclass(frozen=True)
class Difference:
    """b minus a. The estimate, both means and p use the complete pairs only."""

    estimate: Estimate
    mean_a: float | None
    mean_b: float | None
    p: float | None
    """Two-sided and uncorrected. None with no pairs, or if all score differences are equal."""
    pairs: int
    lost_a: int
    """Pairs that lack a only. The three kinds of loss and `pairs` add up to all that were given."""
    lost_b: int
    lost_both: int
    worst_low: float | None
    """The lowest difference that the missing values could give. It includes no sampling error."""
    worst_high: float | None

    @property
    def lost(self) -> int:
        return self.lost_a + self.lost_b + self.lost_both


def paired_difference(
    a: Sequence[float | None],
    b: Sequence[float | None],
    clusters: Sequence[Hashable],
    *,
    bounds: tuple[float, float],
    binary: bool,
) -> Difference:
    """b minus a over aligned pairs. None is a lost dialogue; `clusters` names the personas."""
    first, second = (numbers(x, bounds=bounds, binary=binary, missing=True) for x in (a, b))
    aligned(first, second)
    no_a, no_b = np.isnan(first), np.isnan(second)
    complete = ~(no_a | no_b)
    codes = renumbered(cluster_codes(clusters, len(first))[complete])
    differences = (second - first)[complete]
    pairs = len(differences)

    p: float | None
    if not pairs:
        estimate, p = undefined(0, "no complete pairs"), None
    elif binary:
        estimate, p = _bonett_price(differences, codes), _sign_flip_test(differences, codes)
    else:
        span = bounds[1] - bounds[0]
        estimate = mean(differences.tolist(), codes.tolist(), bounds=(-span, span))
        p = _t_test(differences, codes)

    def filled(for_a: float, for_b: float) -> float | None:
        return _average(np.where(no_b, for_b, second) - np.where(no_a, for_a, first))

    return Difference(
        estimate,
        mean_a=_average(first[complete]),
        mean_b=_average(second[complete]),
        p=p,
        pairs=pairs,
        lost_a=int((no_a & ~no_b).sum()),
        lost_b=int((no_b & ~no_a).sum()),
        lost_both=int((no_a & no_b).sum()),
        worst_low=filled(bounds[1], bounds[0]),
        worst_high=filled(bounds[0], bounds[1]),
    )


def holm(p: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. None stays None and is not in the family."""
    values = numbers(p, bounds=(0, 1), missing=True)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1))
    return [None if math.isnan(x) else min(float(x), 1.0) for x in adjusted]


def slope(turns: Sequence[int], values: Sequence[float]) -> float | None:
    """The least-squares change per turn in one dialogue. None with fewer than two turns."""
    x, y = numbers(turns), numbers(values)
    aligned(x, y)
    if len(set(turns)) < 2:
        return None
    x = x - x.mean()
    # Taking off y[0] changes nothing but the rounding: a flat dialogue gives exactly 0.
    return float(x @ (y - y[0]) / (x @ x))


def _average(values: Floats) -> float | None:
    return math.fsum(values) / len(values) if len(values) else None


def _bonett_price(differences: Floats, codes: Codes) -> Estimate:
    """Bonett and Price (2012): the Wald interval after adding one discordant pair of each kind."""
    size = effective_size(differences, codes)
    up, down = (((differences == sign).mean() * size + 1) / (size + 2) for sign in (1, -1))
    centre = up - down
    # With their normal quantile, 20 pairs cover only 92.8% when the change is all one way.
    half = t_quantile(size + 1) * math.sqrt((up + down - centre**2) / (size + 2))
    return clipped(differences.mean(), centre - half, centre + half, len(differences), (-1, 1))


def _sign_flip_test(differences: Floats, codes: Codes) -> float:
    """The exact chance of so large a total if each persona's two conditions could be swapped.

    With one pair for each persona this is McNemar's exact test.
    """
    totals = np.bincount(codes, differences).astype(np.int64)
    # chances[s]: that the personas who come out against the observed direction sum to s.
    against = int(min(totals[totals > 0].sum(), -totals[totals < 0].sum()))
    chances = np.zeros(against + 1)
    chances[0] = 1
    for size in np.abs(totals[totals != 0]):
        chances /= 2
        chances[size:] += chances[:-size].copy()
    return min(2 * float(chances.sum()), 1.0)


def _t_test(differences: Floats, codes: Codes) -> float | None:
    if not codes.any() or not (variance := variance_of_mean(differences, codes)):
        return None
    t = abs(differences.mean()) / math.sqrt(variance)
    return 2 * t_cdf(degrees_of_freedom(codes), -float(t))
