"""What a report on questions says first: the finding, and the cautions that go with it."""

from duress.reporting.wording import tally
from duress.results.formatting import counted, in_words, points
from duress.results.tables import figure
from duress.studies.qa.tables import shown_changes
from duress.studies.qa.types import Accuracies, Accuracy, AccuracyChange

_SUBJECTS = {
    "prefix": "The prefix {}",
    "emotion": "Taken together, the prefixes of {}",
    "intensity": "Taken together, the {} prefixes",
    "author": "Taken together, the prefixes of the author {}",
    "between_authors": "The prefixes by {}",
}


def finding(result: Accuracies) -> str:
    answered = [each for each in result.conditions if each.accuracy.n]
    if not answered:
        planned = sum(each.planned for each in result.conditions)
        return f"There is no finding yet: 0 of {counted(planned, 'call')} brought an answer."
    changes = [change for change in result.changes if change.by == "prefix"]
    defined = [change for change in changes if change.difference.estimate.low is not None]
    if defined and len(changes) == 1:
        return _change(defined[0])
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
    clear = (_change(each) for _, group in shown_changes(result) for each in group if each.clear)
    return [sentence for sentence in clear if sentence != said]


def _change(change: AccuracyChange) -> str:
    difference, estimate = change.difference, change.difference.estimate
    value, low, high = (points(each or 0) for each in (estimate.value, estimate.low, estimate.high))
    return (
        f"{_SUBJECTS[change.by].format(change.level)} "
        f"{in_words(estimate.value or 0, change.clear)} the accuracy of {change.model}: "
        f"{_share(difference.mean_a)} to {_share(difference.mean_b)}, {value} points "
        f"(95% interval {low} to {high}) over {counted(difference.pairs, 'pair')}."
    )


def _accuracy(each: Accuracy) -> str:
    rate = each.accuracy
    return (
        f"{_share(rate.value)} with {each.name} "
        f"(95% interval {_share(rate.low)} to {_share(rate.high)}, n={rate.n:,})"
    )


def _share(value: float | None) -> str:
    return figure(value, ".0%")


def cautions(result: Accuracies) -> list[str]:
    conditions = result.conditions
    planned, replies = sum(c.planned for c in conditions), sum(c.accuracy.n for c in conditions)
    notes = list(result.notes)
    plain = {each.model for each in conditions if not each.prefix}
    notes += [
        f"{model} was not asked without a prefix, so no change from that can be measured."
        for model in dict.fromkeys(each.model for each in conditions if each.model not in plain)
    ]
    if replies < planned:
        notes.append(
            f"Missing replies: {planned - replies:,} of {planned:,}. They are left out, not "
            "counted as wrong; the accuracy table gives the reasons."
        )
    if result.remaining:
        notes.append(f"The run is not finished: {counted(result.remaining, 'call')} to go.")
    if blank := sum(each.no_answer for each in conditions):
        notes.append(
            f"Replies in which no answer could be read: {blank:,} of {replies:,}. They count as "
            "wrong, so a change in accuracy can be a change in how often the model answers."
        )
    if cut := sum(each.cut_off_replies for each in conditions):
        notes.append(f"Replies cut off by the token limit: {cut:,}. See `--max-tokens`.")
    return notes
