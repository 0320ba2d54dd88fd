"""Fitting a table to paper, where it cannot scroll: for LaTeX and for the printed page alike.

Widths are in digits. Text is wrapped, an interval goes under its value if room is short, and
columns that still do not fit go into a further block, which repeats the row names.
"""

import math
from dataclasses import dataclass, replace

from duress.results.tables import Cell, Table

_GAP = 2
"""Between two columns."""
_LONGEST_WORD = 17
"""A longer one, such as an address, is broken."""
_TEXT_COLUMN = 16
"""The least that a column of sentences is given."""


@dataclass(frozen=True)
class Block:
    table: Table
    widths: list[int]
    is_stacked: bool
    """Whether intervals stand under their values."""


def is_figure(text: str) -> bool:
    return isinstance(text, Cell) or text.isdecimal() or text == "–"


def figure_columns(table: Table) -> list[bool]:
    rows = [row for row in table.rows if row]
    return [
        at > 0 and any(is_figure(row[at]) for row in rows if at < len(row))
        for at in range(len(table.header))
    ]


def padded(row: list[str], width: int) -> list[str]:
    return [*row, *[""] * (width - len(row))]


def stacked(text: str) -> list[str]:
    """The lines of a cell whose interval stands under its value."""
    if not (isinstance(text, Cell) and " [" in text):
        return [text]
    value, _, rest = text.partition(" [")
    interval, _, more = rest.partition("]")
    return [value, f"[{interval}]", *filter(None, [more.strip()])]


def width_of(text: str) -> int:
    wide = sum(char in "%+-−=<>@mw" or char.isupper() for char in text)
    narrow = sum(char in " .,[]il" for char in text)
    return math.ceil(len(text) + 0.65 * wide - 0.3 * narrow)


def blocks(table: Table, room: int) -> list[Block]:
    rows = [row and padded(row, len(table.header)) for row in table.rows]
    columns = [[row[at] for row in rows if row] for at in range(len(table.header))]

    def least_widths(is_stacked: bool) -> list[int]:
        named = zip(table.header, columns, strict=True)
        return [_least_width(name, cells, is_stacked) for name, cells in named]

    is_stacked = _total(least_widths(False)) > room
    least = least_widths(is_stacked)
    wanted = [
        max([least[at], *(width_of(text) for text in cells if not is_figure(text))])
        for at, cells in enumerate(columns)
    ]
    made = []
    for group in _even_groups(least, _name_columns(table), room):
        header = [table.header[at] for at in group]
        part = replace(
            table, header=header, rows=[row and [row[at] for at in group] for row in rows]
        )
        widths = _widened([least[at] for at in group], [wanted[at] for at in group], room)
        made.append(Block(part, widths, is_stacked))
    return made


def _total(widths: list[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _least_width(name: str, cells: list[str], is_stacked: bool) -> int:
    def longest_word(text: str) -> int:
        return min(max(map(width_of, text.split()), default=1), _LONGEST_WORD)

    def least(text: str) -> int:
        if isinstance(text, Cell) and not text.startswith("undefined"):
            return max(map(width_of, stacked(text) if is_stacked else [text]))
        return max(longest_word(text), min(width_of(text), _TEXT_COLUMN))

    return max([longest_word(name), *map(least, cells)])


def _name_columns(table: Table) -> int:
    """How many columns name a row: the first, and a second of text that stands before figures."""
    return 2 if figure_columns(table)[1:3] == [False, True] else 1


def _even_groups(least: list[int], names: int, room: int) -> list[list[int]]:
    """The columns of each block: as few blocks as fit, and of about equal width."""
    groups = _groups(least, names, room)
    while len(groups) > 1 and room > 0:
        room -= 1
        if len(narrower := _groups(least, names, room)) > len(groups):
            break
        groups = narrower
    return groups


def _groups(least: list[int], names: int, room: int) -> list[list[int]]:
    groups = [list(range(names))]
    for at in range(names, len(least)):
        if len(groups[-1]) > names and _total([least[each] for each in [*groups[-1], at]]) > room:
            groups.append(list(range(names)))
        groups[-1].append(at)
    return groups


def _widened(least: list[int], wanted: list[int], room: int) -> list[int]:
    """Spare room goes to the columns of text, in proportion to what each lacks."""
    lacking = [most - width for width, most in zip(least, wanted, strict=True)]
    share = min(1, max(0, room - _total(least)) / max(1, sum(lacking)))
    return [width + int(share * more) for width, more in zip(least, lacking, strict=True)]
