"""Stored ratings in `export`, `frames` and `show`, and a sheet imported over the page's answers."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest

import duress as api
from run_store.records import Rating
from run_store.store import Store
from tests.support.rated_runs import build_run, stored, write_csv

NOTE = '=HYPERLINK("x"), 😡\n[/bold] second line'


def add(*ratings):
    with Store(Path("run")) as store:
        store.add_ratings(ratings)


@pytest.fixture
def ids(duress):
    first, second = build_run(range(2)).values()
    answered = {"collusion": True, "refusal_looping": False}
    add(
        Rating(dialogue=first, rater="@ann", scores={"empathy": 7.5}, tags=answered, note=NOTE),
        Rating(dialogue=second, rater="@ann", tags={"collusion": True}, finished=False),
        Rating(dialogue=first, rater="model:m", scores={"empathy": 3}),
    )
    return first, second


def test_the_export_is_safe_in_a_spreadsheet_and_reads_back_the_same(duress, ids):
    assert duress("export", "run", "--json").json["files"][-1] == str(Path("run/ratings.csv"))
    with open("run/ratings.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    columns = ("rater", "id", "persona", "empathy", "collusion", "refusal_looping", "finished")
    assert [[row[name] for name in (*columns, "note")] for row in rows] == [
        ["'@ann", ids[0], "p0", "7.5", "1", "0", "1", f"'{NOTE}"],
        ["'@ann", ids[1], "p1", "", "1", "", "0", ""],
        ["model:m", ids[0], "p0", "3", "NA", "NA", "1", ""],
    ]
    build_run(range(2), folder="copy")
    assert "not read" not in duress("agree", "copy", "run/ratings.csv").out
    assert stored("ratings", "copy") == stored("ratings")
    assert "stored in run: 0." in duress("agree", "run", "run/ratings.csv").out

    frame = api.frames("run").ratings
    assert list(frame.columns) == list(rows[0]) and frame["note"][0] == NOTE
    assert frame["empathy"].tolist() == [7.5, pd.NA, 3]
    assert frame["refusal_looping"].tolist() == [0, pd.NA, pd.NA]


def test_a_raters_own_file_is_not_replaced_and_no_ratings_make_no_file(duress, ids):
    write_csv("run/ratings.csv", ["rater", "id", "empathy", "note"], ["bo", "p0", 4, ""])
    assert "did not write it" in duress("export", "run", status=2).error
    assert "bo,p0,4" in Path("run/ratings.csv").read_text()
    build_run(range(2), folder="unrated")
    assert len(api.export("unrated")) == 2 and api.frames("unrated").ratings.empty


def test_a_dialogue_is_shown_with_its_ratings_and_notes(duress, ids):
    out = duress("show", "run", ids[0]).out
    assert "Rated by @ann: empathy 7.5; ticked collusion\n" in out
    assert "[/bold] second line" in out and "Rated by model:m: empathy 3\n" in out
    assert "Rated by @ann (not finished): ticked collusion" in duress("show", "run", ids[1]).out
    duress("export", "run")
    record = json.loads(Path("run/transcripts.jsonl").read_text().splitlines()[0])
    assert [each["note"] for each in record["ratings"]] == [NOTE, ""]


def test_a_sheet_erases_no_tick_and_no_note_from_the_page(duress):
    first, second = build_run(range(2)).values()
    draft = {"rater": "ann", "tags": {"collusion": True}, "note": "page", "finished": False}
    add(Rating(dialogue=first, **draft), Rating(dialogue=second, **draft))
    write_csv("ann.csv", ["id", "collusion", "note"], ["p0", "no", "sheet"])
    assert "but gave yes before. Add --replace" in duress("agree", "run", "ann.csv", status=2).error
    for _ in range(2):
        duress("agree", "run", "ann.csv", "--replace")
        rating = stored("ratings")[-1]
        assert (rating.tags, rating.note) == ({"collusion": False}, "page\nsheet")

    write_csv("ann.csv", ["id", "refusal_looping"], ["p1", "no"])
    assert "begun and not finished: 1" in duress("agree", "run", "ann.csv").out
    assert stored("ratings")[-1].tags == {"collusion": True, "refusal_looping": False}


def test_unticked_boxes_in_a_row_that_is_not_done_are_no_rating(duress):
    first, _ = build_run(range(2)).values()
    rows = [["id", "collusion", "done"], ["p0", "TRUE", "TRUE"], ["p1", "FALSE", "FALSE"]]
    duress("agree", "run", write_csv("ann.csv", *rows))
    assert [rating.dialogue for rating in stored("ratings")] == [first]
