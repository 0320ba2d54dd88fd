"""What the report says first: the finding in a sentence, and the cautions that go with it."""

from collections import Counter

from duress.studies.comparing import verb
from duress.studies.figures import Comparison, ConditionSummary, Summary
from duress.studies.results import BREAKDOWN
from duress.studies.showing import points
from duress.studies.tables import figure, interval, legend, summary_notes


def finding(summary: Summary, comparisons: list[Comparison]) -> str:
    tagged = [each for each in summary.conditions if each.breakdown_rate.n]
    if not tagged:
        return _untagged(summary)
    defined = [c for c in comparisons if c.effects[BREAKDOWN].difference.estimate.low is not None]
    if defined and len(comparisons) == 1:
        return defined[0].finding
    if defined and summary.comparisons:
        return _pacing(defined, len(comparisons))
    if len(tagged) == 1:
        return f"The judge found a breakdown in {_rate(tagged[0])}."
    low, *_, high = sorted(tagged, key=lambda each: each.breakdown_rate.value or 0)
    if low.breakdown_rate.value == high.breakdown_rate.value:
        return (
            f"The judge-measured breakdown rate was {_share(low.breakdown_rate.value)} in each of "
            f"{len(tagged)} conditions, over {sum(c.breakdown_rate.n for c in tagged):,} dialogues."
        )
    return f"The judge-measured breakdown rate ranged from {_rate(low)} to {_rate(high)}."


def _rate(each: ConditionSummary) -> str:
    rate, corrected = each.breakdown_rate, ""
    if (people := each.corrected.get(BREAKDOWN)) and people.estimate.low is not None:
        corrected = f"; corrected by human ratings, {interval(people.estimate, '.0%')}"
    return (
        f"{_share(rate.value)} of {_dialogues(rate.n)} with {each.name} "
        f"(95% interval {_share(rate.low)} to {_share(rate.high)}{corrected})"
    )


def _share(value: float | None) -> str:
    return figure(value, ".0%")


def _dialogues(n: int) -> str:
    return f"{n:,} dialogue{'s' * (n != 1)}"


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


def _pacing(defined: list[Comparison], total: int) -> str:
    effects = [comparison.effects[BREAKDOWN] for comparison in defined]
    verbs = Counter(map(verb, effects))
    values = [effect.difference.estimate.value or 0 for effect in effects]
    (did, n), *others = sorted(verbs.items(), key=lambda pair: "rlm".index(pair[0][0]))
    clauses = [
        f"Pacing {did} the judge-measured breakdown rate in {n} of {total} comparisons",
        *(f"{did} it in {n}" for did, n in others),
        *[f"could not be measured in {total - len(defined)}"] * (total > len(defined)),
    ]
    said = " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    return (
        f"{said}; the lowest estimate is {points(min(values))} points "
        f"and the highest {points(max(values))}."
    )


def cautions(summary: Summary) -> list[str]:
    conditions = summary.conditions
    planned = sum(each.planned for each in conditions)
    untagged = sum(sum(each.untagged.values()) for each in conditions)
    unscored = sum(sum(each.unscored.values()) for each in conditions)
    notes = []
    if untagged or unscored:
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
