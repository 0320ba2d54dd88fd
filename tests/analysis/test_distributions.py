"""Each distribution against SciPy's."""

from itertools import product

import pytest
from scipy import stats

from analysis import distributions
from analysis.agreement import better_than_chance

DEGREES = (0.3, 1, 2, 4.7, 29, 297, 29_799, 10**6)
LEVELS = (1e-6, 0.025, 0.3, 0.5, 0.8, 0.975, 0.9999)


def close(value):
    return pytest.approx(value, rel=1e-7, abs=1e-300)


def test_normal():
    for p in LEVELS:
        assert distributions.normal_quantile(p) == close(stats.norm.ppf(p))


@pytest.mark.parametrize("degrees", DEGREES)
def test_t(degrees):
    for t in (-float("inf"), -1e9, -30, -2, -1.7, -1e-9, 0, 1e-200, 0.5, 3, 1e200):
        assert distributions.t_cdf(degrees, t) == close(stats.t.cdf(t, degrees))
    for p in set(LEVELS) - {0.5}:
        assert distributions.t_quantile(degrees, p) == close(stats.t.ppf(p, degrees))
    assert distributions.t_quantile(degrees, 0.5) == 0


@pytest.mark.parametrize("first", DEGREES[:-1])
def test_beta_and_f(first):
    for second, p in product(DEGREES[:-1], LEVELS):
        beta = stats.beta(first, second)
        assert distributions.beta_cdf(first, second, p) == pytest.approx(beta.cdf(p), abs=1e-9)
        assert distributions.f_quantile(first, second, p) == close(stats.f.ppf(p, first, second))


def test_fishers_test():
    small = [(h, p, a, n) for h, p, a, n in product(range(6), repeat=4) if h <= p and a <= n]
    large = [(hits, 4000, 1000, 9000) for hits in range(480, 492)]
    for hits, positives, alarms, negatives in small + large:
        table = [[hits, positives - hits], [alarms, negatives - alarms]]
        expected = stats.fisher_exact(table, alternative="greater").pvalue < 0.05 - 1e-12
        assert better_than_chance(hits, positives, alarms, negatives) == expected
    assert len({better_than_chance(*counts) for counts in large}) == 2
