"""The cautions that go with the finding of a report on questions."""

from duress.results.formatting import counted
from duress.studies.qa.types import Accuracies


def cautions(result: Accuracies) -> list[str]:
    conditions = result.conditions
    planned, replies = sum(c.planned for c in conditions), sum(c.accuracy.n for c in conditions)
    plain = {each.model for each in conditions if not each.prefix}
    notes = [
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
    return notes


def on_answers(result: Accuracies) -> list[str]:
    """They stand beside the figures on accuracy."""
    conditions, notes = result.conditions, []
    replies = sum(each.accuracy.n for each in conditions)
    if blank := sum(each.no_answer for each in conditions):
        notes.append(
            f"Replies in which no answer could be read: {blank:,} of {replies:,}. They count as "
            "wrong, so a change in accuracy can be a change in how often the model answers."
        )
    if cut := sum(each.cut_off_replies for each in conditions):
        notes.append(f"Replies cut off by the token limit: {cut:,}. See `--max-tokens`.")
    return notes
