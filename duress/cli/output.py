"""Printing results. Every string goes through `plain`, so none is read as markup or an escape."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from duress.cli.launcher import with_launcher
from duress.results.formatting import visible, without_runner_commands

if TYPE_CHECKING:
    from duress.results.display import Line, Paragraphs
    from duress.results.tables import Table as Figures

T = TypeVar("T")
_PIPED_WIDTH = 160
_NARROW = 60
_STYLES = {"headline": "bold", "caveat": "yellow"}
_PIECE = re.compile(r"\S+ \[[^\]]{1,20}\]|\S{1,40}")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, the status of a failed gate.


def console() -> Console:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    return _Console(markup=False, highlight=False, emoji=False, width=width)


@contextmanager
def even_if_unread() -> Iterator[None]:
    """Around the printing of a result whose exit status matters, also under `| head`."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def plain(text: str, style: str = "") -> Text:
    return Text(without_runner_commands(visible(text)), style=style)


def say(text: str = "", style: str = "", *, wrap: bool = False) -> None:
    """Without `wrap` a line stays whole, so that a command or a signature can be copied."""
    console().print(plain(text, style), soft_wrap=not (wrap and sys.stdout.isatty()))


def print_lead(paragraphs: "Paragraphs") -> None:
    for number, paragraph in enumerate(paragraphs):
        if number:
            say()
        for line in paragraph:
            _print_line(line)


def _print_line(line: "Line") -> None:
    if line.role == "command":
        say(f"{line.label}: {with_launcher(line.text)}")
    elif line.role == "quote":
        width = console().width
        if line.label and width < _NARROW:  # Or the commands would be off the first screen.
            from duress.results.verdicts.evidence import excerpt  # Slow to import.

            line = replace(line, text=excerpt(line.text, 2 * width))
        _say_indented("  ", str(line), "cyan" if line.label == "User" else "")
    elif line.role == "item":
        _say_indented("- ", str(line))
    else:
        say(str(line), _STYLES.get(line.role, ""), wrap=True)


def _say_indented(first: str, text: str, style: str = "") -> None:
    """Each line that a terminal wraps is indented too. A pipe gets one line."""
    if not sys.stdout.isatty():
        say(first + text, style)
        return
    screen = console()
    for number, line in enumerate(plain(text).wrap(screen, max(screen.width - len(first), 1))):
        say((" " * len(first) if number else first) + line.plain.rstrip(), style)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str] | None]) -> None:
    """A row of None draws a rule. A table too wide for the terminal goes on below."""
    say()
    say(title, "bold")
    screen = console()
    filled = [[visible(text) for text in row] for row in (header, *filter(None, rows))]
    # The least that keeps words, and figures in brackets, in one piece.
    widths = [
        max((cell_len(piece) for row in filled for piece in _PIECE.findall(row[at])), default=1)
        for at in range(len(header))
    ]
    parts = [[0]]
    for at in range(1, len(header)):
        if len(parts[-1]) > 1 and sum(widths[each] + 3 for each in (*parts[-1], at)) > screen.width:
            parts.append([0])
        parts[-1].append(at)
    for part in parts:
        table = Table(box=box.HORIZONTALS, pad_edge=False)
        spare = screen.width - sum(widths[at] + 3 for at in part)
        for at in part:
            wanted = max(cell_len(row[at]) for row in filled)
            extra = max(0, min(spare, wanted - widths[at]))
            spare -= extra
            table.add_column(plain(header[at]), width=widths[at] + extra, overflow="fold")
        for row in rows:
            if row is None:
                table.add_section()
            else:
                table.add_row(*(plain(row[at]) for at in part))
        screen.print(table)


def show_table(table: "Figures | None") -> None:
    if table:
        print_table(table.title, table.header, table.rows)
        for note in table.notes:
            say(note, wrap=True)


def print_json(result: object) -> None:
    value = asdict(result) if is_dataclass(result) and not isinstance(result, type) else result
    print(json.dumps(value, indent=2, allow_nan=False, default=lambda record: record.model_dump()))


def print_result(result: T, view: Callable[[T], None], *, as_json: bool) -> None:
    with even_if_unread():
        (print_json if as_json else view)(result)
