import itertools

import krippendorff
import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from analysis.agreement import (
    alpha,
    better_than_chance,
    bias,
    icc,
    raw_agreement,
    spearman,
    tag_agreement,
)
from analysis.estimates import Estimate, rate

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
SHROUT_FLEISS = [
    [9, 2, 5, 8],
    [6, 1, 3, 2],
    [8, 4, 6, 8],
    [7, 1, 2, 6],
    [10, 5, 6, 9],
    [6, 2, 4, 7],
]


def items(*raters):
    return list(zip(*raters, strict=True))


def noisy_table(rng, rows, raters, missing):
    table = np.clip(rng.integers(0, 7, (rows, 1)) + rng.integers(-2, 3, (rows, raters)), 0, 6)
    return np.where(rng.random(table.shape) < missing, np.nan, table)


def library_alpha(table, level):
    return krippendorff.alpha(table.T, level_of_measurement=level)


def from_counts(neither, only_human, only_judge, both):
    judge = [False] * (neither + only_human) + [True] * (only_judge + both)
    return judge, [False] * neither + [True] * only_human + [False] * only_judge + [True] * both


@pytest.mark.parametrize(
    ("form", "published", "interval"),
    [
        ("ICC(1,1)", 0.1657, (-0.1329, 0.7226)),
        ("ICC(2,1)", 0.2898, (0.0188, 0.7611)),
        ("ICC(3,1)", 0.7148, (0.3425, 0.9459)),
        ("ICC(1,k)", 0.4428, (-0.8844, 0.9124)),
        ("ICC(2,k)", 0.6201, (0.0711, 0.9272)),
        ("ICC(3,k)", 0.9093, (0.6757, 0.9859)),
    ],
)
def test_icc_matches_shrout_and_fleiss(form, published, interval):
    # The intervals are those of pingouin 0.7.0, before its rounding.
    result = icc(SHROUT_FLEISS)[form]
    assert round(result.value, 4) == published
    assert (round(result.low, 4), round(result.high, 4)) == interval


def test_icc_drops_an_incomplete_item():
    result = icc(items([1, 2, 3, 4, 5, 3], [2, 2, 4, 4, 4, None]))["ICC(2,1)"]
    assert (round(result.value, 3), result.n) == (0.833, 5)


@pytest.mark.parametrize("unit", [1, 0.1, 1e-9])
def test_a_constant_offset_is_consistent_but_not_in_agreement(unit):
    result = icc([[x * unit, (x + 2) * unit] for x in (1, 2, 3, 1, 2)])
    absolute = result["ICC(2,1)"]
    assert round(absolute.value, 3) == 0.259
    assert absolute.low < absolute.value < absolute.high
    assert result["ICC(3,1)"] == Estimate(1.0, None, None, 5, "no interval for a perfect fit")


def test_constant_ratings_are_undefined_but_agree():
    same = [3, 3, 3, 3]
    table = items(same, same)
    results = [
        spearman(same, same),
        tag_agreement([True] * 4, [True] * 4).kappa,
        *icc(table).values(),
        *(alpha(table, level) for level in LEVELS),
    ]
    assert set(results) == {Estimate(None, None, None, 4, "no variation")}
    assert raw_agreement(same, same) == rate([True] * 4)


@pytest.mark.slow
def test_every_tiny_table_gives_a_possible_figure_or_a_reason():
    for cells in itertools.product([1, 2, 4], repeat=6):
        x, y = cells[:3], cells[3:]
        for result in [*icc(items(x, y)).values(), alpha(items(x, y), "ordinal"), spearman(x, y)]:
            assert (result.why is None) == (result.low is not None), cells
            assert result.value is None or result.value <= 1, cells
            assert result.why or result.low < result.value < result.high <= 1, cells


@pytest.mark.parametrize("table", [[], [[]], [[1, 2]], [[1], [2]], [[1, None], [None, 2]]])
def test_too_small_a_table_says_why(table):
    for result in [*icc(table).values(), alpha(table, "interval")]:
        assert (result.value, result.why) == (None, "needs 2 items rated by 2 or more raters")


@pytest.mark.parametrize(("level", "published"), items(LEVELS, [0.7434, 0.8154, 0.8491, 0.7974]))
def test_alpha_matches_krippendorff_2011(level, published):
    table = items(
        [1, 2, 3, 3, 2, 1, 4, 1, 2, None, None, None],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, None, 3],
        [None, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, None],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, None],
    )
    result = alpha(table, level)
    assert (round(result.value, 4), result.n) == (published, 11)


@pytest.mark.parametrize("level", LEVELS)
def test_alpha_and_its_interval_equal_resampling_the_library(level, monkeypatch):
    monkeypatch.setattr("analysis.agreement.RESAMPLES", 100)
    table = noisy_table(np.random.default_rng(0), 40, 7, missing=0.2)
    rng = np.random.default_rng(5)
    draws = [library_alpha(table[rng.integers(40, size=40)], level) for _ in range(100)]
    result = alpha(table.tolist(), level, seed=5)
    assert result.value == pytest.approx(library_alpha(table, level))
    assert [result.low, result.high] == pytest.approx(np.quantile(draws, [0.025, 0.975]).tolist())


def test_alpha_gives_no_interval_that_resampling_cannot_support():
    perfect = alpha([[i % 3, i % 3] for i in range(12)], "interval")
    assert perfect == Estimate(1.0, None, None, 12, "too little variation for an interval")
    assert alpha([[0, 0]] * 30 + [[0, 1]], "nominal").low is None
    assert alpha(SHROUT_FLEISS, "interval").why == "an interval needs 10 items"


def test_spearman_equals_scipy_with_ties_and_gaps():
    x, y = noisy_table(np.random.default_rng(1), 50, 2, missing=0).T.tolist()
    result = spearman([*x, None, 1], [*y, 2, None])
    rho = stats.spearmanr(x, y).statistic
    half = 1.959964 * ((1 + rho**2 / 2) / 47) ** 0.5
    assert (result.value, result.n) == (pytest.approx(rho), 50)
    assert np.arctanh([result.low, result.high]) - np.arctanh(rho) == pytest.approx([-half, half])


def test_spearman_at_the_edges():
    assert spearman([1, 2], [1, 2]).why == "fewer than 3 pairs"
    reverse = spearman([1, 2, 3, 4], [9, 5, 4, 1])
    assert (reverse.value, reverse.low) == (-1, None)


def test_bias_is_judge_minus_human():
    result = bias([8, 9, 7, 6, None], [6, 6, 7, 5, 1])
    expected = stats.ttest_rel([8, 9, 7, 6], [6, 6, 7, 5]).confidence_interval()
    assert (result.value, result.n) == (1.5, 4)
    assert (result.low, result.high) == pytest.approx(expected)


def test_raw_agreement_skips_gaps():
    assert raw_agreement([1, 2, None, 4, None], [1, 3, 3, 4, None]) == rate([True, False, True])


def test_tag_agreement():
    judge, human = from_counts(900, 60, 140, 300)
    result = tag_agreement([*judge, None], [*human, True])
    assert (result.precision.value, result.precision.n) == (300 / 440, 440)
    assert (result.recall.value, result.recall.n) == (300 / 360, 360)
    expected = cohens_kappa([[900, 60], [140, 300]])
    assert result.kappa.value == pytest.approx(expected.kappa)
    # With this many items the two kinds of interval meet.
    limits = (result.kappa.low, result.kappa.high)
    assert limits == pytest.approx((expected.kappa_low, expected.kappa_upp), abs=0.003)


def test_perfect_tagging_of_a_few_is_not_certainty():
    kappa = tag_agreement(*from_counts(18, 0, 0, 2)).kappa
    assert kappa.value == kappa.high == 1
    assert kappa.low < 0.5


def test_a_tag_never_given_has_no_precision_or_no_recall():
    silent = tag_agreement(*from_counts(8, 2, 0, 0))
    assert (silent.precision.why, silent.recall.value) == ("the judge tagged nothing", 0)
    assert tag_agreement(*from_counts(8, 0, 2, 0)).recall.why == "the raters tagged nothing"


@pytest.mark.parametrize(
    ("counts", "better"),
    [
        ((4, 4, 0, 4), True),  # p = 1/70
        ((3, 3, 0, 3), False),  # p = 1/20
        ((5, 20, 0, 20), True),  # p = 0.024
        ((6, 20, 1, 20), True),  # p = 0.046, and twice that if two-sided
        ((4, 20, 0, 20), False),  # p = 0.053
        ((0, 20, 20, 20), False),
        ((20, 20, 20, 20), False),
        ((0, 0, 0, 0), False),
    ],
)
def test_better_than_chance(counts, better):
    assert better_than_chance(*counts) is better


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: icc([[1, 2], [1]]), "a cell for every rater"),
        (lambda: alpha([[1, 2]], "ordnal"), "must be one of"),
        (lambda: alpha([[1, -2]], "ratio"), "no negative values"),
        (lambda: spearman([1, 2], [1]), "equally long"),
        (lambda: tag_agreement([0.5], [True]), "0 or 1"),
        (lambda: better_than_chance(5, 4, 0, 4), "5 of 4"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
