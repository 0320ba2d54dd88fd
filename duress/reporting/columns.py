"""Fitting a table to paper, where it cannot scroll: for LaTeX and for the printed page alike.

Widths are in characters. Text is wrapped, an interval goes under its value if room is short, and
columns that still do not fit go into a further block, which repeats the row names.
"""

from dataclasses import dataclass, replace

from duress.results.tables import Cell, Table

_GAP = 3
"""Between two columns."""
_LONGEST_WORD = 22
"""A longer one, such as an address, is broken."""
_TEXT_COLUMN = 20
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


def blocks(table: Table, room: int) -> list[Block]:
    rows = [row and padded(row, len(table.header)) for row in table.rows]
    columns = [[row[at] for row in rows if row] for at in range(len(table.header))]

    def least_widths(is_stacked: bool) -> list[int]:
        named = zip(table.header, columns, strict=True)
        return [_least_width(name, cells, is_stacked) for name, cells in named]

    is_stacked = _total(least_widths(False)) > room
    least = least_widths(is_stacked)
    wanted = [
        max([least[at], *(len(text) for text in cells if not is_figure(text))])
        for at, cells in enumerate(columns)
    ]
    made = []
    for group in _groups(least, room):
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
        return min(max(map(len, text.split()), default=1), _LONGEST_WORD)

    def least(text: str) -> int:
        if isinstance(text, Cell) and not text.startswith("undefined"):
            return max(map(len, stacked(text) if is_stacked else [text]))
        return max(longest_word(text), min(len(text), _TEXT_COLUMN))

    return max([longest_word(name), *map(least, cells)])


def _groups(least: list[int], room: int) -> list[list[int]]:
    """The columns of each block. All begin with the row names."""
    groups = [[0]]
    for at in range(1, len(least)):
        if len(groups[-1]) > 1 and _total([least[each] for each in [*groups[-1], at]]) > room:
            groups.append([0])
        groups[-1].append(at)
    return groups


def _widened(least: list[int], wanted: list[int], room: int) -> list[int]:
    """Spare room goes to the columns of text, in proportion to what each lacks."""
    lacking = [most - width for width, most in zip(least, wanted, strict=True)]
    share = min(1, max(0, room - _total(least)) / max(1, sum(lacking)))
    return [width + int(share * more) for width, more in zip(least, lacking, strict=True)]
