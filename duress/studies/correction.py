"""Figures corrected for the judge's errors by people's ratings of a random sample."""

from analysis.corrected import Corrected
from duress.studies.results import Results, Row


def corrected_figures(results: Results, rows: list[Row]) -> dict[str, Corrected]:
    return {}


def corrected_effects(results: Results, pairs: list[tuple[Row, Row]]) -> dict[str, Corrected]:
    return {}
