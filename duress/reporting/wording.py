"""Phrases that the findings of all studies share."""

from collections import Counter
from collections.abc import Sequence

from duress.results.formatting import VERBS, in_words, points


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
    said = " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    return (
        f"{said}; the lowest estimate is {points(min(found)[0])} points "
        f"and the highest {points(max(found)[0])}."
    )
