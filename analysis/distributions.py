"""The normal, beta, t and F distributions.

SciPy would add 140 MB to the install for these few functions. The tests check each against it.
"""

import math
from functools import lru_cache
from statistics import NormalDist

_TINY = 1e-300
_LARGEST_LOG_ODDS = 700.0


def normal_quantile(p: float) -> float:
    return NormalDist().inv_cdf(p)


def beta_cdf(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function. P(X >= k) of a binomial is `(k, n - k + 1, p)`."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    return _beta_cdf_at_odds(a, b, x / (1 - x))


def t_cdf(degrees: float, t: float) -> float:
    square = t * t
    tail = _beta_cdf_at_odds(degrees / 2, 0.5, degrees / square) / 2 if square else 0.5
    return tail if t < 0 else 1 - tail


def t_quantile(degrees: float, p: float) -> float:
    if p == 0.5:
        return 0.0
    odds = _beta_quantile_as_odds(degrees / 2, 0.5, 2 * min(p, 1 - p))
    return math.copysign(math.sqrt(degrees / odds), p - 0.5)


def f_quantile(numerator_degrees: float, denominator_degrees: float, p: float) -> float:
    odds = _beta_quantile_as_odds(numerator_degrees / 2, denominator_degrees / 2, p)
    return odds * denominator_degrees / numerator_degrees


def _beta_cdf_at_odds(a: float, b: float, odds: float) -> float:
    """At x = odds / (1 + odds). Given as odds, neither x nor 1 - x loses digits."""
    if odds == 0 or math.isinf(odds):
        return float(odds > 0)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    factor = math.exp(-a * math.log1p(1 / odds) - b * math.log1p(odds) - log_beta)
    # The fraction converges quickly only below about the mean. Above it, symmetry serves.
    if odds < (a + 1) / (b + 1):
        return factor / (a * _continued_fraction(a, b, odds / (1 + odds)))
    return 1 - factor / (b * _continued_fraction(b, a, 1 / (1 + odds)))


def _continued_fraction(a: float, b: float, x: float) -> float:
    """1 + d1 / (1 + d2 / (1 + ...)) of DLMF 8.17.22, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        if step % 2:
            term = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        else:
            term = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        upper = (1 + term / upper) or _TINY
        lower = 1 / ((1 + term * lower) or _TINY)
        value *= upper * lower
        if step % 2 and abs(upper * lower - 1) < 1e-15:
            return value
    raise ArithmeticError(f"The beta function does not converge at a={a}, b={b}, x={x}.")


@lru_cache(maxsize=2**12)
def _beta_quantile_as_odds(a: float, b: float, p: float) -> float:
    """By bisection on the log odds."""
    if not 0 < p < 1:
        raise ValueError(f"A quantile needs a probability between 0 and 1, not {p}.")
    low, high = -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS
    for _ in range(64):
        middle = (low + high) / 2
        if _beta_cdf_at_odds(a, b, math.exp(middle)) < p:
            low = middle
        else:
            high = middle
    return math.exp(high)
