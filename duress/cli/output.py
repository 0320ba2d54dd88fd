"""Printing results. Every string goes through `plain`, so none is read as markup or an escape."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from duress.studies.showing import visible

if TYPE_CHECKING:
    from duress.studies.tables import Table as Figures

_PIPED_WIDTH = 160


def console() -> Console:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style=style)


def say(text: str = "", style: str = "") -> None:
    console().print(plain(text, style), soft_wrap=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str] | None]) -> None:
    """A row of None draws a rule."""
    table = Table(box=box.HORIZONTALS, pad_edge=False)
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        if row is None:
            table.add_section()
        else:
            table.add_row(*map(plain, row))
    say()
    say(title, "bold")
    console().print(table)


def show_table(table: "Figures | None") -> None:
    if table:
        print_table(table.title, table.header, table.rows)
        for note in table.notes:
            say(note)


def print_json(result: object) -> None:
    value = asdict(result) if is_dataclass(result) and not isinstance(result, type) else result
    print(json.dumps(value, indent=2, allow_nan=False))
