"""Rearranging a table for the page, with the same cells."""

from collections.abc import Sequence
from dataclasses import replace

from duress.results.tables import Cell, Table, ruled

_MOST_COLUMNS = 6


def with_counts(table: Table, counted: Sequence[int], planned: Sequence[int]) -> Table:
    """Ends each column with its n and with what is missing, which add up to `planned`."""
    rows = [row for row in table.rows if row is None or row[0] != "n"]
    if rows and rows[-1] is not None:
        rows.append(None)
    missing = (str(whole - n) for n, whole in zip(counted, planned, strict=True))
    return replace(table, rows=[*rows, ["n", *map(str, counted)], ["Missing", *missing]])


def commonest_first(table: Table, *, leading: int = 0) -> Table:
    """A table of rates that ends in n and Missing, turned so that each rate is a row.

    The first `leading` rates stay on top. Those that are zero or absent everywhere go below a rule.
    With many conditions the turned table would be the wider one, so it is left as it is.
    """
    conditions = [row for row in table.rows if row]
    if len(conditions) > _MOST_COLUMNS:
        return table
    names, *rates, n, missing = (list(each) for each in zip(table.header, *conditions, strict=True))
    top, rest = rates[:leading], sorted(rates[leading:], key=_highest, reverse=True)
    found = [row for row in rest if _highest(row) > 0]
    rows = ruled([*top, *found], rest[len(found) :], [n, missing])
    return replace(table, header=["", *names[1:]], rows=rows)


def _highest(row: list[str]) -> float:
    values = (each.parts["value"] for each in row if isinstance(each, Cell))
    return max((value for value in values if isinstance(value, int | float)), default=-1)
