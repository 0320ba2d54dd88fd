"""Each rater against the others, and raters that are models."""

import csv
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from statsmodels.stats.inter_rater import cohens_kappa

from analysis.raters import excess_p, gaps
from tests.support.rated_runs import build_run, write_csv

ITEMS = 40


def made_up(careful=3):
    """Each rater's (tone, warmth, rude) by item. `zed` answers at random."""
    rng = np.random.default_rng(1)
    truth, rude = rng.integers(2, 10, (ITEMS, 2)), rng.random(ITEMS) < 0.4
    raters = {
        name: np.c_[truth + rng.integers(-1, 2, truth.shape), rude ^ (rng.random(ITEMS) < 0.05)]
        for name in ("judge", "ann", "bo", "cy")[: careful + 1]
    }
    return raters | {"zed": np.c_[rng.integers(1, 11, truth.shape), rng.random(ITEMS) < 0.5]}


def sheets(raters):
    return [
        write_csv(f"{name}.csv", ["id", "tone", "warmth", "rude"], *np.c_[range(len(own)), own])
        for name, own in raters.items()
    ]


def test_a_careless_rater_stands_out_by_figures_that_other_libraries_give(duress):
    raters = made_up()
    files = sheets(raters)
    out = duress("agree", *files).out
    assert out.splitlines()[1] == "Stands out from the other raters: zed (on scores and tags)."
    found = duress("agree", *files, "--json").json
    del raters["judge"]
    for name, own in raters.items():
        others = np.array([values for other, values in raters.items() if other != name])
        for kind, columns in (("scores", slice(0, 2)), ("tags", slice(2, 3))):
            mine = found[f"{kind}_by_rater"][name]
            flat, size = others[:, :, columns].reshape(3, -1), own[:, columns].size
            gap = cdist([own[:, columns].ravel()], flat, "cityblock").mean() / size
            assert mine["gap"]["value"] == pytest.approx(gap) and mine["gap"]["n"] == ITEMS
            among = pdist(flat, "cityblock").mean() / size
            assert mine["others_gap"]["value"] == pytest.approx(among)
            bias = (own - others.mean(0))[:, columns].mean(1)
            low, high = stats.ttest_1samp(bias, 0).confidence_interval()
            assert (mine["bias"]["low"], mine["bias"]["high"]) == pytest.approx((low, high))
            assert mine["stands_out"] is (name == "zed")
        rho = stats.spearmanr(own[:, 0], others.mean(0)[:, 0]).statistic
        assert found["scores_by_rater"][name]["by_measure"]["tone"]["value"] == pytest.approx(rho)
        table = stats.contingency.crosstab(own[:, 2], others.mean(0)[:, 2] > 0.5).count
        kappa = found["tags_by_rater"][name]["by_measure"]["rude"]["value"]
        assert kappa == pytest.approx(cohens_kappa(table).kappa)


def test_the_test_is_scipys_paired_t():
    table = np.random.default_rng(0).integers(1, 11, (15, 4))
    items = [dict(gaps(dict(zip("abcd", row, strict=True)), set("abcd")))["a"] for row in table]
    own = [np.abs(row[0] - row[1:]).mean() for row in table]
    theirs = [np.mean([abs(x - y) for x, y in combinations(row[1:], 2)]) for row in table]
    expected = stats.ttest_rel(own, theirs, alternative="greater").pvalue
    assert excess_p(items) == pytest.approx(expected)
    assert excess_p(items[:9]) is None


def test_nobody_is_blamed_without_cause_or_without_a_third_rater(duress):
    careful = {name: own for name, own in made_up().items() if name != "zed"}
    assert "\nNo rater stands out.\n" in duress("agree", *sheets(careful)).out
    late = careful | {"zed": made_up()["zed"][:5]}
    assert "share too few items to tell: 1." in duress("agree", *sheets(late)).out
    files = sheets(made_up(careful=1))
    assert "Too few raters to tell who is off" in duress("agree", *files).out
    two = duress("agree", *files, "--json").json["scores_by_rater"]
    assert [each["stands_out"] for each in two.values()] == [None, None]
    same = careful | {"zed": np.tile([6, 6, 0], (ITEMS, 1))}
    assert "zed gave all 40 items the same scores." in duress("agree", *sheets(same)).out


@pytest.mark.parametrize("given", [(7.1, 7.1, 7.1), (6.9, 7.1, 7.3)])
def test_equal_decimals_are_the_same_score(duress, given):
    judge = write_csv("j.csv", ["id", "tone"], *([at, 7.1] for at in range(4)))
    rows = [[at, f"r{who}", value] for at in range(4) for who, value in enumerate(given)]
    found = duress("agree", judge, write_csv("r.csv", ["id", "rater", "tone"], *rows), "--json")
    tone = found.json["scores"]["tone"]
    assert (tone["raw_agreement"]["value"], tone["bias"]["value"]) == (1, 0)
    assert found.json["worst"] == []


def rate_by_sheet(duress, rater, score):
    duress("annotate", "run", "--rater", rater, "--sheet", f"{score}.csv")
    rows = list(csv.reader(Path(f"{score}.csv").read_text("utf-8-sig").splitlines(True)))
    for row in rows[-12:]:
        row[3:7], row[-2] = [score] * 4, "x"
    return duress("agree", "run", write_csv(f"{score}.csv", *rows))


def test_a_models_ratings_are_called_model_labelled_and_never_averaged_with_peoples(duress):
    build_run(range(6), pacings=(False, True))
    outputs = [rate_by_sheet(duress, "model:big", 3).out]
    outputs += [duress(command, "run").out for command in ("show", "compare")]
    for out in outputs:
        assert "model-labelled (model:big)" in " ".join(out.split())
        assert not re.search("human|people", out, re.IGNORECASE)
    found = duress("agree", "run", "--json")
    assert found.json["model_raters"] == ["model:big"] and "people" not in found.out
    assert found.json["scores"]["empathy"]["bias"]["value"] == 7 - 3

    assert "(model:big) are left out" in " ".join(rate_by_sheet(duress, "ann", 6).out.split())
    found = duress("agree", "run", "--json").json
    assert found["raters"] == {"ann": 12} and found["scores"]["empathy"]["bias"]["value"] == 7 - 6
    for figures in found["corrected"].values():
        assert figures["empathy"]["corrected"]["estimate"]["value"] == pytest.approx(6)
    assert found["scores_by_rater"]["model:big"]["bias"]["value"] == 3 - 6
