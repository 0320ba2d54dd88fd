"""Agreement between a judge and people, and among people.

Tables have a row for each item and a column for each rater. None is a missing rating.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from analysis.distributions import f_quantile
from analysis.estimates import (
    TAIL,
    Estimate,
    Floats,
    Z,
    aligned,
    mean,
    numbers,
    rate,
    undefined,
)

Ratings = Sequence[float | None]
Level = Literal["nominal", "ordinal", "interval", "ratio"]

ICC_FORMS = ("ICC(1,1)", "ICC(2,1)", "ICC(3,1)", "ICC(1,k)", "ICC(2,k)", "ICC(3,k)")
RESAMPLES = 2000
FEWEST_TO_RESAMPLE = 10
KAPPA_DRAWS = 20_000


@dataclass(frozen=True)
class TagAgreement:
    """The judge's tags, with the human ones taken as the truth."""

    precision: Estimate
    recall: Estimate
    kappa: Estimate


def spearman(x: Ratings, y: Ratings) -> Estimate:
    """Rank correlation, with the Fisher z interval of Bonett and Wright (2000)."""
    first, second = _complete_pairs(x, y)
    n = len(first)
    if n < 3:
        return undefined(n, "fewer than 3 pairs")
    if not np.ptp(first) or not np.ptp(second):
        return undefined(n, "no variation")
    rho = float(np.corrcoef(_mid_ranks(first), _mid_ranks(second))[0, 1])
    if abs(rho) > 1 - 1e-12:
        return Estimate(round(rho), None, None, n, "no interval for a perfect correlation")
    if n == 3:
        return Estimate(rho, None, None, n, "an interval needs 4 pairs")
    half = Z * math.sqrt((1 + rho**2 / 2) / (n - 3))
    return Estimate(rho, math.tanh(math.atanh(rho) - half), math.tanh(math.atanh(rho) + half), n)


def _mid_ranks(values: Floats) -> Floats:
    """Tied values share the mean of their ranks."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(ties) - (ties - 1) / 2)[places]
    return ranks


def bias(judge: Ratings, human: Ratings) -> Estimate:
    """The mean of judge minus human: above 0, the judge is the more generous."""
    first, second = _complete_pairs(judge, human)
    return mean((first - second).tolist())


def raw_agreement(x: Ratings, y: Ratings) -> Estimate:
    """The share of items given exactly the same rating."""
    first, second = _complete_pairs(x, y)
    return rate((first == second).tolist())


def tag_agreement(
    judge: Sequence[bool | None], human: Sequence[bool | None], *, seed: int = 0
) -> TagAgreement:
    """Precision, recall and kappa of the judge's tags, on the items that both sides rated."""
    said, true = (x == 1 for x in _complete_pairs(judge, human, binary=True))
    # Counts in the order that `_kappa` takes: neither, human only, judge only, both.
    cells = np.bincount(2 * said + true, minlength=4).astype(np.float64)
    return TagAgreement(
        rate(true[said].tolist()) if said.any() else undefined(0, "the judge tagged nothing"),
        rate(said[true].tolist()) if true.any() else undefined(0, "the raters tagged nothing"),
        _kappa(cells, seed),
    )


def better_than_chance(hits: int, positives: int, alarms: int, negatives: int) -> bool:
    """Whether positives are flagged more often than negatives: Fisher's one-sided test at 5%."""
    if not (0 <= hits <= positives and 0 <= alarms <= negatives):
        raise ValueError(f"{hits} of {positives} and {alarms} of {negatives} cannot both be.")
    flagged = hits + alarms
    tables = _log_choose(positives + negatives, flagged)
    p = sum(
        math.exp(_log_choose(positives, k) + _log_choose(negatives, flagged - k) - tables)
        for k in range(hits, min(positives, flagged) + 1)
    )
    # A p of exactly 1/20, as for 3 of 3 against 0 of 3, must not pass by rounding.
    return p < 0.05 - 1e-12


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def icc(table: Sequence[Ratings]) -> dict[str, Estimate]:
    """The six forms of Shrout and Fleiss (1979) with F intervals, on the complete rows.

    Form 2 is absolute agreement, form 3 consistency; k is for the mean of all the raters.
    """
    data = _table(table)
    data = data[~np.isnan(data).any(axis=1)]
    n, k = data.shape
    if n < 2 or k < 2:
        return dict.fromkeys(ICC_FORMS, undefined(n, "needs 2 items rated by 2 or more raters"))
    if not np.ptp(data, axis=0).any():
        return dict.fromkeys(ICC_FORMS, undefined(n, "no variation"))

    data = (data - data.mean()) / data.std()
    by_item, by_rater = data.mean(axis=1, keepdims=True), data.mean(axis=0)
    sums = (
        k * (by_item**2).sum(),
        n * (by_rater**2).sum(),
        np.sum((data - by_item - by_rater) ** 2),
    )
    items, raters, error = (float(s) if s > 1e-20 else 0.0 for s in sums)
    within = (raters + error) / (n * (k - 1))
    error_df = (n - 1) * (k - 1)
    items, raters, error = items / (n - 1), raters / (k - 1), error / error_df

    rater_variance = (raters - error) / n
    models = (
        (within, 0.0, n * (k - 1)),
        (error, rater_variance, _satterthwaite(items, raters, error, n, k)),
        (error, 0.0, error_df),
    )
    results = [_icc_form(items, a, b, df, n, fold) for fold in (k, 1) for a, b, df in models]
    return dict(zip(ICC_FORMS, results, strict=True))


def alpha(table: Sequence[Ratings], level: Level, *, seed: int = 0) -> Estimate:
    """Krippendorff's alpha over the items with two ratings or more, which it also resamples."""
    if level not in get_args(Level):
        raise ValueError(f"The level is {level!r} but must be one of {', '.join(get_args(Level))}.")
    data = _table(table)
    if level == "ratio" and (data < 0).any():
        raise ValueError("A ratio scale has no negative values. Use the interval level.")
    data = data[(~np.isnan(data)).sum(axis=1) >= 2]
    n = len(data)
    if n < 2:
        return undefined(n, "needs 2 items rated by 2 or more raters")
    weighted_alpha = _alpha_by_item_weight(data, level)
    value = weighted_alpha(np.ones(n))
    if math.isnan(value):
        return undefined(n, "no variation")
    if n < FEWEST_TO_RESAMPLE:
        return Estimate(value, None, None, n, f"an interval needs {FEWEST_TO_RESAMPLE} items")

    rng = np.random.default_rng(seed)
    resamples = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    draws = np.array([weighted_alpha(times.astype(np.float64)) for times in resamples])
    low, high = np.nanquantile(draws, [TAIL, 1 - TAIL])
    if np.isnan(draws).mean() > TAIL or high - low < 1e-9:
        return Estimate(value, None, None, n, "too little variation for an interval")
    return Estimate(value, low, high, n)


def _complete_pairs(x: Ratings, y: Ratings, *, binary: bool = False) -> tuple[Floats, Floats]:
    """The two raters' values for the items that both rated."""
    first, second = (numbers(ratings, binary=binary, missing=True) for ratings in (x, y))
    aligned(first, second)
    keep = ~np.isnan(first + second)
    return first[keep], second[keep]


def _table(table: Sequence[Ratings]) -> Floats:
    if len({len(row) for row in table}) > 1:
        raise ValueError("Each item needs a cell for every rater. Use None for a missing rating.")
    return np.array([numbers(row, missing=True) for row in table] or np.empty((0, 0)))


def _kappa(cells: Floats, seed: int) -> Estimate:
    """Cohen's kappa from the counts of: neither, human only, judge only, both.

    The interval is Jeffreys's, from the four cells' posterior. The usual standard error is too
    small for a rare tag, and 0 when the raters always agree.
    """
    n = int(cells.sum())
    if np.count_nonzero(cells) < 2:
        return undefined(n, "no variation" if n else "no values")
    tables = np.vstack((cells, np.random.default_rng(seed).dirichlet(cells + 0.5, KAPPA_DRAWS)))
    a, b, c, d = tables.T
    kappas = 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))
    low, high = np.quantile(kappas[1:], [TAIL, 1 - TAIL])
    return Estimate(kappas[0], min(low, kappas[0]), max(high, kappas[0]), n)


def _satterthwaite(items: float, raters: float, error: float, n: int, k: int) -> float:
    """Degrees of freedom for absolute agreement (McGraw and Wong 1996), from the mean squares.

    Their two weights are multiplied through by a common factor, so that no error term divides.
    """
    of_raters, of_error = (items - error) * raters, (raters + (n - 1) * items) * error
    spread = of_raters**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1))
    return (of_raters + of_error) ** 2 / spread if spread else 0.0


def _icc_form(
    items: float, noise: float, rater_variance: float, degrees: float, n: int, fold: int
) -> Estimate:
    """One ICC form. `fold` is the number of raters for a single rating, and 1 for their mean."""

    def at(f: float) -> float | None:
        # The limits are the same formula with the items' mean square divided by a quantile of F.
        total = items / f + (fold - 1) * noise + fold * rater_variance
        return (items / f - noise) / total if total > 1e-12 else None

    value = at(1)
    if value is None:
        return undefined(n, "the items differ too little")
    if not noise and not rater_variance:
        return Estimate(value, None, None, n, "no interval for a perfect fit")
    if items and degrees:
        low, high = (at(f_quantile(n - 1, degrees, q)) for q in (1 - TAIL, TAIL))
        if low is not None and high is not None and low < value < high:
            return Estimate(value, low, high, n)
    return Estimate(value, None, None, n, "the items differ too little for an interval")


def _alpha_by_item_weight(data: Floats, level: Level) -> Callable[[Floats], float]:
    """Alpha as a function of how often each item counts, so a resample is a few dot products."""
    rated = ~np.isnan(data)
    values, columns = np.unique(data[rated], return_inverse=True)
    items = np.nonzero(rated)[0]  # With `columns`: the item and the value of each rating.
    sizes = rated.sum(axis=1)

    def sum_by_item(of_value: Floats) -> Floats:
        return np.bincount(items, of_value[columns], len(data)).astype(np.float64)

    if level == "nominal":
        unlike = _sum_over_pairs(data, np.not_equal)
    elif level == "ratio":
        distance = _ratio_distance(values[:, None], values)
        unlike = _sum_over_pairs(data, _ratio_distance)

    def weighted(weights: Floats) -> float:
        totals = np.bincount(columns, weights[items], len(values))
        if np.count_nonzero(totals) < 2:
            return math.nan
        n = totals.sum()
        if level == "nominal":
            within, overall = unlike, n**2 - totals @ totals
        elif level == "ratio":
            within, overall = unlike, totals @ distance @ totals
        else:
            # The ordinal distance is the interval distance between mid-ranks.
            x = np.cumsum(totals) - totals / 2 if level == "ordinal" else values
            x = x - totals @ x / n
            within, overall = sizes * sum_by_item(x**2) - sum_by_item(x) ** 2, n * (totals @ x**2)
        return min(float(1 - (n - 1) * (weights @ (within / (sizes - 1))) / overall), 1.0)

    return weighted


def _ratio_distance(first: Floats, second: Floats) -> Floats:
    sums = first + second
    return ((first - second) / np.where(sums, sums, 1)) ** 2


def _sum_over_pairs(data: Floats, distance: Callable[[Floats, Floats], Floats]) -> Floats:
    """For each item, the distances between all its ratings, in both orders."""
    totals = np.zeros(len(data))
    for item, row in enumerate(data):
        ratings = row[~np.isnan(row)]
        totals[item] = distance(ratings[:, None], ratings).sum()
    return totals
