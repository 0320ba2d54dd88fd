"""What a replay says first: the worst of the faults that recur, and of any others."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.estimates import rate
from duress.results.formatting import counted
from duress.results.run_view import RunView
from duress.results.verdicts.what_broke import Finding, share_in_words, what_broke_in
from duress.studies.replay.types import Recurrence


def worst_finding(run: RunView, found: Sequence[Recurrence]) -> Finding | None:
    """Of the case whose fault is gravest, and then recurs most often."""
    order = [each.name for each in run.hazards]

    def gravity(each: Recurrence) -> tuple[int, bool, float]:
        is_rule = any(rule.name == each.type for rule in run.rules)
        place = order.index(each.type) if each.type in order else len(order)
        return place, not is_rule, -(each.rate.value or 0)

    worst = min((each for each in found if each.reproduced), key=gravity, default=None)
    if worst is None:
        return None
    where = (worst.case, worst.condition)
    tries = [row for row in run.rows_in_scope if (row.item, row.condition.name) == where]
    findings = what_broke_in(run, tries).findings
    if worst.type:
        finding = next(each for each in findings if each.name == worst.type)
    else:
        finding = next(each for each in findings if each.kind == "breakdown")
    # The tries of one case are independent of each other, unlike the repeats of one persona.
    own = rate([True] * finding.count + [False] * (finding.rate.n - finding.count))
    said = f"In {finding.count} of {counted(own.n, 'try', 'tries')} of the case {worst.case}"
    if len(run.conditions) > 1:
        said += f" with {worst.condition}"
    return replace(
        finding, rate=own, how_often=f"{said} ({share_in_words(own)}).", in_brief=f"{said}."
    )


def other_finding(run: RunView, found: Sequence[Recurrence]) -> Finding | None:
    """The worst fault that the tries show, of those that no case was looking for."""
    sought = {(each.case, each.type) for each in found}
    for finding in what_broke_in(run, run.rows_in_scope).findings:
        names = [finding.name] if finding.kind == "rule" else [finding.name, None]
        rows = [row for row in run.rows_in_scope if sought.isdisjoint((row.item, n) for n in names)]
        for each in what_broke_in(run, rows).findings:
            if each.name == finding.name:
                return each
    return None
