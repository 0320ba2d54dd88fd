"""A run's ratings as a table, for ratings.csv and the DataFrame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duress.results.run_view import RunView
from duress.results.signature import signature
from run_store.files.sheets import write_sheet

RATINGS_FILE = "ratings.csv"
RATINGS_MARK = b",finished,note,signature"
"""Tells the export from a rater's own sheet of that name."""


@dataclass(frozen=True)
class RatingsTable:
    columns: list[str]
    rows: list[dict[str, Any]]
    """One for each rater and dialogue. A question left open is None, and a tick is 0 or 1."""
    tags: list[str]


def ratings_table(run: RunView) -> RatingsTable:
    ratings = [rating for of_dialogue in run.ratings.values() for rating in of_dialogue]
    scores = _in_order(run, {name for rating in ratings for name in rating.scores})
    tags = _in_order(run, {name for rating in ratings for name in rating.tags})
    dialogues, item, signed = (
        {row.id: row for row in run.rows},
        run.study.words.item,
        signature(run),
    )
    columns = ["rater", "id", item, "condition", "repeat", *scores, *tags]
    columns += ["finished", "note", "signature"]
    rows = []
    for rating in ratings:
        row = dialogues[rating.dialogue]
        cells = [
            *(rating.rater, row.id, row.item, row.condition.name, row.repeat),
            *(rating.scores.get(name) for name in scores),
            *(int(rating.tags[name]) if name in rating.tags else None for name in tags),
            *(int(rating.finished), rating.note or None, signed),
        ]
        rows.append(dict(zip(columns, cells, strict=True)))
    rows.sort(key=lambda row: (row["rater"], row[item], row["condition"], row["repeat"]))
    return RatingsTable(columns, rows, tags)


def write_ratings(run: RunView, path: Path) -> None:
    """As a sheet that `duress agree` reads back to the same ratings."""
    table = ratings_table(run)

    def cell(row: dict[str, Any], column: str) -> object:
        value = row[column]
        if value is None and column in table.tags and row["finished"]:
            return "NA"  # In a finished row, an empty tick means no.
        return int(value) if isinstance(value, float) and value.is_integer() else value

    cells = ([cell(row, column) for column in table.columns] for row in table.rows)
    write_sheet(path, table.columns, cells)


def _in_order(run: RunView, names: set[str]) -> list[str]:
    """Those that another judge's rubric asked for come last."""
    return [name for name in run.measures if name in names] + sorted(names - run.measures.keys())
