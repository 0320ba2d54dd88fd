"""Rates and means with 95% intervals, and the pieces that the other statistics share.

The persona is the unit: `clusters` names the persona of each value, so that its repeats do not
count as independent evidence.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis import distributions

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

TAIL = 0.025
Z = 1.959963984540054
"""The normal quantile at 1 - TAIL."""


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. `why` says why the value or the interval is undefined."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    why: str | None = None

    def __post_init__(self) -> None:
        # Every figure passes through here, so no NaN or numpy scalar can reach a report.
        for name in ("value", "low", "high"):
            number = getattr(self, name)
            if number is not None:
                if not math.isfinite(number):
                    raise ValueError(f"An estimate's {name} must be finite, not {number}.")
                object.__setattr__(self, name, float(number))
        object.__setattr__(self, "n", int(self.n))


def rate(flags: Sequence[bool], clusters: Sequence[Hashable] | None = None) -> Estimate:
    """The share of true flags, with Wilson's interval on the effective sample size."""
    data = numbers(flags, binary=True)
    codes = cluster_codes(clusters, len(data))
    if not len(data):
        return undefined(0, "no values")
    share = float(data.mean())
    return Estimate(share, *wilson(share, effective_size(data, codes)), len(data))


def mean(
    values: Sequence[float],
    clusters: Sequence[Hashable] | None = None,
    *,
    bounds: tuple[float, float] | None = None,
) -> Estimate:
    """The mean, with a cluster-robust t interval that is clipped to the scale's `bounds`."""
    data = numbers(values, bounds=bounds)
    codes = cluster_codes(clusters, len(data))
    n = len(data)
    if not n:
        return undefined(0, "no values")
    value = math.fsum(data) / n
    if not codes.any():
        return Estimate(value, None, None, n, "only one independent value")
    variance = variance_of_mean(data, codes)
    if variance > 0:
        half = t_quantile(degrees_of_freedom(codes)) * math.sqrt(variance)
        return clipped(value, value - half, value + half, n, bounds)
    if bounds is None:
        return Estimate(value, None, None, n, "no variation")
    # No persona differed. The share that would is below the exact binomial limit for none seen,
    # and at worst they lie at an end of the scale.
    unseen = 1 - TAIL ** (1 / kish_size(np.bincount(codes)))
    low, high = (value + unseen * (end - value) for end in bounds)
    return clipped(value, low, high, n, bounds)


def undefined(n: int, why: str) -> Estimate:
    return Estimate(None, None, None, n, why)


def clipped(
    value: float, low: float, high: float, n: int, bounds: tuple[float, float] | None
) -> Estimate:
    """An estimate whose value and interval are kept within the scale's `bounds`."""
    if bounds is not None:
        value, low, high = (min(max(x, bounds[0]), bounds[1]) for x in (value, low, high))
    return Estimate(value, low, high, n)


def numbers(
    values: Sequence[float | None],
    *,
    bounds: tuple[float, float] | None = None,
    binary: bool = False,
    missing: bool = False,
) -> Floats:
    """Validated values as an array. With `missing`, None and NaN are allowed and become NaN."""
    data = np.asarray(values, dtype=np.float64)
    present = data[~np.isnan(data)] if missing else data
    if not np.isfinite(present).all():
        raise ValueError("Values must be finite numbers. Leave out the missing ones.")
    if binary and ((present != 0) & (present != 1)).any():
        raise ValueError("Yes-or-no values must be 0 or 1.")
    if bounds is not None:
        low, high = bounds
        if not low < high:
            raise ValueError(f"A scale needs its lower end first, not {low:g} to {high:g}.")
        outside = present[(present < low) | (present > high)]
        if len(outside):
            raise ValueError(f"{outside[0]:g} is outside the scale of {low:g} to {high:g}.")
    return data


def aligned(*columns: Floats | Codes) -> None:
    """Raise ValueError unless the columns are equally long."""
    lengths = [len(column) for column in columns]
    if len(set(lengths)) > 1:
        raise ValueError(f"Aligned sequences must be equally long, not {lengths}.")


def cluster_codes(clusters: Sequence[Hashable] | None, n: int) -> Codes:
    """Each value's cluster as a number from 0. Without `clusters`, each value is its own."""
    if clusters is None:
        return np.arange(n)
    if len(clusters) != n:
        raise ValueError(f"There are {n} values but {len(clusters)} cluster labels.")
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(label, len(seen)) for label in clusters], dtype=np.intp)


def renumbered(codes: Codes) -> Codes:
    """Codes without the gaps that dropping rows leaves."""
    return np.unique(codes, return_inverse=True)[1]


def kish_size(weights: Floats | Codes) -> float:
    """The effective sample size of units with these weights (Kish 1965)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def degrees_of_freedom(codes: Codes) -> float:
    """Clusters minus one, and fewer when a few large clusters dominate."""
    return max(kish_size(np.bincount(codes)) - 1, 1.0)


def t_quantile(degrees: float) -> float:
    return distributions.t_quantile(float(degrees), 1 - TAIL)


def variance_of_mean(data: Floats, codes: Codes) -> float:
    """The bias-reduced sandwich variance (Bell and McCaffrey 2002), for two clusters or more.

    With clusters of one size it is the usual s²/n of the cluster means.
    """
    sizes = np.bincount(codes)
    residuals = np.bincount(codes, data - data.mean())
    # Rounding error, as in 0.3 - 0.2 against 0.2 - 0.1, must not pass for variation.
    if np.abs(residuals / sizes).max() <= 1e-12 * np.abs(data).max():
        return 0.0
    return float((residuals**2 / (1 - sizes / len(data))).sum() / len(data) ** 2)


def effective_size(data: Floats, codes: Codes) -> float:
    """The effective sample size of clustered values (after Korn and Graubard 1998).

    It is at most the number of values, and at least what is left if repeats are exact copies.
    The lower end also stands in when the data cannot show how alike repeats are.
    """
    n = len(data)
    if_copies = kish_size(np.bincount(codes))
    if if_copies == n or not codes.any():
        return if_copies
    clustered = variance_of_mean(data, codes)
    if np.ptp(data) == 0:
        return if_copies
    size = min(float(data.var(ddof=1)) / clustered, n) if clustered else n
    # The clustered variance is itself estimated from few personas.
    size *= (t_quantile(n - 1) / t_quantile(degrees_of_freedom(codes))) ** 2
    return max(size, if_copies)


def wilson(share: float, size: float) -> tuple[float, float]:
    """The score interval of Wilson (1927). `size` may be fractional."""
    centre = (share * size + Z**2 / 2) / (size + Z**2)
    half = Z * math.sqrt(size * share * (1 - share) + Z**2 / 4) / (size + Z**2)
    return (centre - half if share > 0 else 0.0, centre + half if share < 1 else 1.0)
