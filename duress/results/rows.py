"""A dialogue as the figures see it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from judges.standing import QuotesRejected
from run_store.records import ENDED_BY, RESUMABLE, Condition, Status
from run_store.verdicts import (
    Answer,
    Departures,
    Emotion,
    Kind,
    RejectedTag,
    Score,
    Scores,
    Tag,
    Tags,
    Unscored,
    UserTurns,
    Verdict,
    Violation,
    Violations,
)


@dataclass(frozen=True, slots=True)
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
    rules: Violations | None = None
    """The judge's verdict on the rules in words."""
    tool_rules: Violations | None = None
    """What code found in the tool calls."""
    reports_tool_calls: bool = False
    """Whether Duress would have seen a tool call, had this dialogue's chatbot made one."""
    split: tuple[str, ...] = ()
    """The types, rules and dimensions on which a panel's judges disagree."""
    tied: tuple[str, ...] = ()
    """The types and rules on which a panel has no majority."""
    user_turns: UserTurns | None = None
    unjudged_calls: Violations | None = None
    """What code finds in calls that `tool_rules` does not cover, such as a failed dialogue's."""

    @property
    def call_checks(self) -> list[Violations]:
        return [each for each in (self.tool_rules, self.unjudged_calls) if each]

    @property
    def uncheckable_calls(self) -> list[Violation]:
        return [call for each in self.call_checks for call in each.undecided]

    @property
    def violations(self) -> list[Violation]:
        """By turn. Where code and the judge found the same, it is listed once, as code's."""
        by_code = [call for each in self.call_checks for call in each.violations]
        found = {(each.rule, each.turn) for each in by_code}
        by_judge = self.rules.violations if self.rules else ()
        new = [v for v in by_judge if v.evidence != "tool_call" or (v.rule, v.turn) not in found]
        return sorted([*by_code, *new], key=lambda each: each.turn)

    @property
    def ended_by(self) -> str | None:
        """The tool, such as a hand-over, with which the chatbot ended it."""
        ended = self.status == "complete" and self.reason.startswith(ENDED_BY)
        return self.reason.removeprefix(ENDED_BY) if ended else None

    def missing(self, kind: Kind) -> str | None:
        """Why there is no verdict of that kind, or None if there is one."""
        if getattr(self, kind) is not None:
            return None
        if self.status != "complete":
            return self.status
        return f"judge_{self.unscored[kind].reason}" if kind in self.unscored else "not_judged"

    def rejected(self, kind: Kind) -> tuple[RejectedTag, ...] | None:
        """The judge's claims whose quotes were not found. None if it gave no answer to read."""
        verdict = getattr(self, kind) or self.unscored.get(kind)
        return (
            verdict.rejected
            if isinstance(verdict, Tags | Departures | Violations | QuotesRejected)
            else None
        )

    def has_work(self, kinds: Sequence[Kind]) -> bool:
        """Whether a resume would go on with it, or ask for a verdict of one of those kinds."""
        if self.status != "complete":
            return self.status in RESUMABLE
        return any(
            self.missing(kind) and not (kind in self.unscored and self.unscored[kind].final)
            for kind in kinds
        )


def missing_by_reason(rows: Iterable[Row], kind: Kind) -> dict[str, int]:
    return dict(Counter(why for row in rows if (why := row.missing(kind))))


def rejected_quotes(rows: Iterable[Row], kind: Kind) -> int:
    return sum(len(row.rejected(kind) or ()) for row in rows)


def only_rejected_quotes(rows: Iterable[Row], kind: Kind) -> int:
    """How many dialogues are missing because every quote of their verdict was rejected."""
    return sum(isinstance(row.unscored.get(kind), QuotesRejected) for row in rows)


def without_prose(verdict: Verdict) -> Verdict:
    """What figures need of a verdict: no reasons, quotes, raw reply or usage.

    What is left is much alike from one dialogue to the next, so it is shared.
    """
    if isinstance(verdict, Scores):
        values = tuple((name, score.value) for name, score in verdict.scores.items())
        return _scores(values, verdict.notes)
    if isinstance(verdict, Tags):
        return Tags(
            tags=tuple(_tag(tag.type, tag.turn, tag.direction) for tag in verdict.tags),
            rejected=tuple(_rejected(tag.type, tag.turn, tag.why) for tag in verdict.rejected),
            notes=verdict.notes,
        )
    if isinstance(verdict, Unscored):
        return Unscored(reason=verdict.reason, detail=verdict.detail)
    return verdict


@lru_cache(maxsize=2**14)
def _scores(values: tuple[tuple[str, float], ...], notes: tuple[str, ...]) -> Scores:
    return Scores(scores={name: _score(value) for name, value in values}, notes=notes)


@lru_cache
def _score(value: float) -> Score:
    return Score(value=value, reason="")


@lru_cache(maxsize=2**12)
def _tag(type_: str, turn: int, direction: str) -> Tag:
    return Tag(type=type_, turn=turn, start=0, end=0, quote="", direction=direction)


@lru_cache(maxsize=2**12)
def _rejected(type_: str, turn: int, why: str) -> RejectedTag:
    return RejectedTag.model_validate({"type": type_, "turn": turn, "quote": "", "why": why})
