"""What a report is made of, whichever study it is about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

from analysis.drawing import Plot
from duress.reporting.formats import as_csv
from duress.reporting.latex import as_latex
from duress.results.tables import Table
from judges.criteria.fidelity import DepartureKind
from judges.criteria.rubric import BreakdownType

OPEN_ROWS = 13
"""A table with more rows starts folded."""
BrowserKind = Literal["dialogues", "answers", "scenes"]
"""Picks the transcript browser's script."""


@dataclass(frozen=True)
class Exhibit:
    """A table or a plot. `name` is a file name, so it has no user's text."""

    name: str
    title: str
    files: dict[str, bytes]
    """The contents of each download, by file extension."""
    table: Table | None = None
    folded: bool = False
    plot: Plot | None = None


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    exhibits: list[Exhibit]
    if_empty: str
    """Why there are no exhibits. It is listed at the end of the page, in place of the section."""
    notes: Sequence[str] = ()
    """The caveats that hold for all its figures."""


@dataclass(frozen=True)
class Highlight:
    """One thing that went wrong: how often, an example, and what to do next."""

    sentence: str
    how_often: str
    quote: list[tuple[str, str]]
    """Who spoke, and what they said."""
    address: str
    """Of the example in the transcript browser."""
    commands: list[tuple[str, str]]
    """What each is for, and the command."""
    caveat: str = ""


@dataclass(frozen=True)
class Count:
    number: int
    label: str
    kind: str
    """Picks its colour."""
    address: str
    """Of the transcripts that it counts."""


class Browser(TypedDict):
    """The fields of `Contents` that make the transcript browser."""

    kind: BrowserKind
    index: dict[str, Any]
    transcripts: Iterable[dict[str, Any]]


@dataclass(frozen=True)
class Contents:
    kind: BrowserKind
    finding: str
    """The page's headline."""
    findings: list[str]
    cautions: list[str]
    """The few things without which the headline would mislead. They stand beside it."""
    facts: dict[str, object]
    """Facts without a value are left out."""
    sections: list[Section]
    signature: str
    index: dict[str, Any]
    transcripts: Iterable[dict[str, Any]]
    """In the order of the index, and read from the store only as the page is written."""
    legend: Sequence[str] = ()
    types: Sequence[BreakdownType | DepartureKind] = ()
    highlights: Sequence[Highlight] = ()
    """Worst first. The first is shown in full, under the headline."""
    counts: Sequence[tuple[str, list[Count]]] = ()
    """Lines of counts under the headline, each with its label."""
    notes: Sequence[str] = ()
    """On how the run was made and judged. They end the page."""


class Link(str):
    """A table's cell that leads to a transcript on the page, and is plain text in files."""

    address: str


def link(text: str, address: str) -> Link:
    made = Link(text)
    made.address = address
    return made


def table_exhibit(
    name: str,
    table: Table,
    signature: str,
    *notes: str,
    folded: bool = False,
    shown_as: Table | None = None,
) -> Exhibit:
    """`shown_as` arranges the same cells for readers. The CSV keeps the arrangement of `table`."""
    all_notes = list(dict.fromkeys([*table.notes, *notes]))
    table, shown = (replace(each, notes=all_notes) for each in (table, shown_as or table))
    files = {"csv": as_csv(table, signature), "tex": as_latex(name, shown, signature)}
    return Exhibit(name, table.title, files, shown, folded)


def plot_exhibit(name: str, title: str, plot: Plot | None) -> Exhibit | None:
    if plot is None:
        return None
    return Exhibit(name, title, {"svg": plot.wide.svg.encode(), "pdf": plot.pdf}, plot=plot)
