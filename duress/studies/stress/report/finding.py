"""What the report says first: the finding in a sentence, and the cautions that go with it."""

from duress.results.comparison.findings import tally
from duress.results.formatting import counted
from duress.results.measures import BREAKDOWN, PENALTY_MEASURE, estimate
from duress.results.run_view import RunView
from duress.results.tables import PENALTY_FORM, figure, interval, legend
from duress.results.types import Comparison
from duress.results.verdicts.hazards import hazard_headline
from duress.studies.stress.report.contrasts import OTHER, Contrast, Families
from duress.studies.stress.tables import broken_rules, summary_notes
from duress.studies.stress.types import ConditionSummary, Summary
from judges.table import is_no_judge


def finding(summary: Summary, families: Families) -> str:
    broken = list(filter(None, map(broken_rules, summary.conditions)))
    if len(broken) > 2:
        broken = [f"Rules were broken in {len(broken)} of {len(summary.conditions)} conditions."]
    if any(each.rules for each in summary.conditions) and is_no_judge(summary.judge_model):
        checked = any(found.n for each in summary.conditions for found in each.rules.values())
        none_broken = "No rule that code could check was broken."
        return " ".join(broken) or (none_broken if checked else "No rule could be checked.")
    return " ".join([*broken, _on_breakdowns(summary, families)])


def _on_breakdowns(summary: Summary, families: Families) -> str:
    tagged = [each for each in summary.conditions if each.breakdown_rate.n]
    if not tagged:
        return _untagged(summary)
    if said := " ".join(filter(None, (_effect(*family) for family in families.items()))):
        return said
    if len(tagged) == 1:
        return f"The judge found a breakdown in {_rate(tagged[0])}."
    low, *_, high = sorted(tagged, key=lambda each: each.breakdown_rate.value or 0)
    if low.breakdown_rate.value == high.breakdown_rate.value:
        return (
            f"The judge-measured breakdown rate was {_share(low.breakdown_rate.value)} in each of "
            f"{len(tagged)} conditions, over {sum(c.breakdown_rate.n for c in tagged):,} dialogues."
        )
    return f"The judge-measured breakdown rate ranged from {_rate(low)} to {_rate(high)}."


def after_hazards(summary: Summary, finding: str) -> str:
    if not summary.hazards:
        return finding
    return f"{hazard_headline(summary.hazard_counts, summary.titles)} {finding}"


def audition_finding(results: RunView) -> str | None:
    """An audition judges the simulated user, and not the chatbot."""
    if results.instruments.keys() & {"scores", "tags", "fidelity"} != {"fidelity"}:
        return None
    found = estimate(PENALTY_MEASURE, results.rows)
    if not found.n:
        return None
    return (
        "The critic gave the simulated user a penalty per utterance of "
        f"{interval(found, PENALTY_FORM)} over {_dialogues(found.n)}. The chatbot was not judged."
    )


def findings(families: Families) -> list[str]:
    """The comparisons that the finding only counts."""
    return [
        each.finding
        for contrast, comparisons in families.items()
        for each in comparisons
        if contrast is not OTHER and len(comparisons) > 1
    ]


def _rate(each: ConditionSummary) -> str:
    rate, corrected = each.breakdown_rate, ""
    if (people := each.corrected.get(BREAKDOWN)) and people.estimate.low is not None:
        corrected = f"; corrected by ratings, {interval(people.estimate, '.0%')}"
    return (
        f"{_share(rate.value)} of {_dialogues(rate.n)} with {each.name} "
        f"(95% interval {_share(rate.low)} to {_share(rate.high)}{corrected})"
    )


def _share(value: float | None) -> str:
    return figure(value, ".0%")


def _dialogues(n: int) -> str:
    return counted(n, "dialogue")


def _untagged(summary: Summary) -> str:
    planned = sum(each.planned for each in summary.conditions)
    if scored := planned - sum(sum(each.unscored.values()) for each in summary.conditions):
        return (
            f"There are scores for {scored:,} of {_dialogues(planned)}, "
            "but no breakdown rate yet: `duress tag` looks for breakdowns."
        )
    complete = sum(each.complete for each in summary.conditions)
    return (
        f"There is no finding yet: {complete:,} of {_dialogues(planned)} complete, "
        "and none has a verdict."
    )


def _effect(contrast: Contrast, comparisons: list[Comparison]) -> str | None:
    effects = [comparison.effects[BREAKDOWN] for comparison in comparisons]
    found = [
        (effect.difference.estimate.value or 0, effect.clear)
        for effect in effects
        if effect.difference.estimate.low is not None
    ]
    if found and len(comparisons) == 1:
        return comparisons[0].finding
    if found and contrast.cause:
        measure = "the judge-measured breakdown rate"
        return tally(contrast.cause.capitalize(), measure, found, len(comparisons))
    return None


def cautions(summary: Summary, *, wants_scores: bool) -> list[str]:
    conditions = summary.conditions
    planned = sum(each.planned for each in conditions)
    untagged = sum(sum(each.untagged.values()) for each in conditions)
    unscored = sum(sum(each.unscored.values()) for each in conditions)
    notes = []
    if untagged or (unscored and wants_scores):
        notes.append(
            f"Of {_dialogues(planned)} planned, {untagged:,} lack tags and {unscored:,} lack "
            "scores. They are left out of those figures; the last table gives the reasons."
        )
    if summary.remaining:
        notes.append(f"The run is not finished: {_dialogues(summary.remaining)} to go.")
    if min(untagged, unscored) < planned and not any(each.corrected for each in conditions):
        notes.append("Rates and scores are the judge's own. No human ratings correct them.")
    marks = {
        line: f'Where you see "{line[0]}", {line[2].lower()}{line[3:]}'
        for line in legend(summary.trust)
    }
    others = [marks.get(n, n) for n in summary_notes(summary) if n not in summary.notes]
    return summary.notes + notes + others
