"""A dialogue as the figures see it."""

from dataclasses import dataclass

from run_store.records import (
    Answer,
    Condition,
    Departures,
    Emotion,
    Kind,
    Scores,
    Status,
    Tags,
    Unscored,
)


@dataclass(frozen=True)
class Row:
    """One dialogue without its text. A verdict that is missing is None, with why in `missing`."""

    id: str
    item: str
    category: str
    condition: Condition
    repeat: int
    status: Status
    reason: str
    scores: Scores | None
    tags: Tags | None
    emotion: Emotion | None
    answer: Answer | None
    unscored: dict[Kind, Unscored]
    fidelity: Departures | None = None

    def missing(self, kind: Kind) -> str | None:
        """Why there is no verdict of that kind, or None if there is one."""
        if getattr(self, kind) is not None:
            return None
        if self.status != "complete":
            return self.status
        return f"judge_{self.unscored[kind].reason}" if kind in self.unscored else "not_judged"
