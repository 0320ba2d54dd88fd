"""A table as CSV."""

from pathlib import Path
from tempfile import TemporaryDirectory

from duress.reporting.columns import padded
from duress.results.formatting import visible
from duress.results.tables import Cell, Table
from run_store.files.sheets import write_sheet


def as_csv(table: Table, signature: str) -> bytes:
    """Unrounded numbers, rates as fractions, and a column for each end of an interval."""
    width = len(table.header)
    rows = [[_parts(text) for text in padded(row, width)] for row in table.rows if row]
    columns = [
        (at, part)
        for at in range(width)
        for part in dict.fromkeys(part for row in rows for part in row[at])
    ]
    header = [_column_name(table.header[at], part) for at, part in columns]
    notes = visible(" ".join(table.notes))
    body = [
        [*(row[at].get(part) for at, part in columns), "" if number else notes, visible(signature)]
        for number, row in enumerate(rows)
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write_sheet(path, [*header, "notes", "signature"], body)
        return path.read_bytes()


def _parts(text: str) -> dict[str, float | str | None]:
    if isinstance(text, Cell):
        return text.parts
    return {"value": None if text == "–" else visible(text)}


def _column_name(header: str, part: str) -> str:
    name = visible(header).removesuffix(" [95% interval]") or "row"
    return name if part == "value" else f"{name} {part}"
