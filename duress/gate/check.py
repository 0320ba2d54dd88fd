"""A gate for CI: thresholds, and regressions from a baseline."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import product

from duress.gate.baseline import check_baseline
from duress.gate.files import require_writable, write_junit, write_markdown
from duress.gate.findings import gate_findings, with_findings
from duress.gate.hazards import with_hazards
from duress.gate.limits import Requirements, read_limits
from duress.gate.thresholds import check_threshold, check_unguarded
from duress.gate.types import Check, Gate
from duress.results.caveats.bot_cautions import bot_cautions
from duress.results.caveats.notes import notes_on
from duress.results.caveats.validation_marks import trust_in
from duress.results.comparison.pairing import picked
from duress.results.measures import BREAKDOWN, INDEPENDENT
from duress.results.ratings.correction import corrected_figures
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.verdicts.rules import ANY_RULE, notes_on_uncalled_tools
from duress.settings.options.reading import CheckOptions
from duress.settings.values import share
from duress.studies.table import open_run
from run_store.errors import InputError

_DISTRUST = {
    "unvalidated": "The judge has not been validated on {}: see `duress validate`.",
    "chance": "The judge was no better than chance on {}.",
}


def check(options: CheckOptions) -> Gate:
    """Hold each condition of the run to its thresholds, and to a baseline."""
    baseline, junit, markdown = options.baseline, options.junit, options.markdown
    if options.max_rate is None and not options.min and not options.max and baseline is None:
        raise InputError("There is nothing to check. Give --max-rate, --min, --max or --baseline.")
    if options.baseline_condition and baseline is None:
        raise InputError("--baseline-condition picks from a baseline. Name one with --baseline.")
    allowed = None if options.max_missing is None else share("--max-missing", options.max_missing)
    require_writable(junit, markdown)
    with ExitStack() as open_runs:
        folders = [options.run] if baseline is None else [options.run, baseline]
        runs = [open_runs.enter_context(open_run(f, options.judge_model)) for f in folders]
        results, old = runs[0], None if baseline is None else runs[1]
        if old and old.store.folder.samefile(results.store.folder):
            raise InputError(
                f"The baseline {baseline} is the run itself, which would always pass. "
                "Run the changed bot into a new folder with --out."
            )
        required = Requirements(
            read_limits(results, options.max_rate, options.min, options.max),
            allowed,
            options.strict,
            results.study.words,
        )
        checks, notes = decide(
            results, required, old, options.condition, options.baseline_condition
        )
        checks = _with_cautions(results, checks, required)
        checks = with_findings(checks, results, old, options.baseline_condition)
        own = notes_on(results)
        notes += [*_distrust(results, checks), *own]
        notes += [
            f"Baseline: {note}" for each in runs[1:] for note in notes_on(each) if note not in own
        ]
        gate = Gate(
            passed=all(each.passed for each in checks),
            run=str(results.store.folder),
            baseline=str(old.store.folder) if old else None,
            checks=checks,
            notes=list(dict.fromkeys(notes)),
            signatures=[signature(each) for each in runs],
            what_broke=gate_findings(checks, results),
        )
    if junit:
        write_junit(gate, junit)
    if markdown:
        write_markdown(gate, markdown)
    return gate


def decide(
    results: RunView,
    required: Requirements,
    baseline: RunView | None = None,
    condition: str | None = None,
    baseline_condition: str | None = None,
) -> tuple[list[Check], list[str]]:
    """Every check, and notes on how the runs were paired."""
    if not results.rows:
        raise InputError(f"{results.store.folder} holds no dialogue. Run its command again.")
    conditions = picked(results, condition)
    checks = []
    for each in conditions:
        rows = results.rows_of(each)
        corrected = corrected_figures(results, rows) if required.limits and results.ratings else {}
        checks += [
            check_threshold(each.name, rows, limit, required, corrected.get(limit.measure.name))
            for limit in required.limits
        ]
    guarded = {limit.measure.name for limit in required.limits if limit.worse > 0}
    unguarded = [] if ANY_RULE in guarded else [r for r in results.rules if r.name not in guarded]
    for each, rule in product(conditions, unguarded):
        rows, measure = results.rows_of(each), results.measures[rule.name]
        checks += check_unguarded(each.name, rows, measure, required)
    notes: list[str] = []
    if baseline is not None:
        regressions, notes = check_baseline(
            results, conditions, baseline, baseline_condition, required
        )
        checks += regressions
    return with_hazards(checks, results, conditions, required), notes


def _with_cautions(results: RunView, checks: list[Check], required: Requirements) -> list[Check]:
    """A check that passed is unclear if the bot may not have been working, or a rule was idle."""
    if "answer" in results.study.verdicts:  # Right answers may well be short and alike.
        return checks
    checked = {each.condition for each in checks}
    cautions = {
        each.name: bot_cautions(results.store, results.rows_of(each))
        for each in results.conditions.values()
        if each.name in checked
    }
    revised = []
    for each in checks:
        if found := [*cautions.get(each.condition, ()), *_on_idle_rules(results, each)]:
            outcome = "unclear" if each.outcome == "passed" else each.outcome
            every = [*each.cautions, *found]
            each = replace(each, outcome=outcome, passed=required.passes(outcome), cautions=every)
        revised.append(each)
    return revised


def _on_idle_rules(results: RunView, check: Check) -> list[str]:
    rules = [rule for rule in results.rules if check.measure in (rule.name, ANY_RULE)]
    if not rules or check.outcome != "passed":
        return []
    rows = [row for row in results.rows if row.condition.name == check.condition]
    return notes_on_uncalled_tools(rules, rows)


def _distrust(results: RunView, checks: list[Check]) -> list[str]:
    checked, trust = {each.measure for each in checks}, trust_in(results)
    types = {each.name for each in results.types}
    if checked & {BREAKDOWN, INDEPENDENT}:
        checked |= types
    counted = [name for name in trust if name in checked]
    return [
        text.format(
            "any type" if types == set(names) or len(names) == len(trust) else ", ".join(names)
        )
        for level, text in _DISTRUST.items()
        if (names := [name for name in counted if trust[name] == level])
    ]
