"""One-sided tests of a paired difference, and how many personas a test needs.

Sample sizes are for 80% power.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from analysis.distributions import normal_quantile
from analysis.estimates import (
    TAIL,
    Z,
    cluster_codes,
    effective_size,
    numbers,
    variance_of_mean,
)
from analysis.paired import Difference

POWER = 0.8
_Z_POWER = normal_quantile(POWER)


def one_sided(difference: Difference, sign: int, personas: int) -> float | None:
    """The p-value for a change in the direction of `sign`. None without pairs."""
    if (change := difference.estimate.value) is None:
        return None
    if change * sign <= 0:
        return 1.0
    # If every persona changed by the same amount there is no t test, so use the sign test.
    return 0.5**personas if difference.p is None else difference.p / 2


def personas_to_clear(
    values: Sequence[float],
    clusters: Sequence[Hashable],
    limit: float,
    *,
    bounds: tuple[float, float],
    binary: bool,
) -> int | None:
    """How many personas it takes for the 95% interval to exclude `limit`.

    It assumes that the mean of `values` is the true one. None if no number would be enough, or if
    there is only one score and so no estimate of the variance.
    """
    data, codes = numbers(values), cluster_codes(clusters, len(values))
    personas, value = len(set(clusters)), float(data.mean())
    if math.isclose(value, limit) or not (binary or codes.any()):
        return None
    gap = abs(value - limit)
    if binary:
        # Wilson's interval inverts the score test, so this is that test's size.
        spread = Z * math.sqrt(limit * (1 - limit)) + _Z_POWER * math.sqrt(value * (1 - value))
        return math.ceil((spread / gap) ** 2 * personas / effective_size(data, codes))
    if variance := variance_of_mean(data, codes) * personas:
        return _for_t_test(variance, gap, TAIL)
    # The inverse of the interval that `mean` gives to values that are all alike.
    end_of_scale = bounds[1] if limit > value else bounds[0]
    room = abs(end_of_scale - value)
    return math.ceil(math.log(TAIL) / math.log1p(-gap / room)) if gap < room else 2


def personas_to_find(
    change: float,
    differences: Sequence[float],
    clusters: Sequence[Hashable],
    *,
    alpha: float,
    binary: bool,
) -> int | None:
    """How many personas a one-sided test at `alpha` needs to detect `change`.

    The noise is estimated from `differences`. None if there is only one persona's score.
    """
    data, codes = numbers(differences), cluster_codes(clusters, len(differences))
    personas, fewest = len(set(clusters)), math.ceil(-math.log2(alpha))
    if not binary:
        if not codes.any():
            return None
        return max(_for_t_test(variance_of_mean(data, codes) * personas, change, alpha), fewest)
    # As many pairs as now get better by chance, and `change` more than that get worse.
    discordant = min(float(np.abs(data).mean()) + change, 1.0)
    spread = -normal_quantile(alpha) * math.sqrt(discordant)
    spread += _Z_POWER * math.sqrt(discordant - change**2)
    # McNemar's test, with a continuity correction of one pair since ours is the exact test.
    pairs = ((spread + math.sqrt(spread**2 + 4 * change)) / (2 * change)) ** 2
    return max(math.ceil(pairs * personas / effective_size(data, codes)), fewest)


def _for_t_test(variance: float, gap: float, alpha: float) -> int:
    """The normal formula, and z²/2 more for having to estimate the variance."""
    z = -normal_quantile(alpha)
    return math.ceil(variance * ((z + _Z_POWER) / gap) ** 2 + z**2 / 2)
