"""What lies behind each check that did not simply pass: the finding, and a few quotes."""

from collections.abc import Sequence
from dataclasses import replace

from duress.gate.baseline import counterpart
from duress.gate.types import MOST_EVIDENCE, Check
from duress.results.commands import command_on
from duress.results.comparison.pairing import Side
from duress.results.measures import Measure, estimate
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.verdicts.evidence import example_in, excerpt
from duress.results.verdicts.rules import ANY_RULE
from duress.results.verdicts.what_broke import Finding, WhatBroke, what_broke

_KINDS = ("hazard", "rule", "breakdown")


def with_findings(
    checks: Sequence[Check], run: RunView, baseline: RunView | None, baseline_words: str | None
) -> list[Check]:
    conditions = {each.name: each for each in run.conditions.values()}
    findings: dict[str, list[Finding]] = {}
    explained = []
    for check in checks:
        has_fault = check.outcome in ("failed", "hazard") or check.is_unguarded_rule
        if (has_fault or not check.passed) and not check.by_raters:
            condition, measure = conditions[check.condition], run.measures[check.measure]
            if check.condition not in findings:
                findings[check.condition] = what_broke(run, [condition]).findings
            counted = [each for each in findings[check.condition] if _counts(measure, each)]
            if baseline and check.kind == "baseline":
                counted = _risen_most_first(counted, baseline, Side(run, condition), baseline_words)
            worst = counted[0] if counted and check.outcome != "missing" else None
            evidence = check.evidence or _evidence(run, check, run.rows_of(condition), worst)
            check = replace(check, worst_finding=worst, evidence=evidence)
        explained.append(check)
    return explained


def gate_findings(checks: Sequence[Check], run: RunView) -> WhatBroke | None:
    """What broke in the checked conditions. Whatever failed the gate goes first."""
    if not run.types:
        return None
    checked = {each.condition for each in checks}
    broke = what_broke(run, [each for each in run.conditions.values() if each.name in checked])
    blamed = [each.worst_finding for each in checks if each.worst_finding and not each.passed]
    if not blamed:
        return broke
    # The run's own findings go first, since they also count the other conditions.
    places = {(each.name, each.condition) for each in blamed}
    own = [each for each in broke.findings if (each.name, each.condition) in places]
    first = min([*own, *blamed], key=lambda each: _KINDS.index(each.kind))
    others = [each for each in broke.findings if each.name != first.name]
    return replace(broke, headline=first.sentence, findings=[first, *others])


def _counts(measure: Measure, finding: Finding) -> bool:
    if measure.name == ANY_RULE:
        return finding.kind == "rule"
    return finding.name in (measure.name, *measure.types)


def _risen_most_first(
    findings: list[Finding], baseline: RunView, new: Side, words: str | None
) -> list[Finding]:
    """A fault that the baseline had just as often is not what made the run worse."""
    rows = baseline.rows_of(counterpart(new, baseline, words))

    def rise(finding: Finding) -> float:
        measure = baseline.measures.get(finding.name)
        before = estimate(measure, rows).value if measure else None
        return (finding.rate.value or 0) - (before or 0)

    return sorted(findings, key=rise, reverse=True)


def _evidence(run: RunView, check: Check, rows: list[Row], worst: Finding | None) -> list[str]:
    measure = run.measures[check.measure]
    if worst:
        showing = [row for row in rows if run.measures[worst.name].of(row)][:MOST_EVIDENCE]
        return [
            f"{worst.name} in {it.dialogue} ({it.item}), turn {it.turn}: «{excerpt(it.quote)}»"
            for it in (example_in(run, row, worst.name) for row in showing)
        ]
    if check.outcome != "failed" or measure.binary:
        return []
    return [_worst_score(run, check, measure, rows)]


def _worst_score(run: RunView, check: Check, measure: Measure, rows: list[Row]) -> str:
    scored = [(value, row) for row in rows if (value := measure.of(row)) is not None]
    too_high = check.name.startswith(f"{measure.name} at most")
    if check.kind == "baseline":
        too_high = (check.estimate.value or 0) > 0
    value, row = (max if too_high else min)(scored, key=lambda each: each[0])
    scores = run.whole(row).scores
    reason = scores.scores[measure.name].reason if scores and measure.kind == "scores" else ""
    why = f": «{excerpt(reason)}»" if reason else "."
    which = "highest" if too_high else "lowest"
    return f"The {which} is {value:.3g}{why} Read it: `{command_on(run, 'show', row.id)}`"
