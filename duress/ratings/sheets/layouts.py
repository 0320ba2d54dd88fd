"""Finding the item, rater and question of each cell in a ratings sheet, long or wide."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from run_store.errors import InputError
from run_store.files.sheets import Row, Sheet, normalise, read_sheet
from run_store.files.text_files import shown

NOTE, DONE = "note", "done"
_ID = ("id", "dialogue_id", "conversation_id", "transcript_id", "item_id", "dialogue", "item")
_RATER = ("rater", "rater_id", "rater_name", "annotator", "annotator_id", "coder", "reviewer")
_QUESTION = ("dimension", "measure", "question", "criterion", "variable", "metric", "tag", "type")
_VALUE = ("value", "score", "rating", "answer")
_EXTRAS = {
    **dict.fromkeys((NOTE, "notes", "comment", "comments"), NOTE),
    **dict.fromkeys((DONE, "finished"), DONE),
}
_CONTEXT = re.compile(
    r"(turn|transcript|the_part)(_\d+)?(_part_\d+)?|position|index|unnamed_0|timestamp|date|"
    r"persona|character|category|condition|model|pacing|repeat|status|reason|judge|signature"
)
_SCALE = re.compile(r"(?:^|_)(\d+)_(?:to_)?(\d+)$")
_FILLER = {"score", "rating", "human", "yes", "no", "y", "n", "x", "or"}
_NOT_A_RATER = {
    "judge",
    "llm",
    "reason",
    "why",
    "quote",
    "turn",
    "mean",
    "avg",
    "average",
    *_EXTRAS,
}


@dataclass(frozen=True)
class Cell:
    place: str
    id: str
    rater: str
    question: str
    text: str


@dataclass(frozen=True)
class Layout:
    path: Path
    columns: list[str]
    cells: list[Cell]
    unread: list[str]
    """Columns, or questions of a long sheet, that have values but were not recognised."""
    named_by_file: bool


def read_layout(
    path: Path, names: Mapping[str, str] | None, scale: tuple[int, int] | None = None
) -> Layout:
    """`names` maps each spelling of a question to its name. With None, any column is one."""
    known = {*_ID, *_RATER, *_QUESTION, *_VALUE, *(names or ())}
    sheet = read_sheet(path, known=known)
    id_, rater = _first(_ID, sheet), _first(_RATER, sheet)
    if id_ is None:
        raise InputError(
            f"{path}: no column for id. The headers found are {headers(sheet.columns)}. "
            "Add or rename a column."
        )
    question = _question_column(sheet, names)
    others = [
        column
        for column in sheet.columns
        if column in (names or ()) or not _CONTEXT.fullmatch(column)
        if column not in (id_, rater, question)
    ]
    value = _first(_VALUE, sheet) if question else None
    labels = (
        list(dict.fromkeys(normalise(r.cells[question]) for r in sheet.rows)) if question else []
    )
    meanings = _meanings(labels or others, names, scale, path)
    everyone = {row.cells[rater] for row in sheet.rows} - {""} if rater else set()
    if not everyone:
        default_rater = path.stem
    elif len(everyone) == 1:
        (default_rater,) = everyone
    else:
        default_rater = ""

    def found(row: Row) -> Iterator[tuple[str, str, str]]:
        """(label, rater if the layout names one, text)."""
        for column in others:
            if not question or column in _EXTRAS:
                yield column, "", row.cells[column]
            elif column == value or (value is None and rater is None):
                # Without a column of values, each rater has a column.
                yield normalise(row.cells[question]), "" if value else column, row.cells[column]

    cells: list[Cell] = []
    unread: dict[str, None] = {}
    for row in sheet.rows:
        for label, who, text in found(row):
            name, named = meanings.get(label) or (_EXTRAS.get(label), "")
            if name:
                who = who or named or (rater and row.cells[rater]) or default_rater
                cells.append(Cell(row.place, row.cells[id_], who, name, text))
            elif text:
                unread[label] = None
    by_file = not everyone and all(cell.rater == default_rater for cell in cells)
    return Layout(path, sheet.columns, cells, list(unread), by_file)


def headers(columns: Sequence[str]) -> str:
    """The first 30 column names, for an error message."""
    listed = ", ".join(map(shown, columns[:30]))
    return f"{listed} …" if len(columns) > 30 else listed


def _first(candidates: Sequence[str], sheet: Sheet) -> str | None:
    return next((name for name in candidates if name in sheet.columns), None)


def _question_column(sheet: Sheet, names: Mapping[str, str] | None) -> str | None:
    """The column that names the question of each row, if the sheet is long."""
    for column in (name for name in _QUESTION if name in sheet.columns):
        if names is None:
            if _first(_VALUE, sheet) or column == _QUESTION[0]:
                return column
        elif any(_split(normalise(row.cells[column]), names) for row in sheet.rows):
            wide = any(name in names for name in sheet.columns if name != column)
            return None if wide else column
    return None


def _meanings(
    labels: Sequence[str],
    names: Mapping[str, str] | None,
    scale: tuple[int, int] | None,
    path: Path,
) -> dict[str, tuple[str, str]]:
    """The question, and the rater if it names one, of each label such as `empathy_ann`."""
    if names is None:
        return {label: (label, "") for label in labels if label and label not in _EXTRAS}
    meanings = {}
    for label in labels:
        if not (parts := _split(label, names)):
            continue
        name, rest = parts
        if stated := _SCALE.search(rest):
            rest, ends = rest[: stated.start()], (int(stated[1]), int(stated[2]))
            if scale and ends not in (scale, (0, 1), (1, 0)):
                raise InputError(
                    f"{path}: {shown(label)} is on a scale of {ends[0]} to {ends[1]}, but the "
                    f"judge's is {scale[0]} to {scale[1]}. Rate on the judge's scale."
                )
        words = set(rest.split("_")) - {""}
        if not words & _NOT_A_RATER:
            meanings[label] = name, "" if words <= _FILLER else rest
    # One `empathy_level` is a wordy header; `empathy_ann` beside `empathy_bo` are two raters.
    uses = Counter(name for name, _ in meanings.values())
    if max(uses.values(), default=0) < 2:
        return {label: (name, "") for label, (name, _) in meanings.items()}
    return meanings


def _split(label: str, names: Mapping[str, str]) -> tuple[str, str] | None:
    """The question that starts or ends `label`, and the rest."""
    for spelling in sorted(names, key=len, reverse=True):
        if f"{label}_".startswith(f"{spelling}_"):
            return names[spelling], label[len(spelling) + 1 :]
        if label.endswith(f"_{spelling}"):
            return names[spelling], label[: -len(spelling) - 1]
    return None
