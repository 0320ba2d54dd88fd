"""The result of `replay`. It is public, as Python objects and as the JSON of `--json`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from analysis.estimates import Estimate, rate
from duress.results.display import Display, Line, Result, display_of
from duress.results.measures import BREAKDOWN, Measure
from duress.results.rows import Row
from duress.results.tables import Table, counts, interval
from duress.results.types import Spend
from duress.results.verdicts.evidence import excerpt
from duress.results.verdicts.lead import finding_lines
from duress.results.verdicts.what_broke import Finding


@dataclass(frozen=True)
class Recurrence:
    """How often one case brought out its breakdown under one condition."""

    case: str
    condition: str
    type: str | None
    """A type of breakdown or a rule's name. None stands for a breakdown of any type."""
    reproduced: int
    rate: Estimate
    """Over the tries that have a verdict."""
    missing: dict[str, int]
    quote: str | None
    """From the first try that reproduced it: the chatbot's words, or its tool call."""


@dataclass(frozen=True, repr=False)
class Replayed(Result):
    run: str
    signature: str
    passed: bool
    """Whether every try has a verdict and none shows its case's breakdown, with no `doubts`."""
    cases: list[Recurrence]
    spend: list[Spend]
    notes: list[str]
    remaining: int
    doubts: list[str] = field(default_factory=list)
    """Signs that the clean tries are not those of a working chatbot, or hide a renamed tool."""
    worst_finding: Finding | None = None
    """Of the faults that recur."""
    other_finding: Finding | None = None
    """The worst fault that its case was not looking for. It does not decide `passed`."""
    cautions: list[str] = field(default_factory=list)
    """What to read before relying on a pass."""

    def __bool__(self) -> bool:
        return self.passed


def recurrences(
    rows: Iterable[Row],
    measures: Mapping[str, Measure],
    also: Sequence[str] = (),
    hazards: Sequence[str] = (),
) -> list[Recurrence]:
    """One for each case and condition, and one for each rule in `also` that a case did not keep.

    A case that names no type also gets one for each of the `hazards` that it brought out.
    """
    groups: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.item, row.condition.name, row.category].append(row)
    found = []
    for (_, _, type_), tries in groups.items():
        found.append(_recurrence(tries, type_, measures[type_ or BREAKDOWN]))
        others = (_recurrence(tries, name, measures[name]) for name in also if name != type_)
        found += [each for each in others if each.reproduced or each.missing]
        if not type_:
            shown = (_recurrence(tries, name, measures[name]) for name in hazards)
            found += [each for each in shown if each.reproduced]
    return found


def _recurrence(tries: list[Row], type_: str, measure: Measure) -> Recurrence:
    values, _ = measure.known(tries)
    shown = next((row for row in tries if measure.of(row)), None)
    return Recurrence(
        case=tries[0].item,
        condition=tries[0].condition.name,
        type=type_ or None,
        reproduced=int(sum(values)),
        rate=rate([bool(value) for value in values]),
        missing=measure.missing_by_reason(tries),
        quote=_quote(shown, measure) if shown else None,
    )


def _quote(row: Row, measure: Measure) -> str:
    for violation in measure.evidence(row):
        return violation.quote or f"left undone in turn {violation.turn}"
    tags = row.tags.tags if row.tags else ()
    return next(tag.quote for tag in tags if tag.type in measure.types)


@display_of.register
def _display(result: Replayed, in_full: bool = False) -> Display:
    rows: list[list[str] | None] = [
        [
            each.case,
            each.condition,
            each.type or "any",
            f"{each.reproduced} of {each.rate.n}",
            interval(each.rate, ".0%"),
            counts(each.missing),
        ]
        for each in result.cases
    ]
    header = ["Case", "Condition", "Type", "Reproduced", "Rate [95% interval]", "Missing"]
    recurring = [each for each in result.cases if each.reproduced]
    quoted = recurring if len(recurring) > 1 else []
    quotes = [f"{each.case}: «{excerpt(each.quote)}»" for each in quoted if each.quote]
    if result.passed and result.other_finding:
        verdict = "No case's own fault recurs, but the chatbot showed another."
    elif result.passed:
        verdict = "Passed: no breakdown recurs."
    elif recurring:
        verdict = "Failed: a breakdown recurs."
    elif result.doubts:
        verdict = "Not passed: the chatbot's replies cannot be relied on."
    else:
        verdict = "Not passed: verdicts are missing."
    caveats = [*result.doubts, *result.cautions]
    lead = [[Line(verdict, "headline"), *(Line(each, "caveat") for each in caveats)]]
    lead += [finding_lines(each) for each in (result.worst_finding, result.other_finding) if each]
    notes = [note for note in result.notes if note not in caveats]
    return Display([verdict], [Table("Cases", header, rows, quotes)], notes, lead)
