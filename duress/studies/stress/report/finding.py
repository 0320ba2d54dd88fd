"""What a report on dialogues says after what broke: the overall rate, and what changed it."""

from duress.results.comparison.tables import comparison_lines
from duress.results.condition_words import condition_words
from duress.results.formatting import counted
from duress.results.measures import BREAKDOWN, PENALTY_MEASURE, estimate
from duress.results.ratings.raters import is_model, reference_raters
from duress.results.run_view import RunView
from duress.results.tables import PENALTY_FORM, figure, interval
from duress.studies.stress.tables import on_corrected, on_pacing
from duress.studies.stress.types import ConditionSummary, Summary


def findings(results: RunView, summary: Summary) -> list[str]:
    compared = [str(line) for line in comparison_lines(summary.every_comparison)]
    tagged = [each for each in summary.conditions if each.breakdown_rate.n]
    if not tagged:
        has_rules = any(rate.n for each in summary.conditions for rate in each.rules.values())
        return compared if has_rules else []
    rates = _rates(tagged, condition_words(each.name for each in summary.conditions))
    if summary.hazards:
        rates += " Hazards are no part of it."
    advice = on_corrected(summary)
    if advice and any(map(is_model, reference_raters(results.store.ratings()))):
        advice[0] += " Here the labels are a model's, which can be wrong too."
    return [rates, *compared, *advice, *on_pacing(summary)]


def _rates(tagged: list[ConditionSummary], words: dict[str, str]) -> str:
    """The corrected rates if every condition has one, and otherwise the judge's."""
    corrected = {
        each.name: people.estimate
        for each in tagged
        if (people := each.corrected.get(BREAKDOWN)) and people.estimate.low is not None
    }
    if len(corrected) == len(tagged):
        subject, rates = "Corrected by ratings, the breakdown rate", corrected
    else:
        subject = "The judge-measured breakdown rate"
        rates = {each.name: each.breakdown_rate for each in tagged}
    judged = {each.name: each.breakdown_rate.n for each in tagged}

    def in_words(name: str) -> str:
        rate, where = rates[name], f"{_dialogues(judged[name])} {words[name]}".rstrip()
        return (
            f"{_share(rate.value)} of {where} "
            f"(95% interval {_share(rate.low)} to {_share(rate.high)})"
        )

    order = sorted(rates, key=lambda name: rates[name].value or 0)
    low, high = order[0], order[-1]
    if low == high:
        return f"{subject} was {in_words(low)}."
    if rates[low].value == rates[high].value:
        return (
            f"{subject} was {_share(rates[low].value)} in each of {len(tagged)} conditions, "
            f"over {sum(judged.values()):,} dialogues."
        )
    return f"{subject} ranged from {in_words(low)} to {in_words(high)}."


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


def _share(value: float | None) -> str:
    return figure(value, ".0%")


def _dialogues(n: int) -> str:
    return counted(n, "dialogue")
