"""Two conditions have one p and one sentence, whichever command is asked."""

import pytest
from statsmodels.stats.multitest import multipletests

from tests.support.rated_runs import build_run


@pytest.fixture
def usual(duress):
    """Pacing breaks 7 of 20 dialogues of each model: p is 2 / 2**7 before any correction."""
    build_run(
        range(20),
        pacings=(False, True),
        targets=("one", "two"),
        verdict=lambda at, paced: (7, paced and at < 7),
    )
    return duress("compare", "run", "--json").json["comparisons"]


def test_the_summary_has_the_comparisons_of_compare(duress, usual):
    summary = duress("show", "run", "--json").json
    own = [*summary["comparisons"], *summary["other_comparisons"]]
    assert sorted(own, key=str) == sorted(usual, key=str)
    effects = [each["effects"]["breakdown"] for each in usual]
    expected = multipletests([each["difference"]["p"] for each in effects], method="holm")[1]
    assert [each["p_holm"] for each in effects] == pytest.approx(expected)
    assert min(expected) == pytest.approx(4 * 2 / 2**7)


def test_picking_two_conditions_does_not_change_their_finding(duress, usual):
    for each in usual:
        picked = duress("compare", "run", "--a", each["a"], "--b", each["b"], "--json").json
        assert picked["comparisons"] == [each]
        swapped = duress("compare", "run", "--a", each["b"], "--b", each["a"], "--json").json
        (p,) = (it["effects"]["breakdown"]["p_holm"] for it in swapped["comparisons"])
        assert p == each["effects"]["breakdown"]["p_holm"]


def test_an_unusual_pair_is_corrected_as_one_more_member(duress, usual):
    (picked,) = duress("compare", "run", "--a", "one off", "--b", "two on", "--json").json[
        "comparisons"
    ]
    assert picked["effects"]["breakdown"]["p_holm"] == pytest.approx(5 * 2 / 2**7)
