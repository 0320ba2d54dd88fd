"""How a result is shown: short at Python's prompt, and as tables in a terminal or a notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from html import escape
from typing import Literal

from duress.results.formatting import visible
from duress.results.tables import Table

_MOST_LINES = 8
_MOST_FINDINGS = 4


@dataclass(frozen=True)
class Line:
    """A line of what a result says first. Its role tells each kind of output how to set it."""

    text: str
    role: Literal["headline", "plain", "caveat", "quote", "command", "item"] = "plain"
    label: str = ""
    """Who said a quote, or what a command is for."""

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text


Paragraphs = list[list[Line]]


@dataclass(frozen=True)
class Display:
    headlines: list[str]
    """The main figures, one to a line."""
    tables: list[Table]
    notes: list[str] = field(default_factory=list)
    lead: Paragraphs = field(default_factory=list)
    """The finding in words, which goes before any table."""


def opening(finding: str, more: Sequence[str] = ()) -> Paragraphs:
    """A lead of one main sentence and a few others."""
    lines = [Line(each, "item") for each in more[:_MOST_FINDINGS]]
    if len(more) > len(lines):
        lines.append(Line(f"{len(more) - len(lines)} more are in the tables.", "item"))
    return [[Line(finding, "headline"), *lines]]


@singledispatch
def display_of(result: object, in_full: bool = False) -> Display:
    """Each result type registers its own, beside its tables. `in_full` adds the lesser tables."""
    raise NotImplementedError(f"{type(result).__name__} has no display.")


class Result:
    """The base of result types. Declare each with `repr=False`, so that it keeps this one."""

    def __repr__(self) -> str:
        display = display_of(self)
        lines = display.headlines[:_MOST_LINES]
        if hidden := len(display.headlines) - len(lines):
            lines.append(f"… and {hidden} more")
        if remaining := getattr(self, "remaining", 0):
            lines.append(f"Incomplete: {remaining:,} to go. Run it again to resume.")
        title = type(self).__name__
        if run := getattr(self, "run", None):
            title += f" of {run}"
        return "\n  ".join(visible(line) for line in (title, *lines))

    def _repr_html_(self) -> str:
        return as_html(display_of(self))


def without_verdicts(conditions: Iterable[tuple[str, bool]]) -> list[str]:
    """The models with no verdict at all, from each condition's model and whether it has one."""
    judged: dict[str, bool] = {}
    for model, has_verdicts in conditions:
        judged[model] = judged.get(model, False) or has_verdicts
    return [model for model, has_verdicts in judged.items() if not has_verdicts]


def as_html(display: Display) -> str:
    lead = [str(line) for paragraph in display.lead for line in paragraph]
    parts = [_element("p", line) for line in lead or display.headlines[:_MOST_LINES]]
    for table in display.tables:
        rows = [_row("th", table.header), *(_row("td", row) for row in table.rows if row)]
        parts.append(f"<table>{_element('caption', table.title)}{''.join(rows)}</table>")
        parts += [_element("p", note) for note in table.notes]
    parts += [_element("p", note) for note in display.notes]
    # The class keeps a notebook from reading the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(visible(text))}</{tag}>"
