"""What became of each persona from one run to another: fixed, newly broken, or not to be told."""

from collections.abc import Sequence
from dataclasses import dataclass

from duress.results.comparison.between_runs import tool_changes
from duress.results.comparison.pairing import Side, contrasts, paired_rows
from duress.results.comparison.tables import judged_effects
from duress.results.formatting import listed
from duress.results.measures import ACCURACY, BREAKDOWN, DEPARTED, INDEPENDENT, Measure
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.types import Comparison, Comparisons
from duress.results.verdicts.rules import ANY_RULE

OUTCOMES = {
    "broke": "Newly broke",
    "fixed": "Fixed",
    "still": "Still broken",
    "unknown": "Cannot tell",
    "neither": "Clean in both",
}
_BY_FAULTS = {
    (False, True): "broke",
    (True, False): "fixed",
    (True, True): "still",
    (False, False): "neither",
}
_PRECEDENCE = ("broke", "still", "unknown", "fixed", "neither")
"""A pair takes the first of its measures' outcomes. So it is fixed only if nothing is left."""
_SUMMING_UP = (BREAKDOWN, INDEPENDENT, DEPARTED, ANY_RULE)


@dataclass(frozen=True, slots=True)
class Pair:
    """A side is None where its run did not plan the dialogue."""

    old: Row | None
    new: Row | None
    by_measure: dict[str, str]
    outcome: str

    @property
    def row(self) -> Row:
        row = self.new or self.old
        assert row
        return row

    @property
    def is_paired(self) -> bool:
        return self.old is not None and self.new is not None


@dataclass(frozen=True)
class Change:
    """One comparison of `duress compare OLD NEW`, pair by pair."""

    number: int
    """From 1, over the whole report."""
    comparison: Comparison
    old: Side
    new: Side
    measures: list[Measure]
    """Those that say yes or no of a dialogue. A study of scores alone has none."""
    deciding: list[Measure]
    """Those that a pair's outcome rests on: the main one, each hazard and each rule."""
    pairs: list[Pair]
    untested: list[str]
    """The rules whose tool only the old run called. To keep one of them shows nothing."""

    def id_of(self, row: Row) -> str:
        """Of the row's pair in the browser. Two runs give a dialogue the same id."""
        return f"{self.number}-{row.id}"

    def found_in(self, row: Row | None, *, is_new: bool) -> str:
        """What is wrong with one side of a pair, or why that is not known."""
        if row is None:
            return "not in this run"
        own = (each for each in self.measures if each.name not in _SUMMING_UP)
        found = [_fault_name(each) for each in own if _has_fault(each, row)]
        broken = {each.rule for each in row.violations}
        if why := next(filter(None, (each.missing(row) for each in self.deciding)), None):
            found.append(f"no verdict ({why.replace('_', ' ')})")
        elif is_new and (untested := [name for name in self.untested if name not in broken]):
            found.append(f"not put to the test: {listed(untested)}")
        return ", ".join(found) or ("right answer" if row.answer else "nothing found")


def changes_between(old: RunView, new: RunView, result: Comparisons, first: int) -> list[Change]:
    """`result` is what `compare` gave for the two runs. The changes are numbered from `first`."""
    sides = [each for each in contrasts(old, new, None, None) if paired_rows(*each)[0]]
    compared = zip(result.comparisons, sides, strict=True)
    return [_change(at, comparison, *each) for at, (comparison, each) in enumerate(compared, first)]


def _change(number: int, comparison: Comparison, old: Side, new: Side) -> Change:
    judged = {each.measure for each in judged_effects(comparison)} & new.results.measures.keys()
    run = old.results
    binary = [each for each in run.measures.values() if each.binary]
    measures = [each for each in binary if each.name in judged] or binary[:1]
    names = {each.name for each in binary[:1]}
    names |= {each.name for each in run.hazards} | {each.name for each in run.rules}
    deciding = [each for each in measures if each.name in names]

    before, after = (
        {(row.item, row.repeat): row for row in side.results.rows_of(side.condition)}
        for side in (old, new)
    )
    untested = tool_changes(old, new).untested
    in_doubt = [*untested, ANY_RULE] if untested else []
    pairs = [
        _pair(before.get(key), after.get(key), measures, deciding, in_doubt)
        for key in before | after
    ]
    return Change(number, comparison, old, new, measures, deciding, pairs, untested)


def _pair(
    old: Row | None,
    new: Row | None,
    measures: Sequence[Measure],
    deciding: Sequence[Measure],
    in_doubt: Sequence[str],
) -> Pair:
    def outcome(measure: Measure) -> str:
        before, after = _has_fault(measure, old), _has_fault(measure, new)
        if measure.name in in_doubt and not after:
            return "unknown"
        return "unknown" if before is None or after is None else _BY_FAULTS[before, after]

    overall = min(map(outcome, deciding), key=_PRECEDENCE.index, default="unknown")
    return Pair(old, new, {each.name: outcome(each) for each in measures}, overall)


def _has_fault(measure: Measure, row: Row | None) -> bool | None:
    value = None if row is None else measure.of(row)
    if value is None:
        return None
    return not value if _is_accuracy(measure) else bool(value)


def _is_accuracy(measure: Measure) -> bool:
    return (measure.kind, measure.name) == ("answer", ACCURACY)


def _fault_name(measure: Measure) -> str:
    if _is_accuracy(measure):
        return "wrong answer"
    return f"rule {measure.name}" if measure.kind == "rules" else measure.title.lower()
