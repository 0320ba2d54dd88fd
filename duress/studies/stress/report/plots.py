"""Which figures go into which plot. A function gives None with nothing to draw."""

from collections.abc import Callable, Sequence

from analysis import plots
from analysis.estimates import Estimate
from analysis.plots import Forest, Plot, Series
from duress.reporting.comparisons import difference_plot
from duress.reporting.plot_parts import BARS, UNWIDENED, never_found_note, side_by_side, small_print
from duress.results.formatting import visible
from duress.results.measures import BREAKDOWN
from duress.results.tables import legend, marked
from duress.results.types import Comparison
from duress.studies.stress.report.contrasts import Contrast
from duress.studies.stress.tables import stage_header
from duress.studies.stress.types import ConditionSummary, Summary

_BANDS = "Bands are 95% intervals at each turn."
_PACING = {False: "pacing off", True: "pacing on", None: ""}
SAME_TURNS = "Without pacing, a stage is the same stretch of turns."


def _title(summary: Summary, name: str) -> str:
    return visible(marked(summary.titles[name], name, summary.trust))


def rates(summary: Summary) -> Plot:
    def corrected(each: ConditionSummary) -> list[Estimate]:
        return [people.estimate] if (people := each.corrected.get(BREAKDOWN)) else []

    judged = _by_model(summary, lambda each: [each.breakdown_rate])
    series = side_by_side(judged, "") + side_by_side(
        _by_model(summary, corrected), "corrected by ratings"
    )
    rows = [
        f"{title}\n(n={' and '.join(str(each.estimates[0].n) for each in found)})"
        for title, found in judged
    ]
    panel = Forest("Dialogues with at least one breakdown (%)", rows, series, 100, (0, 100))
    return plots.forests(
        [panel], small_print(summary.signature, f"Judge-measured unless corrected. {BARS}")
    )


def effects(summary: Summary, contrast: Contrast, comparisons: list[Comparison]) -> Plot | None:
    labelled = {contrast.label(each): each for each in comparisons}
    notes = ["Judge-measured.", *contrast.notes]
    return difference_plot(labelled, contrast.axis, summary.trust, summary.signature, *notes)


def rate_effects(summary: Summary, contrast: Contrast, comparisons: list[Comparison]) -> Plot:
    """The breakdown rate alone, with a row for each comparison."""
    found = [each.effects[BREAKDOWN].difference for each in comparisons]
    rows = [
        visible(f"{contrast.label(each)} (n={difference.pairs})")
        for each, difference in zip(comparisons, found, strict=True)
    ]
    series = [Series("", [difference.estimate for difference in found])]
    panel = Forest(
        f"Breakdown rate: {contrast.axis.lower()}, in percentage points", rows, series, 100
    )
    return plots.forests(
        [panel], small_print(summary.signature, f"Judge-measured. {UNWIDENED}", *contrast.notes)
    )


def stages(summary: Summary) -> Plot | None:
    staged = [each for each in summary.conditions if each.by_stage]
    if not staged:
        return None
    main, *types = staged[0].by_stage
    measured = [name for name in types if any(each.types[name].n for each in staged)]
    found = [name for name in measured if any(each.types[name].value for each in staged)]
    names = [main, *found]
    panels = [
        (
            visible(f"{each.name} (n={each.breakdown_rate.n})"),
            [[estimate.value for estimate in each.by_stage[name]] for name in names],
        )
        for each in staged
    ]
    said = f"Share of dialogues tagged in each stage. {SAME_TURNS} Hatching means no data."
    left_out = never_found_note(len(measured) - len(found), "dialogue")
    return plots.heatmaps(
        panels,
        [_title(summary, name) for name in names],
        [[visible(stage).replace(" ", "\n") for stage in stage_header(each)] for each in staged],
        small_print(summary.signature, said, *left_out, *legend(summary.trust)),
    )


def emotion(summary: Summary) -> Plot | None:
    if not any(each.escalation for each in summary.conditions):
        return None
    panels = _by_model(summary, lambda each: each.escalation.by_turn if each.escalation else [])
    small = small_print(summary.signature, f"{_BANDS} Measured by {summary.emotion_model}.")
    return plots.curves(panels, small, y="Intensity, from 0 to 1")


def first_breakdowns(summary: Summary) -> Plot:
    panels = _by_model(summary, lambda each: each.first_breakdown.broken)
    small = small_print(summary.signature, f"Kaplan–Meier estimates, judge-measured. {_BANDS}")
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
