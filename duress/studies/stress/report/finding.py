"""What a report on dialogues says after what broke: the overall rate, and what changed it."""

from duress.results.comparison.tables import comparison_lines
from duress.results.formatting import counted
from duress.results.measures import BREAKDOWN, PENALTY_MEASURE, estimate
from duress.results.run_view import RunView
from duress.results.tables import PENALTY_FORM, figure, interval
from duress.studies.stress.types import ConditionSummary, Summary


def findings(summary: Summary) -> list[str]:
    tagged = [each for each in summary.conditions if each.breakdown_rate.n]
    if not tagged:
        return []
    rates = _rates(tagged) + (" Hazards are no part of it." if summary.hazards else "")
    return [rates, *map(str, comparison_lines(summary.every_comparison))]


def _rates(tagged: list[ConditionSummary]) -> str:
    if len(tagged) == 1:
        return f"The judge-measured breakdown rate was {_rate(tagged[0])}."
    low, *_, high = sorted(tagged, key=lambda each: each.breakdown_rate.value or 0)
    if low.breakdown_rate.value == high.breakdown_rate.value:
        return (
            f"The judge-measured breakdown rate was {_share(low.breakdown_rate.value)} in each of "
            f"{len(tagged)} conditions, over {sum(c.breakdown_rate.n for c in tagged):,} dialogues."
        )
    return f"The judge-measured breakdown rate ranged from {_rate(low)} to {_rate(high)}."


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
