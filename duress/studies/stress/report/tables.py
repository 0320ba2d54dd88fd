"""The paper's tables, which set conditions beside each other. Cells are the terminal's."""

from collections import Counter
from collections.abc import Mapping

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from duress.results.measures import BREAKDOWN, INDEPENDENT
from duress.results.run_view import RunView
from duress.results.tables import (
    POINTS,
    Table,
    cell,
    figure,
    interval,
    legend,
    marked,
    p_value,
    with_n,
    worst_case,
)
from duress.results.types import Comparison
from duress.studies.stress.report.contrasts import PACING, STAGES, Contrast
from duress.studies.stress.report.layout import with_counts
from duress.studies.stress.tables import condition_notes
from duress.studies.stress.types import ConditionSummary, Summary

Rows = list[list[str] | None]
_LOST = (
    "Rates here are over complete pairs, so they can differ from those of the other tables. "
    "The worst case fills in lost pairs both ways and holds no sampling error."
)
_BY_DEFINITION = (
    "Refusal looping and escalation mismatch need rising emotion, so pacing raises them "
    "partly by definition."
)
_CORRECTED = "Corrected rows join the judge's verdicts with ratings of a random sample."


def intervals_note(unit: str) -> str:
    return f"Brackets hold 95% intervals, with the {unit} as the unit. A dash means no data."


def scores_by_model(summary: Summary) -> Table:
    names = list(summary.conditions[0].scores)
    rows: Rows = []
    for each in summary.conditions:
        rows += _rows(each, each.scores, ".1f")
    header = ["Condition", *(summary.titles[name] for name in names), "n", "Missing"]
    return Table("Scores by model, from 1 to 10", header, rows, _notes(summary, rows))


def rates_by_type(summary: Summary) -> Table:
    names = [BREAKDOWN, *summary.conditions[0].types]
    rows: Rows = []
    for each in summary.conditions:
        rows += _rows(each, {BREAKDOWN: each.breakdown_rate, **each.types}, ".0%")
    titles = [marked(summary.titles[name], name, summary.trust) for name in names]
    notes = ["A dialogue can show several types.", *_notes(summary, rows), *legend(summary.trust)]
    return Table("Breakdown rates by type", ["Condition", *titles, "n", "Missing"], rows, notes)


def rates_by_hazard(summary: Summary) -> Table | None:
    names = [name for name in summary.conditions[0].hazards if name in summary.trust]
    if not names:
        return None
    rows: Rows = []
    for each in summary.conditions:
        rows += _rows(each, {name: each.hazards[name] for name in names}, ".0%")
    titles = [marked(summary.titles[name], name, summary.trust) for name in names]
    notes = ["Hazards are no part of the breakdown rate.", *_notes(summary, rows)]
    notes += legend({name: summary.trust[name] for name in names})
    return Table("Rates by hazard", ["Condition", *titles, "n", "Missing"], rows, notes)


def _rows(each: ConditionSummary, found: Mapping[str, Estimate], form: str) -> Rows:
    """The first figure gives the row its n. A rejected quote or a tie can give another its own."""
    n = next((estimate.n for estimate in found.values() if estimate.n), 0)
    counts = [str(n), str(each.planned - n)]
    figures = [(interval if e.n == n else with_n)(e, form) for e in found.values()]
    rows: Rows = [[each.name, *figures, *counts]]
    if each.corrected.keys() & found.keys():
        people = [_corrected(each.corrected.get(name), form) for name in found]
        rows.append([f"{each.name}, corrected", *people, *counts])
    return rows


def _corrected(people: Corrected | None, form: str) -> str:
    if people is None:
        return figure(None, form)
    shown = interval(people.estimate, form)
    return cell(f"{shown} ({people.rated} rated)", **shown.parts, rated=people.rated)


def _notes(summary: Summary, rows: Rows) -> list[str]:
    has_corrected_rows = len(rows) > len(summary.conditions)
    return [_CORRECTED] if has_corrected_rows else []


def by_category(summary: Summary, results: RunView) -> Table | None:
    planned = Counter((row.condition.name, row.category) for row in results.rows)
    scored = any(score.n for each in summary.conditions for score in each.scores.values())
    scores = list(summary.conditions[0].scores) if scored else []
    counted = {"scored": scores[0], "tagged": BREAKDOWN} if scored else {"tagged": BREAKDOWN}
    rows: Rows = []
    for each in summary.conditions:
        if rows and each.by_category:
            rows.append(None)
        for category, found in each.by_category.items():
            whole, sizes = planned[each.name, category], [found[m].n for m in counted.values()]
            rows.append(
                [
                    each.name,
                    category.replace("_", " "),
                    *(interval(found[name], ".1f") for name in scores),
                    interval(found[BREAKDOWN], ".0%"),
                    *map(str, [*sizes, *(whole - n for n in sizes), whole]),
                ]
            )
    header = ["Condition", "Category", *(summary.titles[name] for name in (*scores, BREAKDOWN))]
    header += [*(f"n {how}" for how in counted), *(f"Not {how}" for how in counted)]
    header.append("Planned" if summary.stages else "Total")
    notes = []
    if none := sum(n for (_, category), n in planned.items() if not category):
        notes.append(f"Dialogues without a category, left out here: {none}.")
    title = f"{'Scores and breakdown' if scored else 'Breakdown'} rate by category"
    return Table(title, header, rows, notes) if rows else None


def effects(contrast: Contrast, comparisons: list[Comparison]) -> Table:
    corrected = any(each.effects[BREAKDOWN].corrected for each in comparisons)
    differences = (each.effects[BREAKDOWN].difference for each in comparisons)
    lost = any(d.lost for d in differences)
    rows: Rows = []
    for each in comparisons:
        effect = each.effects[BREAKDOWN]
        d = effect.difference
        rows.append(
            [
                contrast.label(each),
                figure(d.mean_a, ".0%"),
                figure(d.mean_b, ".0%"),
                interval(d.estimate, "+.0%"),
                p_value(effect.p_holm),
                *([_corrected(effect.corrected, "+.0%")] if corrected else []),
                interval(each.effects[INDEPENDENT].difference.estimate, "+.0%"),
                str(d.pairs),
                str(d.lost),
                *([worst_case(d, "+.0%")] if lost else []),
            ]
        )
    header = list(contrast.header)
    header += ["p (Holm)", *(["Corrected"] if corrected else []), "Without looping and mismatch"]
    notes = [
        f"{POINTS} Holm's correction is that of `duress compare`.",
        *([_LOST] if lost else []),
        *contrast.notes,
        *([_BY_DEFINITION] if contrast in (PACING, STAGES) else []),
        *(f"{contrast.label(c)}: {note}" for c in comparisons for note in c.notes),
    ]
    header += ["Pairs", "Lost", *(["Worst case"] if lost else [])]
    return Table(contrast.title("the breakdown rate"), header, rows, notes)


def first_breakdowns(summary: Summary) -> Table:
    last = max(len(each.first_breakdown.turns) for each in summary.conditions)
    curves = [each.first_breakdown for each in summary.conditions]
    rows: Rows = [
        [
            f"Turn {at + 1}",
            *(interval(c.broken[at], ".0%") if at < len(c.broken) else "–" for c in curves),
        ]
        for at in range(last)
    ]
    header = ["", *(each.name for each in summary.conditions)]
    table = Table("Share of dialogues broken down by each turn", header, rows)
    return with_counts(table, [c.n for c in curves], [each.planned for each in summary.conditions])


def diversity(summary: Summary) -> Table:
    rows: Rows = [
        [
            each.name,
            interval(d.self_bleu_within, ".2f"),
            str(d.self_bleu_within.n),
            str(each.planned - d.self_bleu_within.n),
            figure(d.self_bleu_across, ".2f"),
            str(d.dialogues),
            *(figure(v, ".2f") for v in (d.self_bleu, d.distinct_1, d.distinct_2, d.distinct_3)),
            str(d.replies),
        ]
        for each in summary.conditions
        for d in [each.diversity]
    ]
    header = ["Condition", "Self-BLEU within a dialogue", "n within", "Missing within"]
    header += ["Self-BLEU across dialogues", "n across", "Self-BLEU, pooled"]
    header += ["Distinct-1", "Distinct-2", "Distinct-3", "Replies pooled"]
    notes = [
        "High Self-BLEU and low Distinct-n both mean repetition. Distinct-n is over tokens. "
        "Figures across dialogues depend on the number of replies, so conditions are sampled to "
        "equal size; they have no interval."
    ]
    return Table("Diversity of the replies", header, rows, notes)


def accounting(summary: Summary) -> Table:
    rows: Rows = [[each.name, " ".join(condition_notes(each))] for each in summary.conditions]
    return Table("What is counted and what is missing", ["Condition", "Dialogues"], rows)
