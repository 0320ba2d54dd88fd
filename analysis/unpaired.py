"""The difference between two groups that share no unit, such as the characters of two levels."""

import math
from collections.abc import Hashable, Sequence

from analysis.estimates import (
    Estimate,
    clipped,
    cluster_codes,
    degrees_of_freedom,
    mean,
    numbers,
    t_quantile,
    undefined,
    variance_of_mean,
)

Group = tuple[Sequence[float], Sequence[Hashable]]
"""Values, and the cluster of each."""


def unpaired_difference(a: Group, b: Group, *, bounds: tuple[float, float]) -> Estimate:
    """The mean of b minus that of a, with Welch's interval on cluster-robust variances."""
    first, second = (mean(*group, bounds=bounds) for group in (a, b))
    n, span = first.n + second.n, bounds[1] - bounds[0]
    if first.value is None or second.value is None:
        return undefined(n, "one side has no values")
    value = second.value - first.value
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Estimate(value, None, None, n, "one side has only one independent value")
    spreads = [_spread(group) for group in (a, b)]
    if all(variance for variance, _ in spreads):
        total = sum(variance for variance, _ in spreads)
        degrees = total**2 / sum(variance**2 / own for variance, own in spreads)
        down = up = t_quantile(degrees) * math.sqrt(total)
    else:
        # Welch would take a side that never varied, as at a clamp, to be known exactly. Join the
        # two sides' own intervals instead (Zou and Donner 2008).
        down = math.hypot(second.value - second.low, first.high - first.value)
        up = math.hypot(second.high - second.value, first.value - first.low)
    return clipped(value, value - down, value + up, n, (-span, span))


def _spread(group: Group) -> tuple[float, float]:
    """The variance of the group's mean, and its degrees of freedom."""
    values, clusters = group
    codes = cluster_codes(clusters, len(values))
    return variance_of_mean(numbers(values), codes), degrees_of_freedom(codes)
