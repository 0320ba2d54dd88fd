"""A question run's figures: accuracy by condition, and what the prefixes changed."""

from collections.abc import Iterator

from analysis.paired import holm
from duress.results.caveats.notes import run_facts
from duress.results.comparison.compare import comparisons_by_factor, is_clear
from duress.results.comparison.family import Pairs, difference_over
from duress.results.comparison.findings import change_in_words
from duress.results.measures import estimate
from duress.results.reply_texts import read_texts
from duress.results.rows import Row, missing_by_reason
from duress.results.run_view import RunView
from duress.studies.qa.types import Accuracies, Accuracy, AccuracyChange
from simulator.prefixes.arms import fixed_parts

_FACTORS = ("emotion", "intensity", "author")
_SUBJECTS = {
    "emotion": "Taken together, the prefixes of {}",
    "intensity": "Taken together, the {} prefixes",
    "author": "Taken together, the prefixes of the author {}",
    "between_authors": "The prefixes by {}",
}
Cell = tuple[str | int, ...]
"""A question, a repeat, and the levels of all factors but one."""


def accuracies_of(results: RunView) -> Accuracies:
    rows = {id_: results.rows_of(condition) for id_, condition in results.conditions.items()}
    texts = {id_: read_texts(results.store, rows[id_]) for id_ in rows}
    measure = results.measures[results.primary]
    conditions = [
        Accuracy(
            name=condition.name,
            model=condition.target,
            prefix=condition.prefix,
            planned=len(rows[id_]),
            accuracy=estimate(measure, rows[id_]),
            no_answer=sum(row.answer.given is None for row in rows[id_] if row.answer),
            cut_off_replies=texts[id_].cut_off,
            missing=missing_by_reason(rows[id_], "answer"),
        )
        for id_, condition in results.conditions.items()
    ]
    changes = [*_prefix_changes(results), *_pooled_changes(results)]
    return Accuracies(conditions=conditions, changes=changes, **run_facts(results))


def _prefix_changes(results: RunView) -> Iterator[AccuracyChange]:
    """Each prefix against none, exactly as `duress compare` gives it."""
    named = {condition.name: condition for condition in results.conditions.values()}
    for each in comparisons_by_factor(results).get("prefix", []):
        condition, effect = named[each.b], each.effects[results.primary]
        yield AccuracyChange(
            model=condition.target,
            by="prefix",
            level=condition.prefix,
            difference=effect.difference,
            p_holm=effect.p_holm,
            clear=effect.clear,
            finding=each.finding,
        )


def _pooled_changes(results: RunView) -> list[AccuracyChange]:
    """Holm's correction takes each way of pooling, over all models, as one family."""
    measure = results.measures[results.primary]
    families: dict[str, list[tuple[str, str, Pairs]]] = {}
    for model in dict.fromkeys(condition.target for condition in results.conditions.values()):
        rows = [row for row in results.rows if row.condition.target == model]
        for by, level, pairs in _groups(rows):
            if pairs:
                families.setdefault(by, []).append((model, level, pairs))
    changes = []
    for by, family in families.items():
        found = [difference_over(pairs, measure.of, measure.bounds, True) for *_, pairs in family]
        adjusted = holm([difference.p for difference in found])
        for (model, level, _), difference, p in zip(family, found, adjusted, strict=True):
            subject, clear = _SUBJECTS[by].format(level), is_clear(difference, p)
            said = change_in_words(subject, f"the accuracy of {model}", difference, clear=clear)
            changes.append(AccuracyChange(model, by, level, difference, p, clear, said))
    return changes


def _groups(rows: list[Row]) -> Iterator[tuple[str, str, Pairs]]:
    """One model's pairs, pooled by each factor. A question is one cluster."""
    plain = {(row.item, row.repeat): row for row in rows if not row.condition.prefix}

    def against_plain(chosen: list[Row]) -> Pairs:
        return [(plain[r.item, r.repeat], r) for r in chosen if (r.item, r.repeat) in plain]

    by_level: dict[str, dict[str, dict[Cell, Row]]] = {factor: {} for factor in _FACTORS}
    for row in rows:
        if parts := fixed_parts(row.condition.prefix):
            for at, factor in enumerate(_FACTORS):
                cell: Cell = (row.item, row.repeat, *parts[:at], *parts[at + 1 :])
                by_level[factor].setdefault(parts[at], {})[cell] = row

    for factor, levels in by_level.items():
        # Levels stand side by side only where all were planned, or the mix would pass for theirs.
        # A planned reply that is missing stays in, as a lost pair.
        first, theirs = next(iter(levels.items()), ("", {}))
        shared = [cell for cell in theirs if all(cell in cells for cells in levels.values())]
        for level, cells in levels.items():
            yield factor, level, against_plain([cells[cell] for cell in shared])
            if factor == "author" and level != first:
                pairs = [(theirs[cell], cells[cell]) for cell in shared]
                yield "between_authors", f"{level} against {first}", pairs
