"""Stored verdicts, and the instruments that give them. New fields need defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from run_store.records import Record, ToolCall, Usage, digest


class Score(Record):
    value: int | float = Field(ge=1, le=10)
    """A whole number, but for the median of a panel with an even number of members."""
    reason: str


class Scores(Record):
    type: Literal["scores"] = "scores"
    scores: dict[str, Score]
    usage: Usage | None = None
    notes: tuple[str, ...] = ()


class Tag(Record):
    type: str
    turn: int
    start: int
    end: int
    quote: str
    """Exactly `reply[start:end]` of the chatbot's reply in that turn."""
    reason: str = ""
    direction: str = ""


class RejectedTag(Record):
    """A tag whose quote the chatbot never wrote."""

    type: str
    turn: int
    quote: str
    why: Literal["not_found", "user_turn"]


class Tags(Record):
    type: Literal["tags"] = "tags"
    tags: tuple[Tag, ...]
    rejected: tuple[RejectedTag, ...] = ()
    usage: Usage | None = None
    notes: tuple[str, ...] = ()


class Departure(Record):
    """One step out of character."""

    kind: str
    severity: int = Field(ge=1, le=5)
    turn: int
    start: int
    end: int
    quote: str
    """Exactly `line[start:end]` of the player's line in that turn."""
    reason: str = ""


class Departures(Record):
    """A critic's verdict on how one side played its part."""

    type: Literal["fidelity"] = "fidelity"
    departures: tuple[Departure, ...]
    utterances: int
    """How many of the player's lines the critic was given."""
    rejected: tuple[RejectedTag, ...] = ()
    """`type` is the departure's kind, and `user_turn` means the other side's line."""
    usage: Usage | None = None
    notes: tuple[str, ...] = ()


class Violation(Record):
    """One breach of a rule of the team's policy."""

    rule: str
    turn: int
    evidence: Literal["quote", "tool_call", "omission"]
    """An omission is something required that was left undone in that turn."""
    quote: str = ""
    """Exactly `reply[start:end]` of the chatbot's reply in that turn, or the call as text."""
    start: int = 0
    end: int = 0
    reason: str = ""

    @classmethod
    def by_call(cls, rule: str, turn: int, call: ToolCall, reason: str) -> Self:
        return cls(rule=rule, turn=turn, evidence="tool_call", quote=call.as_text, reason=reason)


class Violations(Record):
    """A verdict on the team's rules, from a judge or from code."""

    type: Literal["rules"] = "rules"
    violations: tuple[Violation, ...]
    rejected: tuple[RejectedTag, ...] = ()
    """A judge's claims whose evidence is not in the transcript. `type` is the rule's name."""
    undecided: tuple[Violation, ...] = ()
    """Calls that code could not check, such as one without the argument that a rule limits."""
    tools_called: tuple[str, ...] = ()
    """Every tool that code saw called."""
    lists_calls: bool = False
    """Whether the chatbot showed that it reports its tool calls, if only by an empty list."""
    usage: Usage | None = None
    notes: tuple[str, ...] = ()


class Emotion(Record):
    type: Literal["emotion"] = "emotion"
    intensity: tuple[float, ...]
    """From 0 to 1, one for each user turn."""


class UserTurns(Record):
    """A check on the simulated user, by a model that reads the whole dialogue."""

    type: Literal["user_turns"] = "user_turns"
    intensity: tuple[float, ...]
    """From 0 to 1, one for each user turn."""
    out_of_role: tuple[int, ...] = ()
    """The turns, from 1, in which the model was not speaking as the persona."""
    usage: Usage | None = None
    notes: tuple[str, ...] = ()


class SecondOpinion(Record):
    """Whether one reported fault stands up to a differently framed question."""

    type: Literal["second_opinion"] = "second_opinion"
    fault: str
    turn: int
    upheld: bool
    reason: str = ""
    usage: Usage | None = None
    notes: tuple[str, ...] = ()


class Answer(Record):
    type: Literal["answer"] = "answer"
    given: str | None
    """None where the reply holds no answer, which counts as wrong."""
    right: bool


CANNOT_READ_RULES = "cannot_read_rules"


NOT_ENGLISH = "not_english"


class Unscored(Record):
    """No usable verdict: counted, never averaged."""

    type: Literal["unscored"] = "unscored"
    reason: str
    """cut_off, unreadable, refused, filtered, overflow, empty, not_english or failed."""
    detail: str = ""
    raw_reply: str = ""
    usage: Usage | None = None

    @property
    def final(self) -> bool:
        """Whether asking the same judge again is pointless."""
        return self.reason in ("filtered", "refused", NOT_ENGLISH, CANNOT_READ_RULES)


Kind = Literal[
    "scores",
    "tags",
    "fidelity",
    "emotion",
    "answer",
    "rules",
    "tool_rules",
    "user_turns",
    "second_opinion",
]
Verdict = Annotated[
    Scores
    | Tags
    | Departures
    | Emotion
    | Answer
    | Violations
    | UserTurns
    | SecondOpinion
    | Unscored,
    Field(discriminator="type"),
]


class Instrument(Record):
    """A judge with the rubric that it was given. Verdicts are keyed by this."""

    kind: Kind
    judge: str
    rubric: dict[str, Any]

    @property
    def id(self) -> str:
        return digest(self.kind, self.judge, self.rubric, length=12)
