"""`duress power`, and the same in a dry run."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

import duress as api
from analysis.power import RateTest
from benchmarks.power import TOLERANCE, simulated_power


@pytest.mark.parametrize(
    ("n", "along", "against", "test", "change"),
    [
        (30, 0.6 * 0.8, 0.2 * 0.4, RateTest(0.2), 0.4),
        (25, 0.4 * 0.1, 0.6 * 0.9, RateTest(0.9, comparisons=3), -0.5),
        (20, 0.3, 0, RateTest(0.2, correlation=1), 0.3),
    ],
)
def test_the_power_is_the_sum_over_every_table(n, along, against, test, change):
    along, against = max(along, against), min(along, against)
    expected = sum(
        stats.multinomial.pmf([b, c, n - b - c], n, [along, against, 1 - along - against])
        for b in range(n + 1)
        for c in range(min(b, n - b + 1))
        if mcnemar([[0, b], [c, 0]]).pvalue * test.comparisons < 0.05
    )
    assert test.power(n, change) == pytest.approx(expected)


def test_a_very_large_study_needs_what_connors_formula_says():
    # Connor (1987), which the exact test approaches as the pairs grow.
    change, discordant = 0.004, 0.2 * 0.796 + 0.8 * 0.204
    z, z_power = stats.norm.ppf([0.975, 0.8])
    size = ((z * np.sqrt(discordant) + z_power * np.sqrt(discordant - change**2)) / change) ** 2
    assert RateTest(0.2).personas_for(change) == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize(
    "asked",
    [
        {"change": 0.4, "correlation": 0.35},
        {"rate": 0.7, "change": -0.4, "comparisons": 2},
        {"n": 30},
    ],
)
def test_compare_has_the_power_that_was_promised(asked):
    plan = api.power(**asked)
    assert simulated_power(plan, 1500) == pytest.approx(plan.power, abs=TOLERANCE)


def test_size_change_and_power_answer_each_other(duress):
    found = duress("power", "--rate", "20%", "--change", "0.12", "--json").json
    n = found["n"]
    assert api.power(change=0.12, n=n - 1).power < 0.8 <= found["power"]
    assert duress("power", "--n", n, "--json").json["change"] == 0.12
    printed = duress("power", "--change", "0.12").out
    assert f"It takes {n} personas to see a rise from 20% to 32%" in printed
    assert "independent" in printed
    assert api.power(change=0.12, correlation=0.3).n < n < api.power(change=0.12, comparisons=3).n
    fall = duress("power", "--rate", "0.32", "--change", "-0.12", "--json").json
    assert fall["n"] == n
    assert "too few to show any change" in duress("power", "--n", 5).out


def test_a_correlation_that_the_rates_do_not_allow_is_lowered_and_said():
    found = api.power(rate=0.2, change=0.3, correlation=0.9)
    assert found.correlation == pytest.approx(0.5)
    assert "no correlation above 0.50" in found.assumptions[-1]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "--change"),
        ("--change 12", "0.12 or 12%"),
        ("--change 0", "--change is 0"),
        ("--change nan", "--change is"),
        ("--change -0.3", "cannot fall by 30 points"),
        ("--change 0.00001", "over 1,000,000"),
        ("--n 0", "--n is 0"),
        ("--n 9 --rate 20", "0.2 or 20%"),
        ("--n 9 --power 1", "--power"),
        ("--n 9 --correlation nan", "--correlation"),
    ],
)
def test_bad_input_is_named(duress, words, named):
    assert named in duress("power", *words.split(), status=2).error


def test_a_dry_run_allows_for_the_comparisons_that_compare_will_make(simulate, duress):
    design = ("--pacing", "both", "--remedy", "repair", "--remedy", "dual")
    found = simulate(*design, "--n", 60, "--dry-run", "--json").json["power"]
    simulate(*design, "--n", 1)
    made = len(duress("compare", "run", "--json").json["comparisons"])
    assert found["comparisons"] == made == 7
    assert found["change"] == api.power(n=60, comparisons=made).change
    printed = simulate("--n", 60, "--dry-run").out
    needed = api.power(change=0.12, comparisons=made).n
    assert f"A rise of 12 points takes {needed} personas" in printed
