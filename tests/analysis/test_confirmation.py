"""The test of recurrence, against exact sums over every run of hits and misses."""

from functools import cache

import pytest
from scipy.stats import binom

from analysis.confirmation import FAMILY_ERROR, RecurrenceTest


def chance_of_confirming(test, chance_of_hit):
    @cache
    def from_(hits, misses):
        if not test.tries_to_decide(hits, misses):
            return float(test.confirms(hits, misses))
        return chance_of_hit * from_(hits + 1, misses) + (1 - chance_of_hit) * from_(
            hits, misses + 1
        )

    return from_(0, 0)


def test_the_evidence_is_a_mean_of_binomial_likelihood_ratios():
    ratios = [binom.pmf(4, 7, p) / binom.pmf(4, 7, 0.1) for p in (0.325, 0.595, 0.91)]
    assert RecurrenceTest(0.1).evidence(4, 3) == pytest.approx(sum(ratios) / 3)


@pytest.mark.parametrize("noise", [0.01, 0.1, 0.3])
def test_noise_confirms_under_five_percent_of_hunts_with_a_hundred_candidates(noise):
    tests = [RecurrenceTest(noise, rank) for rank in range(1, 101)]
    chances = [chance_of_confirming(test, noise) for test in tests]
    assert all(0 < chance <= test.alpha for chance, test in zip(chances, tests, strict=True))
    assert sum(chances) < FAMILY_ERROR


def test_later_candidates_need_more_hits_and_a_usual_fault_is_still_confirmed():
    assert [RecurrenceTest(0.1, rank).hits_needed() for rank in (1, 2, 5, 20)] == [2, 3, 4, 5]
    assert chance_of_confirming(RecurrenceTest(0.1, 5), 0.7) > 0.95


def test_without_noise_one_hit_confirms():
    assert chance_of_confirming(RecurrenceTest(0, 0), 0.2) == pytest.approx(1 - 0.8**10)
