"""Results as tables of text, so that the terminal and the report show the same figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from analysis.estimates import Estimate
from analysis.paired import Difference
from duress.results.formatting import number

POINTS = "Differences in rates are in percentage points."
MARKS = {"unvalidated": "?", "chance": "!"}
_LEGEND = {
    "unvalidated": "? The judge has not been validated on this type: see `duress validate`.",
    "chance": "! The judge was no better than chance on this type.",
}
FEW_PERSONAS = 30
SCORE_FORM, PENALTY_FORM = ".2f", ".3f"
"""How fidelity and the penalty per utterance are written."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str] | None]
    """None is a rule between groups of rows."""
    notes: list[str] = field(default_factory=list)


def ruled(*groups: list[list[str]]) -> list[list[str] | None]:
    """A table's rows, with a rule between the groups that have any."""
    rows: list[list[str] | None] = []
    for group in filter(None, groups):
        rows += [None, *group] if rows else group
    return rows


class Cell(str):
    """A figure as it is shown, which keeps its unrounded parts for CSV."""

    parts: dict[str, float | str | None]


def cell(text: str, **parts: float | str | None) -> Cell:
    made = Cell(text)
    made.parts = parts
    return made


def figure(value: float | None, form: str) -> Cell:
    return cell("–" if value is None else number(value, form), value=value)


def interval(estimate: Estimate, form: str) -> Cell:
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None:
        text = f"undefined: {estimate.why}" if estimate.n else "–"
    elif low is None or high is None:
        text = f"{number(value, form)} [no interval]"
    else:
        text = f"{number(value, form)} [{number(low, form)}, {number(high, form)}]"
    return cell(text, value=value, low=low, high=high)


def with_n(estimate: Estimate, form: str) -> Cell:
    shown = interval(estimate, form)
    return cell(f"{shown} n={estimate.n}" if estimate.n else shown, **shown.parts, n=estimate.n)


def of_planned(estimate: Estimate, planned: int, form: str) -> str:
    """With its n and what is missing, which add up to `planned`."""
    missing = f", {planned - estimate.n} missing" if estimate.n < planned else ""
    return f"{interval(estimate, form)} n={estimate.n}{missing}"


def p_value(p: float | None) -> Cell:
    return cell("<0.001", value=p) if p is not None and p < 0.001 else figure(p, ".3f")


def worst_case(difference: Difference, form: str) -> Cell:
    low, high = difference.worst_low, difference.worst_high
    return cell(f"{figure(low, form)} to {figure(high, form)}", low=low, high=high)


def marked(title: str, name: str, trust: Mapping[str, str]) -> str:
    return f"{title} {MARKS.get(trust.get(name, ''), '')}".rstrip()


def legend(trust: Mapping[str, str]) -> list[str]:
    return [text for level, text in _LEGEND.items() if level in trust.values()]


def counts(by_reason: Mapping[str, int]) -> str:
    return ", ".join(f"{n} {why.replace('_', ' ')}" for why, n in by_reason.items()) or "0"
