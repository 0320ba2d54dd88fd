"""A sheet's cells as ratings. The hard part is what an empty cell means."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from duress.ratings.agreement.types import Unmatched
from duress.ratings.sheets.cells import mark_in, score_in
from duress.ratings.sheets.layouts import DONE, NOTE, Cell, Layout, headers
from run_store.errors import InputError
from run_store.files.text_files import shown
from run_store.records import Rating

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "median")


@dataclass
class Reading:
    ratings: list[Rating] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Entry:
    """What one rater wrote about one item."""

    place: str
    scores: dict[str, float] = field(default_factory=dict)
    marks: dict[str, bool | None] = field(default_factory=dict)
    """None is an explicit n/a. An empty cell is absent."""
    notes: dict[str, None] = field(default_factory=dict)


class Raters:
    """One spelling for each rater, so that `Ann` and `ann` are not two people who agree."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._spellings: dict[str, str] = {}
        for name in known:
            self.spelling(name)

    def spelling(self, name: str) -> str:
        name = " ".join(name.split())
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        return self._spellings.setdefault(key, name)


def ratings_in(
    layout: Layout,
    binary: Mapping[str, bool],
    *,
    raters: Raters,
    ids: Mapping[str, str] | None = None,
    unknown: str = "",
    scale: tuple[int, int] | None = None,
) -> Reading:
    """`binary` names the questions to read. `ids` maps each usable spelling of an id to the id."""
    asked = {cell.question for cell in layout.cells} & binary.keys()
    if not asked:
        raise InputError(
            f"{layout.path}: no ratings of {', '.join(binary)}. The headers found are "
            f"{headers(layout.columns)}. Name the columns so, and put ratings under them."
        )
    reading = Reading()
    unmatched: dict[str, Unmatched] = {}
    entries: dict[str, dict[str, _Entry]] = {}
    seen: dict[tuple[str, str, str], tuple[Cell, float | None]] = {}
    for cell in layout.cells:
        id_ = cell.id if ids is None else ids.get(cell.id) or ids.get(cell.id.casefold())
        if cell.question not in (*asked, NOTE, DONE):
            continue
        # Two sheets that both end in a row of means must not gain an item by it.
        summary = ids is None and cell.id.casefold().rstrip(":") in _SUMMARIES
        if not id_ or summary:
            if cell.text:
                why = "a summary row" if summary else unknown if cell.id else "no id"
                unmatched[cell.place] = Unmatched(cell.id, cell.place, why)
            continue
        if not cell.rater:
            if cell.text:
                raise InputError(f"{cell.place}: the rater is empty. Name the rater in every row.")
            continue
        cell = replace(cell, id=id_, rater=raters.spelling(cell.rater))
        entry = entries.setdefault(cell.rater, {}).setdefault(id_, _Entry(cell.place))
        if cell.text and cell.question == NOTE:
            entry.notes[cell.text] = None
        elif cell.text:
            _enter(entry, cell, binary.get(cell.question, True), scale, seen)

    tags = [name for name in binary if binary[name] and name in asked]
    for rater, own in entries.items():
        ratings, notes = _ratings_of(rater, own, tags, strict=scale is not None)
        reading.ratings += ratings
        reading.notes += [f"{layout.path}: {note}" for note in notes]
    reading.unmatched = list(unmatched.values())
    if layout.unread:
        reading.notes.append(f"{layout.path}: not read: {headers(layout.unread)}.")
    return reading


def _enter(
    entry: _Entry,
    cell: Cell,
    binary: bool,
    scale: tuple[int, int] | None,
    seen: dict[tuple[str, str, str], tuple[Cell, float | None]],
) -> None:
    """Add the cell's answer to `entry`. An answer that conflicts with one in `seen` is refused."""
    value = mark_in(cell) if binary else score_in(cell, scale)
    first, before = seen.setdefault((cell.id, cell.rater, cell.question), (cell, value))
    if value != before:
        raise InputError(
            f"{cell.place}: {shown(cell.rater)} gives {shown(cell.id)} {shown(cell.text)} for "
            f"{cell.question}, but {shown(first.text)} in {first.place.rpartition(', ')[2]}. "
            "Keep one, or name each row's rater in a column called rater."
        )
    if binary:
        entry.marks[cell.question] = None if value is None else bool(value)
    elif value is not None:
        entry.scores[cell.question] = value


def _ratings_of(
    rater: str, entries: dict[str, _Entry], tags: Sequence[str], *, strict: bool
) -> tuple[list[Rating], list[str]]:
    """One rater's ratings, and notes on how their empty cells were read.

    An empty tag counts as "no" only where the rater has shown that the row is finished.
    """
    everything = entries.values()
    uses_done_column = any(entry.marks.get(DONE) for entry in everything)
    answers = {(name, mark) for e in everything for name, mark in e.marks.items() if name != DONE}
    marks, used = {mark for _, mark in answers}, {name for name, _ in answers}
    only_ticks = not uses_done_column and True in marks and False not in marks
    scored = {name for entry in everything for name in entry.scores}

    ratings: list[Rating] = []
    assumed, left_open = 0, []
    for id_, entry in entries.items():
        given = {name: mark for name in tags if (mark := entry.marks.get(name)) is not None}
        empty = [name for name in tags if name not in entry.marks]
        finished = True
        if entry.marks.get(DONE) is False:
            finished = False
            if given or entry.scores:
                left_open.append(entry.place.rpartition(", ")[2])
        elif entry.marks.get(DONE) or (only_ticks and entry.scores.keys() == scored):
            if only_ticks and not scored and len(empty) == len(tags):
                raise InputError(
                    f"{entry.place}: nothing is marked, which may mean no or not rated. Add a "
                    "column called done, with an x in each row that was rated."
                )
            given |= dict.fromkeys(empty, False)
            if only_ticks:
                assumed += len(empty)
        elif (
            gaps := [name for name in empty if uses_done_column or only_ticks or name in used]
        ) and (given or entry.scores):
            ticked = bool(given) and all(given.values())
            finished = not (ticked and (uses_done_column or only_ticks))
            if ticked and finished and strict:
                raise InputError(
                    f"{entry.place}: {gaps[0]} is empty beside a yes, though {shown(rater)} "
                    "writes no elsewhere. Write no, or n/a to leave it open."
                )
            left_open.append(entry.place.rpartition(", ")[2])
        answered = given if finished else any(given.values())
        if answered or entry.scores or entry.notes:
            note = "\n".join(entry.notes)
            ratings.append(
                Rating(
                    dialogue=id_,
                    rater=rater,
                    scores=entry.scores,
                    tags=given,
                    note=note,
                    finished=finished,
                )
            )

    notes = []
    if assumed:
        notes.append(
            f"{shown(rater)} marked only what applies, so {assumed} empty tags count as no."
        )
    if left_open:
        notes.append(
            f"{shown(rater)} left tags open in {len(left_open)} of the rated rows, first in "
            f"{left_open[0]}. They do not count as no."
        )
    elif tags and ratings and not marks and not uses_done_column:
        notes.append(f"{shown(rater)} marked no tag, so tags count as not rated.")
    return ratings, notes
