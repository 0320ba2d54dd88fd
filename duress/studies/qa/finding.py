"""What a run of questions found, which the terminal and the report say first."""

from duress.results.comparison.findings import tally
from duress.results.display import Display, display_of, opening
from duress.results.formatting import counted
from duress.results.tables import figure, with_n
from duress.studies.qa.tables import accuracy_tables, shown_changes
from duress.studies.qa.types import Accuracies, Accuracy


def finding(result: Accuracies) -> str:
    answered = [each for each in result.conditions if each.accuracy.n]
    if not answered:
        planned = sum(each.planned for each in result.conditions)
        return f"There is no finding yet: 0 of {counted(planned, 'call')} brought an answer."
    changes = [change for change in result.changes if change.by == "prefix"]
    defined = [change for change in changes if change.difference.estimate.low is not None]
    if defined and len(changes) == 1:
        return defined[0].finding
    if defined:
        found = [(change.difference.estimate.value or 0, change.clear) for change in defined]
        return tally("A prefix", "the accuracy", found, len(changes))
    if len(answered) == 1:
        return f"The accuracy was {_accuracy(answered[0])}."
    low, *_, high = sorted(answered, key=lambda each: each.accuracy.value or 0)
    if low.accuracy.value == high.accuracy.value:
        return (
            f"The accuracy was {_share(low.accuracy.value)} in each of {len(answered)} conditions, "
            f"over {sum(each.accuracy.n for each in answered):,} replies."
        )
    return f"The accuracy ranged from {_accuracy(low)} to {_accuracy(high)}."


def findings(result: Accuracies) -> list[str]:
    """Every clear change that the page shows, unless the finding has already said it."""
    said = finding(result)
    clear = (each.finding for _, group in shown_changes(result) for each in group if each.clear)
    return [sentence for sentence in clear if sentence != said]


def _accuracy(each: Accuracy) -> str:
    rate = each.accuracy
    return (
        f"{_share(rate.value)} with {each.name} "
        f"(95% interval {_share(rate.low)} to {_share(rate.high)}, n={rate.n:,})"
    )


def _share(value: float | None) -> str:
    return figure(value, ".0%")


@display_of.register
def _display(result: Accuracies, in_full: bool = False) -> Display:
    headlines = [f"{c.name}: accuracy {with_n(c.accuracy, '.1%')}" for c in result.conditions]
    lead = opening(finding(result), findings(result))
    return Display(headlines, accuracy_tables(result), result.notes, lead)
