"""One-sided tests of a paired difference, and how many personas a test needs.

Sample sizes are for 80% power, unless another is given.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from analysis.distributions import beta_cdf, normal_quantile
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
WORTH_FINDING = 0.12
"""As a share of the scale: the rise in the breakdown rate that the paper found for pacing."""
MOST_PAIRS = 1_000_000
_Z_POWER = normal_quantile(POWER)
_MOST_TERMS = 400
_STEPS = 1000
"""The smallest change is found to a tenth of a point."""


@dataclass(frozen=True)
class RateTest:
    """The two-sided test at 5% of a change from `rate`, with one pair for each persona."""

    rate: float
    correlation: float = 0.0
    """Between a persona's two outcomes (the phi coefficient)."""
    comparisons: int = 1
    """In Holm's family. The others are taken to have no effect, which is the hardest case."""

    def power(self, personas: int, change: float) -> float:
        return _exact_power(personas, *self._discordant(change), TAIL / self.comparisons)

    def personas_for(self, change: float, power: float = POWER) -> int | None:
        return _pairs_for(*self._discordant(change), TAIL / self.comparisons, power)

    def smallest_change(self, personas: int, sign: int, power: float = POWER) -> float | None:
        """The smallest rise, or with a negative `sign` fall. None if even the largest is unseen."""
        room = math.floor(round(_STEPS * (1 - self.rate if sign > 0 else self.rate), 6))
        changes = [sign * step / _STEPS for step in range(1, room + 1)]
        at = bisect_left(changes, True, key=lambda change: self.power(personas, change) >= power)
        return changes[at] if at < len(changes) else None

    def possible_correlation(self, change: float) -> float:
        """Unequal rates cannot go together fully. Where `correlation` is too high, the highest."""
        low, high = self._rates(change)
        return min(self.correlation, math.sqrt(low * (1 - high) / (high * (1 - low))))

    def _rates(self, change: float) -> list[float]:
        return sorted([self.rate, min(max(self.rate + change, 0.0), 1.0)])

    def _discordant(self, change: float) -> tuple[float, float]:
        """The chances that a pair changes in the direction of `change`, and against it."""
        low, high = self._rates(change)
        spread = math.sqrt(low * (1 - low) * high * (1 - high))
        both = min(low * high + self.correlation * spread, low)
        return high - both, low - both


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
    pairs = _pairs_for((discordant + change) / 2, (discordant - change) / 2, alpha, POWER)
    if pairs is None:
        return None
    return max(math.ceil(pairs * personas / effective_size(data, codes)), fewest)


def _for_t_test(variance: float, gap: float, alpha: float) -> int:
    """The normal formula, and z²/2 more for having to estimate the variance."""
    z = -normal_quantile(alpha)
    return math.ceil(variance * ((z + _Z_POWER) / gap) ** 2 + z**2 / 2)


@lru_cache(maxsize=2**10)
def _pairs_for(along: float, against: float, tail: float, power: float) -> int | None:
    """The pairs with which McNemar's exact test reaches `power`. None if over MOST_PAIRS."""

    def enough(pairs: int) -> bool:
        return _exact_power(pairs, along, against, tail) >= power

    most = 1
    while not enough(most):
        if most == MOST_PAIRS:
            return None
        most = min(2 * most, MOST_PAIRS)
    return bisect_left(range(most), True, lo=most // 2, key=enough)


def _exact_power(pairs: int, along: float, against: float, tail: float) -> float:
    """The chance that McNemar's exact test finds a change, with a one-sided p under `tail`.

    A pair changes in the direction of that change with chance `along`, and the other way with
    chance `against`. This sums over the number of pairs that change.
    """
    discordant = along + against
    if discordant <= 0:
        return 0.0
    if discordant >= 1:
        return _power_given(pairs, along / discordant, tail)
    middle, reach = pairs * discordant, 6 * math.sqrt(pairs * discordant * (1 - discordant)) + 5
    counts = range(max(math.floor(middle - reach), 0), min(math.ceil(middle + reach), pairs) + 1)
    # In a very large study neighbours differ little. An odd step takes odd and even counts alike.
    counts = counts[:: 2 * (len(counts) // _MOST_TERMS) + 1]
    log_odds = math.log(discordant / (1 - discordant))
    logs = np.array(
        [k * log_odds - math.lgamma(k + 1) - math.lgamma(pairs - k + 1) for k in counts]
    )
    powers = [_power_given(count, along / discordant, tail) for count in counts]
    return float(np.average(powers, weights=np.exp(logs - logs.max())))


@lru_cache(maxsize=2**12)
def _power_given(changed: int, along: float, tail: float) -> float:
    """Where so many pairs have changed, each in the expected direction with chance `along`."""
    return _at_least(_critical_count(changed, tail), changed, along)


@lru_cache(maxsize=2**12)
def _critical_count(changed: int, tail: float) -> int:
    """The fewest pairs that must change one way. The search starts at the normal estimate."""
    estimate = (changed - normal_quantile(tail) * math.sqrt(changed)) / 2
    count = min(math.floor(estimate), changed)
    while _at_least(count - 1, changed, 0.5) < tail:
        count -= 1
    while _at_least(count, changed, 0.5) >= tail:
        count += 1
    return count


def _at_least(count: int, trials: int, chance: float) -> float:
    if not 0 < count <= trials:
        return float(count <= 0)
    return beta_cdf(count, trials - count + 1, chance)
