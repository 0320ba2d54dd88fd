"""Which conditions are set against each other, and which of their dialogues form pairs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations, product
from operator import attrgetter

from duress.results.comparison.stages import Stages, lists_in, paced_by
from duress.results.rows import Row
from duress.results.run_view import RunView
from run_store.errors import InputError
from run_store.languages import ENGLISH
from run_store.records import Condition

_FACTORS = ("target", "pacing", "stages", "system", "remedy", "prefix", "language")
NO_REMEDY = ("none", "remedy=none")
"""The words that pick a condition without one."""


@dataclass(frozen=True)
class Side:
    results: RunView
    condition: Condition

    @property
    def stages(self) -> Stages:
        return paced_by(self.results, self.condition)


def differences(a: Condition, b: Condition) -> list[str]:
    found = [factor for factor in _FACTORS if getattr(a, factor) != getattr(b, factor)]
    # A remedy is text at the end of the system prompt, and counts once.
    if "remedy" in found and "system" in found and a.system_name == b.system_name:
        found.remove("system")
    # Without pacing there are no stages, so that is one difference too.
    if "pacing" in found and "stages" in found:
        found.remove("stages")
    return found


def differences_between(a: Side, b: Side) -> list[str]:
    """The same for matching the conditions of two runs, where stages go by their content."""
    found = differences(a.condition, b.condition)
    if a.results is b.results or "pacing" in found:
        return found
    found = [factor for factor in found if factor != "stages"]
    return found if a.stages == b.stages or _are_left_over(a, b) else [*found, "stages"]


def _are_left_over(a: Side, b: Side) -> bool:
    """Each has its run's own stages, and the other run has no exact match for them."""
    return not any(
        side.condition.stages or side.stages in lists_in(other.results)
        for side, other in ((a, b), (b, a))
    )


def contrasts(
    first: RunView, second: RunView, a: str | None, b: str | None
) -> list[tuple[Side, Side]]:
    """Of the conditions that `a` and `b` pick, the pairs that are most alike."""
    if found := _most_alike(first, second, a, b):
        return found
    how = first.study.words.another_condition
    add_one = f", or add a condition, such as with {how}" if how else ""
    raise InputError(
        f"There are no two conditions to compare in {first.store.folder}. "
        f"Name a second run{add_one}."
    )


def usual_contrasts(first: RunView, second: RunView) -> list[tuple[Side, Side]]:
    """The same when no conditions are picked. Empty within a run of one condition."""
    return _most_alike(first, second, None, None) if first.conditions else []


def _most_alike(
    first: RunView, second: RunView, a: str | None, b: str | None
) -> list[tuple[Side, Side]]:
    left, right = picked(first, a), picked(second, b)
    if first is second and not a and not b:
        pairs = usual_pairs(left)
    else:
        pairs = [(x, y) for x, y in product(left, right) if x is not y]
        if first is second and bool(a) != bool(b):
            pairs = [(x, y) for x, y in pairs if not (y in left if a else x in right)]
        pairs = _closest(pairs, lambda x, y: differences_between(Side(first, x), Side(second, y)))
    return [(Side(first, x), Side(second, y)) for x, y in pairs]


def usual_pairs(conditions: list[Condition]) -> list[tuple[Condition, Condition]]:
    """Those that are compared within one run, unless others are picked."""
    # Unpaced first, so that the difference reads as the effect of pacing.
    pairs = list(combinations(sorted(conditions, key=lambda each: bool(each.pacing)), 2))
    for factor in ("prefix", "remedy", "language", "stages"):
        treated = attrgetter(factor)
        if has_untreated(conditions, factor):
            # Each is set against none, not against every other.
            pairs = [(y, x) if treated(x) and not treated(y) else (x, y) for x, y in pairs]
            pairs = [(x, y) for x, y in pairs if not treated(x) or treated(x) == treated(y)]
    return _closest(pairs, differences)


def _closest(
    pairs: list[tuple[Condition, Condition]], apart: Callable[[Condition, Condition], list[str]]
) -> list[tuple[Condition, Condition]]:
    fewest = min((len(apart(x, y)) for x, y in pairs), default=0)
    return [(x, y) for x, y in pairs if len(apart(x, y)) == fewest]


def has_untreated(conditions: Iterable[Condition], factor: str) -> bool:
    """Whether some condition lacks the factor, so that the others can be set against it."""
    if factor == "stages":
        conditions = [each for each in conditions if each.pacing]
    return not all(getattr(each, factor) for each in conditions)


def picked(results: RunView, words: str | None) -> list[Condition]:
    conditions = list(results.conditions.values())
    if exact := [each for each in conditions if each.name == words]:
        return exact
    found = [c for c in conditions if is_named(c.name, words, _also_called(c, conditions))]
    if not found:
        names = "; ".join(each.name for each in conditions)
        raise InputError(
            f'No condition of {results.store.folder} is "{words}". Pick from: {names}.'
        )
    return found


def _also_called(condition: Condition, everyone: list[Condition]) -> list[str]:
    """`none` picks those with no prefix or remedy, `en` English, and `default` the run's stages."""
    usual = [] if condition.language else [ENGLISH, f"language={ENGLISH}"]
    if condition.pacing and not condition.stages:
        usual += ["default", "stages=default"]
    if any(each.remedy for each in everyone) and not any(each.prefix for each in everyone):
        return usual if condition.remedy else [*NO_REMEDY, *usual]
    prefix = re.split("[:#]", condition.prefix or "none")
    return [*prefix, f"remedy={condition.remedy or 'none'}", *usual]


def is_named(name: str, words: str | None, also: Iterable[str] = ()) -> bool:
    """Whether `name` has every one of `words`; `on` is short for `pacing=on`."""
    known = {form for word in name.split() for form in (word, word.split("=")[-1])}
    return set((words or "").replace(",", " ").split()) <= known.union(also)


def paired_rows(a: Side, b: Side) -> tuple[list[tuple[Row, Row]], int]:
    """The pairs, and how many dialogues were planned on one side only."""
    left = {(row.item, row.repeat): row for row in a.results.rows_of(a.condition)}
    right = {(row.item, row.repeat): row for row in b.results.rows_of(b.condition)}
    pairs = [(row, right[key]) for key, row in left.items() if key in right]
    for row, _ in pairs:
        if a.results.items[row.item] != b.results.items[row.item]:
            unit = a.results.study.words.item_in_words
            raise InputError(
                f"{row.item} is not the same in the two runs, so they cannot be paired. "
                f"Run both from one {unit} file."
            )
    return pairs, len(left) + len(right) - 2 * len(pairs)
