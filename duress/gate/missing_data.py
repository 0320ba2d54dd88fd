"""The dialogues that a check cannot rely on."""

from collections import Counter
from collections.abc import Sequence

from duress.results.formatting import number
from duress.results.measures import Measure
from duress.results.rows import Row
from duress.results.study_design import Words
from duress.results.tables import counts
from duress.results.verdicts.rules import NO_TOOL_CALLS, UNCHECKABLE_CALL
from judges.panel import NO_MAJORITY
from run_store.verdicts import CANNOT_READ_RULES

UNPAIRED = "unpaired"
_REMEDIES = {
    "skipped": "Correct those logs, and import the file again. `duress show RUN --list` says why.",
    "not_judged": "Resume the run, or give it to `duress tag` or, for scores, `duress judge`.",
    "invalid": "A resume does not try these again. `duress show RUN --list` gives the reasons.",
    NO_TOOL_CALLS: "A rule about tools cannot pass on a chatbot whose calls Duress does not see.",
    UNCHECKABLE_CALL: "Correct the rule or the call. `optional = true` allows an absent argument.",
    f"judge_{CANNOT_READ_RULES}": "Tag the run with a served --judge-model, then name that judge.",
    f"judge_{NO_MAJORITY}": "A panel with an odd number of judges has fewer ties.",
}
"""For the reasons that resuming the run may not mend."""


def at_worst(measure: Measure, row: Row, worse: int) -> float:
    """The dialogue's value, or the bad end of the scale if that is missing."""
    value = measure.of(row)
    return measure.bounds[worse > 0] if value is None else value


def on_left_out(measure: Measure) -> list[str]:
    """A rate that is low says nothing about the types that the judge cannot find."""
    if not measure.left_out:
        return []
    return [f"The judge does not look for {len(measure.left_out)} of the types in this rate."]


class Gaps:
    def __init__(self, measure: Measure, rows: Sequence[Row], unpaired: int = 0) -> None:
        """`unpaired` counts dialogues beyond `rows`, which the other run has no partner for."""
        self._why_unmeasured, self._remedy = measure.why_unmeasured, measure.remedy
        self.reasons = Counter(measure.missing_by_reason(rows))
        if unpaired:
            self.reasons[UNPAIRED] = unpaired
        self.missing, self.planned = self.reasons.total(), len(rows) + unpaired

    def exceed(self, allowed: float) -> bool:
        return self.missing == self.planned or self.missing / self.planned > allowed + 1e-9

    def __str__(self) -> str:
        if self._why_unmeasured:
            return "the run's judge does not measure it"
        return f"{self.missing} of {self.planned} dialogues are missing ({counts(self.reasons)})"

    def advice(self, allowed: float, words: Words) -> str:
        if self._why_unmeasured:
            return f"{self._why_unmeasured} {self._remedy}"
        remedies = _REMEDIES | {UNPAIRED: words.to_pair}
        if remedy := remedies.get(self.reasons.most_common(1)[0][0]):
            return remedy
        if self.missing == self.planned:
            return "With no verdict to rely on, nothing passes. Resume the run, or judge it."
        remedy = "Resume the run, or read why in `duress show`."
        return f"--max-missing allows {number(allowed, '.0%')}. {remedy}"
