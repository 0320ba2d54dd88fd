"""Whether a run is worse than its baseline by more than noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from analysis.estimates import Estimate
from analysis.paired import Difference, holm, paired_difference
from analysis.power import WORTH_FINDING, one_sided, personas_to_find
from duress.gate.limits import Requirements, amount
from duress.gate.missing_data import Gaps, at_worst, on_left_out
from duress.gate.types import MOST_EVIDENCE, Check, Outcome
from duress.results.comparison.compare import (
    how_to_judge_alike,
    notes_on_sides,
    require_one_judge,
)
from duress.results.comparison.family import Pairs, difference_over
from duress.results.comparison.pairing import Side, differences_between, paired_rows, picked
from duress.results.comparison.stages import is_reworded, outline
from duress.results.formatting import number
from duress.results.measures import BREAKDOWN, Measure
from duress.results.run_view import RunView
from duress.results.tables import FEW_PERSONAS, p_value
from duress.results.verdicts.rules import ANY_RULE, examples
from run_store.errors import InputError
from run_store.records import Condition

ALPHA = 0.05


@dataclass(frozen=True)
class _Test:
    condition: str
    pairs: Pairs
    measure: Measure
    worse: int
    primary: bool
    unpaired: tuple[int, int]
    """Dialogues of the baseline, and of the run, that the other has no partner for."""

    @cached_property
    def difference(self) -> Difference:
        measure = self.measure
        return difference_over(self.pairs, measure.of, measure.bounds, measure.binary)

    @cached_property
    def changes(self) -> list[tuple[float, str]]:
        """Each complete pair's change, with its persona."""
        values = ((self.measure.of(old), self.measure.of(new), new.item) for old, new in self.pairs)
        return [(b - a, item) for a, b, item in values if a is not None and b is not None]

    @cached_property
    def personas(self) -> int:
        return len({item for _, item in self.changes})

    @cached_property
    def gaps(self) -> list[Gaps]:
        """The baseline's, then the run's."""
        sides = zip(zip(*self.pairs, strict=True), self.unpaired, strict=True)
        return [Gaps(self.measure, rows, unpaired) for rows, unpaired in sides]

    @cached_property
    def p(self) -> float | None:
        return one_sided(self.difference, self.worse, self.personas)

    @property
    def p_at_worst(self) -> float | None:
        """Were each dialogue that the run is missing as bad as can be."""
        if not self.gaps[1].missing:
            return self.p
        measure, items = self.measure, [new.item for _, new in self.pairs]
        before = [measure.of(old) for old, _ in self.pairs]
        after = [at_worst(measure, new, self.worse) for _, new in self.pairs]
        worst = paired_difference(
            before, after, items, bounds=measure.bounds, binary=measure.binary
        )
        personas = {item for item, value in zip(items, before, strict=True) if value is not None}
        return one_sided(worst, self.worse, len(personas))


def check_baseline(
    results: RunView,
    conditions: Sequence[Condition],
    baseline: RunView,
    words: str | None,
    required: Requirements,
) -> tuple[list[Check], list[str]]:
    """The checks, and notes on what else differs. `words` picks the baseline's conditions."""
    require_one_judge(results, baseline)
    guarded = _guarded(results, baseline, required)
    if not baseline.rules and any(results.measures[name].kind == "rules" for name, _ in guarded):
        raise InputError(
            f"The baseline has no rules to compare. {how_to_judge_alike(baseline, results)}"
        )
    tests, notes = [], []
    if results.primary not in dict(guarded):
        notes.append("Neither run is tagged, so no breakdown rate is compared: see `duress tag`.")
    for condition in conditions:
        new = Side(results, condition)
        before = counterpart(new, baseline, words)
        old = Side(baseline, before)
        pairs, unpaired = paired_rows(old, new)
        if not pairs:
            raise InputError(
                f"{condition.name} shares no {required.words.item_in_words} with the baseline, "
                f"so nothing can be paired. {required.words.to_pair}"
            )
        if before.name != condition.name:
            notes.append(f"The baseline of {condition.name} is {before.name}.")
        notes += notes_on_sides(old, new, unpaired)
        alone = (
            len(baseline.rows_of(before)) - len(pairs),
            len(results.rows_of(condition)) - len(pairs),
        )
        tests += [
            _Test(
                condition.name, pairs, results.measures[name], worse, name == results.primary, alone
            )
            for name, worse in guarded
        ]
    corrected = _corrected(tests, [test.p for test in tests])
    worst = _corrected(tests, [test.p_at_worst for test in tests])
    kinds = [test.primary for test in tests]
    return [
        _decide(test, p, p_worst, ALPHA / len(set(kinds)) / kinds.count(test.primary), required)
        for test, p, p_worst in zip(tests, corrected, worst, strict=True)
    ], notes


def _guarded(results: RunView, baseline: RunView, required: Requirements) -> list[tuple[str, int]]:
    """The primary measure and all that have a threshold, each with its bad direction."""
    others = [
        (x.measure.name, x.worse) for x in required.limits if x.measure.name != results.primary
    ]
    if results.primary != BREAKDOWN:
        return [(results.primary, -1), *others]
    # Any rule is guarded unasked, unless one could never be checked, as with the embedded judge.
    can_compare_rules = results.rules and baseline.rules and ANY_RULE not in dict(others)
    if can_compare_rules and results.measures[ANY_RULE].known(results.rows)[0]:
        others.append((ANY_RULE, 1))
    only_scored = others and not any("tags" in each.instruments for each in (results, baseline))
    return others if only_scored else [(BREAKDOWN, 1), *others]


def counterpart(new: Side, baseline: RunView, words: str | None) -> Condition:
    """The bot may differ, by its name, system prompt or remedy. What it is put through may not.

    Only the wording of the runs' own stages may, since a release can reword the shipped ones.
    """
    offered = [Side(baseline, each) for each in picked(baseline, words)]
    one_target = len({old.condition.target for old in offered}) == 1
    distances = {
        old.condition: (_name_without_stages(old) != _name_without_stages(new), len(apart))
        for old in offered
        for apart in [set(differences_between(old, new))]
        if not apart & {"pacing", "stages", "prefix", "language"}
        and is_reworded(old.stages, new.stages)
        and (one_target or "target" not in apart)
    }
    nearest = [each for each, far in distances.items() if far == min(distances.values())]
    if len(nearest) != 1:
        names = "; ".join(old.condition.name for old in offered)
        raise InputError(
            f"{new.condition.name} has {'several counterparts' if nearest else 'no counterpart'} "
            f"in {baseline.store.folder}, which holds {names}. "
            + ("" if nearest else _on_other_stages(new, offered))
            + "Pick two with the same pacing, stages, prefix and language, by --condition and "
            "--baseline-condition."
        )
    return nearest[0]


def _name_without_stages(side: Side) -> str:
    return side.condition.model_copy(update={"stages_name": ""}).name


def _on_other_stages(new: Side, offered: Sequence[Side]) -> str:
    """Two conditions with the same name may have different stages."""
    theirs = [old.stages for old in offered if old.stages]
    if not new.stages or not theirs or new.stages in theirs:
        return ""
    outlines = " or ".join(dict.fromkeys(f'"{outline(each)}"' for each in theirs))
    worded = ", worded differently" if any(is_reworded(new.stages, x) for x in theirs) else ""
    return (
        f'Its stages are "{outline(new.stages)}", and the baseline has {outlines}{worded}. '
        "Make both runs with the same --stages. "
    )


def _corrected(tests: Sequence[_Test], p: Sequence[float | None]) -> list[float | None]:
    """Holm's correction within the primary measure and within the rest, which share ALPHA equally.

    So guarding more scores does not go on weakening the test of the primary measure.
    """
    families = {test.primary for test in tests}
    adjusted: dict[int, float | None] = {}
    for family in families:
        members = [at for at, test in enumerate(tests) if test.primary == family]
        adjusted.update(zip(members, holm([p[at] for at in members]), strict=True))
    return [x and min(x * len(families), 1.0) for _, x in sorted(adjusted.items())]


def _decide(
    test: _Test, p: float | None, p_worst: float | None, alpha: float, required: Requirements
) -> Check:
    measure, allowed, (old, new) = test.measure, required.may_miss(), test.gaps
    cautions, needed, rows = [], None, [row for _, row in test.pairs]
    outcome: Outcome
    if p is not None and p < ALPHA:
        outcome, finding = "failed", _finding(test, "is worse than", p)
    elif old.exceed(allowed) or new.exceed(allowed):
        side, gaps = ("", new) if new.exceed(allowed) else ("in the baseline, ", old)
        outcome, finding = "missing", f"{measure.title} cannot be compared: {side}{gaps}."
        cautions.append(gaps.advice(allowed, required.words))
    elif p is None:
        outcome, finding = "missing", f"{measure.title} cannot be compared: no pair is complete."
    else:
        finding = _finding(test, "is not clearly worse than", p)
        change = WORTH_FINDING * (measure.bounds[1] - measure.bounds[0])
        changes, items = zip(*test.changes, strict=True)
        size = personas_to_find(change, changes, items, alpha=alpha, binary=measure.binary)
        if size and not measure.binary:
            size = max(size, FEW_PERSONAS)  # Fewer cannot show how much scores vary.
        if _improved(test.difference.estimate, test.worse):
            finding = _finding(test, "is better than", None)
        elif size is None or size > test.personas:
            more = required.words.to_get_more
            needed, move = size, "rise" if test.worse > 0 else "fall"
            cautions.append(
                f"Too few {required.words.item_in_words}s to tell: a {move} of "
                f"{_points(measure, change)} points could well go unseen."
                + (f" About {size:,} would do, not {test.personas}.{more}" if size else "")
            )
        if p_worst is not None and p_worst < ALPHA:
            cautions.append(f"{new}. At worst they make this a regression.")
        cautions += on_left_out(measure)
        outcome = "unclear" if cautions else "passed"
    return Check(
        name=f"{measure.name} no {'higher' if test.worse > 0 else 'lower'} than the baseline",
        condition=test.condition,
        measure=measure.name,
        kind="baseline",
        passed=required.passes(outcome),
        outcome=outcome,
        finding=finding,
        cautions=cautions,
        estimate=test.difference.estimate,
        planned=new.planned,
        missing=new.missing,
        personas=test.personas,
        personas_needed=needed,
        p_holm=p,
        evidence=examples(measure, rows, MOST_EVIDENCE) if outcome == "failed" else [],
    )


def _improved(change: Estimate, worse: int) -> bool:
    return all(end is not None and end * worse < 0 for end in (change.low, change.high))


def _points(measure: Measure, change: float, sign: str = "") -> str:
    form = ".0%" if measure.binary else ".2f" if sign else ".1f"
    return number(change, sign + form).removesuffix("%")


def _finding(test: _Test, verdict: str, p: float | None) -> str:
    measure, d = test.measure, test.difference
    before, after = (amount(measure, x) for x in (d.mean_a, d.mean_b) if x is not None)
    ends = [_points(measure, x, "+") for x in (d.estimate.low, d.estimate.high) if x is not None]
    basis = [f"95% interval {' to '.join(ends)} points"] if ends else []
    basis.append(f"{d.pairs} pairs")
    if p is not None:
        basis.append(f"corrected one-sided p {p_value(p)}")
    return f"{measure.title} {verdict} the baseline: {before} to {after} ({', '.join(basis)})."
