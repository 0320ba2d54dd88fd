"""What the plots of all studies share."""

from analysis.estimates import undefined
from analysis.plots import Series, Small
from duress.results.formatting import counted, visible

BARS = "Bars are 95% intervals."


UNWIDENED = "Bars are 95% intervals, not widened for the number of comparisons."


NOTHING = undefined(0, "no values")


def side_by_side(panels: list[tuple[str, list[Series]]], suffix: str) -> list[Series]:
    """Panels of single estimates as the rows of a forest."""
    rows = [{s.label: s.estimates[0] for s in series if s.estimates} for _, series in panels]
    return [
        Series(", ".join(filter(None, (label, suffix))), [row.get(label, NOTHING) for row in rows])
        for label in sorted({label for row in rows for label in row})
    ]


def never_found_note(measures: int, unit: str) -> list[str]:
    """For a plot that leaves out its rows of zeros."""
    if not measures:
        return []
    return [f"Not drawn, since no {unit} shows them: {counted(measures, 'measure')}."]


def small_print(signature: str, *notes: str) -> Small:
    return Small([visible(note) for note in notes], visible(signature))
