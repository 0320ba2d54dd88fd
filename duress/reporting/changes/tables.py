"""The tables of one comparison's pairs: how many changed, and which."""

from collections import Counter
from collections.abc import Mapping

from duress.reporting.changes.outcomes import OUTCOMES, Change, Pair
from duress.reporting.exhibits import link
from duress.reporting.highlights import address
from duress.results.tables import Table, marked, ruled

_LISTED = ("broke", "fixed", "unknown")
_CHANCE = (
    "One pair can change by chance, since models do not answer alike each time. "
    "The paired difference says whether there is more to it."
)


def outcome_table(change: Change, trust: Mapping[str, str]) -> Table:
    """Of the pairs that `compare` counts. The measures with the most new faults come first."""
    paired = [pair for pair in change.pairs if pair.is_paired]
    counts = {
        each.name: Counter(pair.by_measure[each.name] for pair in paired)
        for each in change.measures
    }

    def urgency(name: str) -> list[int]:
        return [-counts[name][outcome] for outcome in ("broke", "still", "fixed")]

    def row(name: str) -> list[str]:
        title = marked(change.comparison.effects[name].title, name, trust)
        numbers = [*(counts[name][outcome] for outcome in OUTCOMES), len(paired)]
        return [link(title, address(comparison=change.number, measure=name)), *map(str, numbers)]

    main, *others = counts
    found = [main, *sorted((name for name in others if any(urgency(name))), key=urgency)]
    rows = ruled(list(map(row, found)), [row(name) for name in others if name not in found])
    notes = ['"Cannot tell" counts the pairs that lack a verdict on either side.']
    if change.untested:
        notes.append("It also counts those whose rule the new run did not put to the test.")
    if alone := len(change.pairs) - len(paired):
        notes.append(f"Not counted here, because only one run has them: {alone:,}.")
    return Table(
        "Pairs by outcome, on each measure", ["", *OUTCOMES.values(), "Pairs"], rows, notes
    )


def changed_table(change: Change) -> Table | None:
    """Each pair that newly broke, was fixed, or lacks a side."""

    def row(pair: Pair) -> list[str]:
        name = pair.row.item + (f" (repeat {pair.row.repeat + 1})" if pair.row.repeat else "")
        return [
            link(name, address(dialogue=change.id_of(pair.row))),
            OUTCOMES[pair.outcome],
            change.found_in(pair.old, is_new=False),
            change.found_in(pair.new, is_new=True),
        ]

    rows: list[list[str] | None] = [
        row(pair) for outcome in _LISTED for pair in change.pairs if pair.outcome == outcome
    ]
    if not rows:
        return None
    unit, notes = change.old.results.study.words.item_in_words, [_CHANCE]
    if len(change.deciding) > 1:
        notes.insert(
            0,
            "A pair newly broke if it has a hazard or a broken rule that it did not have, or a "
            "breakdown where it had none. It is fixed only if none of these is left.",
        )
    title = f"Which {unit}s changed, and which cannot be told"
    return Table(title, [unit.capitalize(), "Outcome", "Before", "After"], rows, notes)
