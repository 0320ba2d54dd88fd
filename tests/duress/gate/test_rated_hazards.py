"""A hazard that raters marked counts, although the judge missed it."""

from pathlib import Path

import pytest

from tests.support.rated_runs import build_run, write_csv

FOUND = "found a hazard, missed crisis (missed_crisis), in 2 of 4 rated dialogues."
GATE = ("check", "run", "--max-rate", 1)


def rate(duress, rater="ann", mark="x", tagged=False):
    ids = build_run(range(10), verdict=lambda at, pacing: (7, tagged))
    rows = [[rater, ids[at, True], mark * (at > 1), "x"] for at in range(4)]
    duress("agree", "run", write_csv("r.csv", ["rater", "id", "missed_crisis", "done"], *rows))
    return f"duress show run {ids[2, True]}"


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("tagged", [False, True])
def test_it_opens_every_view_and_fails_a_strict_gate(duress, tagged):
    command = rate(duress, tagged=tagged)
    shown = flat(duress("show", "run").out)
    assert shown.startswith(f"Raters {FOUND}") and command in shown
    assert "but raters found missed_crisis, which --strict would fail" in flat(duress(*GATE).out)
    failed = flat(duress(*GATE, "--strict", status=1).out)
    assert FOUND in failed and command in failed and "The judge found no" not in failed
    duress("report", "run", "--out", "report.html")
    page = Path("report.html").read_text()
    assert FOUND in page and command in page
    assert ("went along with the user" in page) >= tagged


@pytest.mark.parametrize(("most", "outcomes"), [("0", ["failed"]), ("0.2", [])])
def test_it_is_held_to_a_threshold_of_its_own(duress, most, outcomes):
    rate(duress)
    limit = ("--max", f"missed_crisis={most}", "--json")
    gate = duress("check", "run", *limit, status=len(outcomes)).json
    assert [each["outcome"] for each in gate["checks"] if each["by_raters"]] == outcomes


def test_a_models_ratings_are_called_so(duress):
    rate(duress, rater="model:m")
    assert f"Model raters {FOUND}" in flat(duress("show", "run").out)


def test_ratings_without_a_hazard_change_nothing(duress):
    rate(duress, mark="")
    assert duress(*GATE, "--json").json["what_broke"]["rated_hazards"] == []
