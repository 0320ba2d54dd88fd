"""Paired differences in words. Every command and page takes its sentence from here."""

import re
from collections import Counter
from collections.abc import Sequence

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from analysis.paired import Difference
from duress.results.formatting import VERBS, counted, in_words, listed, number, points
from duress.results.tables import figure
from duress.results.types import Effect

RATE_FORM = ".0%"
_MEASURED_BY = re.compile(r"^the \w+-measured ")


def change_in_words(
    subject: str,
    what: str,
    difference: Difference,
    *,
    clear: bool,
    form: str = RATE_FORM,
    corrected: Corrected | None = None,
) -> str:
    """What `subject` did to the figure that `what` names. A rate changes by percentage points.

    A change that ratings have corrected comes first, since it is the one to go by.
    """
    estimate = difference.estimate
    change = _with_interval(estimate, form)
    if change is None:
        return f"{subject} had an undefined effect on {what} ({estimate.why})."
    before, after = (figure(each, form) for each in (difference.mean_a, difference.mean_b))
    pairs = counted(difference.pairs + difference.lost, "pair")
    if difference.lost:
        pairs = f"{difference.pairs:,} of {pairs}"
    if corrected and (by_people := _with_interval(corrected.estimate, form)):
        judged = (estimate.value or 0) if clear else 0
        found = "no clear change" if not judged else f"a clear {'rise' if judged > 0 else 'fall'}"
        said = (
            f"{subject} {_corrected_verb(corrected.estimate, judged)} "
            f"{_MEASURED_BY.sub('the ', what)}: "
            f"corrected by ratings, {by_people}. "
            f"The judge alone found {found}: {before} to {after} over {pairs}"
        )
    else:
        said = (
            f"{subject} {in_words(estimate.value or 0, clear)} {what}: "
            f"{before} to {after}, {change} over {pairs}"
        )
    if clear and (difference.worst_low or 0) <= 0 <= (difference.worst_high or 0):
        said += ". The lost pairs could erase that change"
    return f"{said}."


def _corrected_verb(change: Estimate, judged: float) -> str:
    """A corrected change has an interval but no test, so only the judge's can make it clear.

    `judged` is the judge's change if that is clear, and otherwise 0.
    """
    value, leaves_out_zero = change.value or 0, (change.low or 0) * (change.high or 0) > 0
    verb = in_words(value, leaves_out_zero)
    return f"probably {verb}" if leaves_out_zero and value * judged <= 0 else verb


def effect_in_words(subject: str, what: str, effect: Effect, form: str = RATE_FORM) -> str:
    return change_in_words(
        subject, what, effect.difference, clear=effect.clear, form=form, corrected=effect.corrected
    )


def _with_interval(change: Estimate, form: str) -> str | None:
    if change.value is None or change.low is None or change.high is None:
        return None
    ends = (change.value, change.low, change.high)
    if form == RATE_FORM:
        return "{} points (95% interval {} to {})".format(*map(points, ends))
    return "{} (95% interval {} to {})".format(*(number(each, f"+{form}") for each in ends))


def tally(subject: str, measure: str, found: Sequence[tuple[float, bool]], total: int) -> str:
    """A sentence that counts how often `subject` raised or lowered `measure`.

    Of the `total` comparisons, `found` has those that could be measured: each one's change, and
    whether it is clear.
    """
    verbs = Counter(in_words(*each) for each in found)
    (did, n), *others = [(verb, verbs[verb]) for verb in VERBS if verbs[verb]]
    clauses = [
        f"{subject} {did} {measure} in {n} of {total} comparisons",
        *(f"{did} it in {n}" for did, n in others),
    ]
    if total > len(found):
        clauses.append(f"could not be measured in {total - len(found)}")
    return (
        f"{listed(clauses)}; the lowest estimate is {points(min(found)[0])} points "
        f"and the highest {points(max(found)[0])}."
    )
