"""The contents of a report on several runs. Its comparisons are those of `duress compare`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from duress.reporting.changes.browser import paired_browser
from duress.reporting.changes.outcomes import OUTCOMES, Change, changes_between
from duress.reporting.changes.tables import changed_table, outcome_table
from duress.reporting.comparisons import difference_plot, measures_exhibit
from duress.reporting.exhibits import (
    Browser,
    Contents,
    Count,
    Highlight,
    Section,
    plot_exhibit,
    table_exhibit,
)
from duress.reporting.highlights import address, highlight
from duress.results.caveats.bot_cautions import bot_cautions
from duress.results.comparison.compare import compare_runs, urgency
from duress.results.comparison.tables import leading_effect
from duress.results.formatting import counted, listed
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.tables import legend
from duress.results.types import Comparisons
from duress.results.verdicts.rules import notes_on_tools
from duress.results.verdicts.what_broke import WhatBroke, what_broke

_OPEN_PAIRS = 40
"""A longer list of the pairs that changed starts folded."""


def changes_contents(runs: Sequence[RunView], browser_of: Callable[[RunView], Browser]) -> Contents:
    old, *later = runs
    results = [compare_runs(old, new, None, None) for new in later]
    changes: list[Change] = []
    sections = []
    for new, result in zip(later, results, strict=True):
        own = changes_between(old, new, result, first=len(changes) + 1)
        changes += own
        sections += [_section(each, result, is_alone=len(own) == 1) for each in own]

    by_run = {new: [each for each in changes if each.new.results is new] for new in later}
    newest, latest = later[-1], by_run[later[-1]]
    headline = max(latest, key=_urgency).comparison.finding
    broke = _what_broke(newest, latest)
    return Contents(
        finding=headline,
        findings=[
            said
            for each in changes
            for said in (each.comparison.finding, *each.comparison.other_findings)
            if said != headline
        ],
        counts=[_counts(own, runs) for own in by_run.values() if own[0].measures],
        highlights=list(_highlights(broke, latest)) if broke else [],
        cautions=[*(broke.not_seen if broke else ()), *_cautions(runs, changes)],
        facts={
            "Before": old.store.folder,
            "After": ", ".join(str(new.store.folder) for new in later),
            old.study.words.judge.capitalize(): old.judge,
        },
        sections=sections,
        notes=list(dict.fromkeys(note for result in results for note in result.notes)),
        signature="\n".join(f"{run.store.folder}: {signature(run)}" for run in runs),
        legend=legend(results[0].trust),
        **paired_browser(runs, changes, browser_of),
    )


def _urgency(change: Change) -> tuple[bool, bool, bool, float]:
    """A hazard or rule that newly broke comes after a clear worsening, and before all else."""
    clearly_worse, clear, worse_by = urgency(leading_effect(change.comparison))
    run, effects = change.old.results, change.comparison.effects
    names = [each.name for each in run.hazards] + [each.name for each in run.rules]
    newly_broke = any((effects[name].difference.estimate.value or 0) > 0 for name in names)
    return clearly_worse, newly_broke, clear, worse_by


def _counts(changes: list[Change], runs: Sequence[RunView]) -> tuple[str, list[Count]]:
    new = changes[0].new.results
    pairs = [pair for change in changes for pair in change.pairs]
    found = Counter(pair.outcome for pair in pairs)
    one_each = len({pair.row.item for pair in pairs}) == len(pairs)
    label = f"Of {counted(len(pairs), new.study.words.item_in_words if one_each else 'pair')}"
    only_this = {"run": runs.index(new, 1) + 1} if len(runs) > 2 else {}
    counts = [
        Count(found[name], title.lower(), name, address(change=name, **only_this))
        for name, title in OUTCOMES.items()
    ]
    return f"{label} in {new.store.folder}:" if only_this else f"{label}:", counts


def _what_broke(run: RunView, changes: list[Change]) -> WhatBroke | None:
    if "tags" not in run.study.verdicts:
        return None
    compared = {each.new.condition.id: each.new.condition for each in changes}
    return what_broke(run, compared.values())


def _highlights(broke: WhatBroke, changes: list[Change]) -> Iterator[Highlight]:
    """What is wrong in the newest run, whether or not it was before."""
    for finding in broke.findings:
        example = finding.example.dialogue
        change, row = next(
            (change, pair.new)
            for change in changes
            for pair in change.pairs
            if pair.new and pair.new.id == example
        )
        shown = highlight(finding, dialogue=change.id_of(row))
        how_often = shown.how_often
        if new := sum(each.by_measure.get(finding.name) == "broke" for each in change.pairs):
            how_often += f" It is new in {counted(new, 'pair')}."
        sentence = f"In {change.new.results.store.folder}: {shown.sentence}"
        yield replace(shown, sentence=sentence, how_often=how_often)


def _cautions(runs: Sequence[RunView], changes: list[Change]) -> list[str]:
    """A bot that only sends an error would seem to have fixed everything."""
    cautions = [note for each in changes for note in each.comparison.notes]
    for change in changes:
        if not change.untested:  # Otherwise the comparison's own notes have said it.
            run = change.new.results
            on_tools = notes_on_tools(run.rules, run.rows_of(change.new.condition))
            cautions += [f"{run.store.folder}: {note}" for note in on_tools]
    compared = {(side.results, side.condition.id) for c in changes for side in (c.old, c.new)}
    for run in dict.fromkeys(runs):
        own = run.conditions.values()
        if left_out := [each.name for each in own if (run, each.id) not in compared]:
            cautions.append(
                f"Not compared, for want of a match: {listed(left_out)} in {run.store.folder}."
            )
        if "tags" in run.study.verdicts:
            cautions += [
                f"{run.store.folder}: {each.name}: {caution}"
                for each in own
                for caution in bot_cautions(run.store, run.rows_of(each))
            ]
    return list(dict.fromkeys(cautions))


def _section(change: Change, result: Comparisons, *, is_alone: bool) -> Section:
    comparison, number, trust = change.comparison, change.number, result.trust
    signed = " against ".join(result.signatures)
    plot = difference_plot({"": comparison}, "After − before", trust, signed)
    exhibits = [
        plot_exhibit(f"effects-{number}", "Paired differences", plot),
        measures_exhibit(f"effects-{number}", comparison, trust, signed, folded=not is_alone),
    ]
    if change.measures:
        outcomes = outcome_table(change, trust)
        exhibits.insert(1, table_exhibit(f"outcomes-{number}", outcomes, signed, *legend(trust)))
    if change.measures and (changed := changed_table(change)):
        folded = len(changed.rows) > _OPEN_PAIRS
        exhibits.insert(0, table_exhibit(f"changed-{number}", changed, signed, folded=folded))
    title = f"{change.old.results.store.folder} → {change.new.results.store.folder}"
    if not is_alone:
        names = dict.fromkeys(side.condition.name for side in (change.old, change.new))
        title += f", {' → '.join(names)}"
    return Section(f"change-{number}", title, list(filter(None, exhibits)), "")
