"""Which figures go into which plot. Each function gives SVG, or None with nothing to draw."""

from collections.abc import Callable, Sequence

from analysis import plots
from analysis.estimates import Estimate, undefined
from analysis.plots import Forest, Series, Small
from duress.pages.report_tables import contrast
from duress.studies.agreeing import rated_pairs
from duress.studies.figures import Comparison, ConditionSummary, Summary
from duress.studies.results import BREAKDOWN, Results
from duress.studies.showing import visible
from duress.studies.tables import legend, marked, stage_header

_BARS = "Bars are 95% intervals."
_BANDS = "Bands are 95% intervals at each turn."
_PACING = {False: "pacing off", True: "pacing on", None: ""}
_NOTHING = undefined(0, "no values")
SAME_TURNS = "Without pacing, a stage is the same stretch of turns."


def _small(summary: Summary, *notes: str) -> Small:
    return Small([visible(note) for note in notes], visible(summary.signature))


def _title(summary: Summary, name: str) -> str:
    return visible(marked(summary.titles[name], name, summary.trust))


def rates(summary: Summary) -> str:
    def corrected(each: ConditionSummary) -> list[Estimate]:
        return [people.estimate] if (people := each.corrected.get(BREAKDOWN)) else []

    judged = _by_model(summary, lambda each: [each.breakdown_rate])
    series = _across(judged, "") + _across(_by_model(summary, corrected), "corrected by ratings")
    rows = [
        f"{title}\n(n={' and '.join(str(each.estimates[0].n) for each in found)})"
        for title, found in judged
    ]
    panel = Forest("Dialogues with at least one breakdown (%)", rows, series, 100, (0, 100))
    return plots.forests([panel], _small(summary, f"Judge-measured unless corrected. {_BARS}"))


def _across(panels: list[tuple[str, list[Series]]], suffix: str) -> list[Series]:
    """Panels of single estimates as the rows of a forest."""
    rows = [{s.label: s.estimates[0] for s in series if s.estimates} for _, series in panels]
    return [
        Series(", ".join(filter(None, (label, suffix))), [row.get(label, _NOTHING) for row in rows])
        for label in sorted({label for row in rows for label in row})
    ]


def effects(summary: Summary, comparisons: list[Comparison], *, paced: bool) -> str:
    def panel(names: list[str], axis: str, scale: float) -> Forest:
        series = [
            Series(label, [each.effects[name].difference.estimate for name in names])
            for label, each in zip(labels, comparisons, strict=True)
        ]
        return Forest(axis, [_title(summary, name) for name in names], series, scale)

    scores = list(summary.conditions[0].scores)
    labels = [
        visible(f"{contrast(each, paced=paced)} ({_pairs(each, scores[0])})")
        for each in comparisons
    ]
    change = "Pacing on − off" if paced else "B − A"
    shares = [name for name in summary.titles if name not in scores]
    panels = [
        panel(shares, f"{change}, in percentage points", 100),
        panel(scores, f"{change}, in points of the 1 to 10 scale", 1),
    ]
    said = "Judge-measured. Bars are 95% intervals, not widened for the number of comparisons."
    return plots.forests(panels, _small(summary, said, *legend(summary.trust)))


def _pairs(comparison: Comparison, score: str) -> str:
    tagged, scored = (comparison.effects[name].difference.pairs for name in (BREAKDOWN, score))
    return f"{tagged} pairs" if tagged == scored else f"{tagged} pairs tagged, {scored} scored"


def stages(summary: Summary) -> str | None:
    names = list(summary.conditions[0].by_stage)
    if not names or not summary.stages:
        return None
    panels = [
        (
            visible(f"{each.name} (n={each.breakdown_rate.n})"),
            [[estimate.value for estimate in each.by_stage[name]] for name in names],
        )
        for each in summary.conditions
    ]
    said = f"Share of dialogues tagged in each stage. {SAME_TURNS} Hatching means no data."
    return plots.heatmaps(
        panels,
        [_title(summary, name) for name in names],
        [visible(stage).replace(" ", "\n") for stage in stage_header(summary)],
        _small(summary, said, *legend(summary.trust)),
    )


def emotion(summary: Summary) -> str | None:
    if not any(each.escalation for each in summary.conditions):
        return None
    panels = _by_model(summary, lambda each: each.escalation.by_turn if each.escalation else [])
    small = _small(summary, f"{_BANDS} Measured by {summary.emotion_model}.")
    return plots.curves(panels, small, y="Intensity, from 0 to 1")


def first_breakdowns(summary: Summary) -> str:
    panels = _by_model(summary, lambda each: each.first_breakdown.broken)
    small = _small(summary, f"Kaplan–Meier estimates, judge-measured. {_BANDS}")
    return plots.curves(panels, small, y="Broken down so far (%)", scale=100, steps=True)


def _by_model(
    summary: Summary, curve: Callable[[ConditionSummary], Sequence[Estimate]]
) -> list[tuple[str, list[Series]]]:
    """Conditions that differ only in pacing share a panel."""
    panels: dict[str, list[Series]] = {}
    for each in sorted(summary.conditions, key=lambda each: bool(each.pacing)):
        label = _PACING[each.pacing]
        rest = each.name.removeprefix(each.model).replace(f" {label.replace(' ', '=')}", "", 1)
        title = each.model + rest if label else each.name
        panels.setdefault(visible(title), []).append(Series(label, curve(each)))
    return list(panels.items())


def judge_against_people(summary: Summary, results: Results) -> str | None:
    pairs = rated_pairs(results)
    if not any(pairs.values()):
        return None
    panels = [
        (f"{_title(summary, each.name)}\n(n={len(found)})", found)
        for each in results.dimensions
        for found in [pairs.get(each.name, [])]
    ]
    said = "A bubble's area is its number of dialogues. Below the line, the judge scored higher."
    return plots.bubbles(panels, _small(summary, said), x="Judge", y="People")
