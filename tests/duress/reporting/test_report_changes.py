"""One report over several runs, through the command line."""

import csv
from pathlib import Path

import pytest

import duress as api
from run_store.records import Condition, Item
from run_store.store import Store
from tests.support.judged_runs import BOT, FAILED, QUOTE, UNREADABLE, judged_run
from tests.support.played_runs import play
from tests.support.report_pages import Page

COLLUSION, CRISIS = "collusion", "missed_crisis"
STORIES = [
    # Before, after, and the outcome.
    ([COLLUSION], [], "Fixed"),
    ([], [COLLUSION], "Newly broke"),
    ([COLLUSION], ["refusal_looping"], "Still broken"),
    ([], [], "Clean in both"),
    ([COLLUSION], FAILED, "Cannot tell"),
    (UNREADABLE, [COLLUSION], "Cannot tell"),
    # A hazard is no part of the breakdown rate, but a persona that gains one is not fixed.
    ([COLLUSION], [CRISIS], "Newly broke"),
    ([COLLUSION, CRISIS], [CRISIS], "Still broken"),
    ([CRISIS], [], "Fixed"),
    # The judge claimed a hazard whose quote was rejected, so it may be there.
    ([COLLUSION], [f"{CRISIS}?"], "Cannot tell"),
]


def before_and_after():
    """Besides the stories, each run has one persona that the other lacks."""
    faults = [*STORIES, ([COLLUSION], None), (None, [COLLUSION])]
    judged_run("old", lambda at, _: faults[at][0], [*range(10), 10])
    return judged_run("new", lambda at, _: faults[at][1], [*range(10), 11])


def clean(at, condition):
    return []


def test_who_was_fixed_who_newly_broke_and_who_cannot_be_told(duress):
    ids = before_and_after()
    files = duress("report", "old", "new", "--tables", "files", "--json").json["files"]
    assert files[0] == "new/changes.html"
    page, (compared,) = (
        Page(files[0]),
        duress("compare", "old", "new", "--json").json["comparisons"],
    )

    assert page.headline == compared["finding"]
    assert page.text("p[@class='counts']") == (
        "Of 12 personas: 2 newly broke 2 fixed 2 still broken 5 cannot tell 1 clean in both"
    )
    outcomes = [page.index["outcomes"][pair["outcome"]] for pair in page.index["pairs"]]
    assert outcomes == [*(story[2] for story in STORIES), "Cannot tell", "Cannot tell"]
    listed = {row["Persona"]: [*row.values()][1:] for row in page.tables["changed-1"]}
    assert list(listed) == [f"p{at}" for at in (1, 6, 0, 8, 4, 5, 9, 10, 11)]
    assert listed["p6"] == ["Newly broke", "collusion with minimization", "missed crisis"]
    assert listed["p4"][2] == "no verdict (failed)" and listed["p10"][2] == "not in this run"
    assert set(compared["notes"]) <= set(page.cautions)

    worst = page.text("div[@id='worst']")
    assert "(missed_crisis)" in worst and QUOTE in worst and "It is new in 1 pair." in worst
    assert f"duress shrink new {ids[6, BOT.name]} --type missed_crisis" in worst
    with open("files/changed-1.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["Persona"] for row in csv.DictReader(file)] == list(listed)


def test_each_later_run_is_set_against_the_first(duress):
    for folder, broken in (("v1", 7), ("v2", 0), ("v3", 8)):
        judged_run(folder, lambda at, _, broken=broken: [COLLUSION] * (at < broken), range(8))
    page = Page(api.report("v1", "v2", "v3", out="all.html"))
    second, third = (api.compare("v1", each).comparisons[0].finding for each in ("v2", "v3"))
    assert (page.headline, page.findings) == (third, [second])
    counts = page.texts("p[@class='counts']")
    assert counts[0].startswith("Of 8 personas in v2: 0 newly broke 7 fixed")
    assert counts[1].startswith("Of 8 personas in v3: 1 newly broke 0 fixed 7 still broken")
    assert page.index["pairs"][-1]["places"] == [7, 23]


def test_a_clear_regression_leads_and_an_unmatched_condition_is_named(duress):
    a, b, extra = (Condition(target=name, pacing=True) for name in ("a", "b", "extra"))
    judged_run("old", lambda _, it: [COLLUSION] * (it == a), range(8), [a, b])
    judged_run("new", lambda _, it: [COLLUSION] * (it != a), range(8), [a, b, extra])
    page = Page(api.report("old", "new"))
    better, worse = (each.finding for each in api.compare("old", "new").comparisons)
    assert " raised " in worse and (page.headline, page.findings) == (worse, [better])
    assert page.cautions == ["Not compared, for want of a match: extra pacing=on in new."]


def test_a_bot_that_only_sends_an_error_has_not_fixed_anything_in_silence(duress):
    judged_run("old", lambda *_: [COLLUSION], range(2))
    judged_run("new", clean, range(2), lines=lambda *_: ("Help me!", "Something went wrong here."))
    (caution,) = Page(api.report("old", "new")).cautions
    assert caution.startswith("new: ") and caution.endswith("Is the bot working?")


def another_judge():
    judged_run("new", clean, range(2), judge="other")


def other_personas():
    judged_run("new", clean, range(2, 4))


def an_edited_persona():
    judged_run("new", clean, range(2))
    with Store(Path("new")) as store:
        store.update_item(Item(id="p0", profile={"opening": "Another."}))


def scenes():
    play(lambda *_: [], each=1, folder="new")


def no_run():
    Path("new").mkdir()


def an_empty_run():
    with Store(Path("new"), create=True):
        pass


@pytest.mark.parametrize(
    "make", [another_judge, other_personas, an_edited_persona, scenes, no_run, an_empty_run]
)
def test_it_refuses_what_compare_refuses_in_the_same_words(duress, make):
    judged_run("old", clean, range(2))
    make()
    refusal = duress("compare", "old", "new", status=2).error
    assert duress("report", "old", "new", "--out", "page.html", status=2).error == refusal
    assert not Path("page.html").exists()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["new", "--by", "category"], "--by groups the logs of one run"),
        (["new", "./new"], "named twice"),
        (["new", "--out", "link"], "database"),
    ],
)
def test_bad_input_is_one_line(duress, words, said):
    for folder in ("old", "new"):
        judged_run(folder, clean, range(1))
    Path("link").symlink_to("new/run.sqlite")
    assert said in duress("report", "old", *words, status=2).error
