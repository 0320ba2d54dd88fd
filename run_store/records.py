"""What a run stores. Add fields only with defaults, so that every older format still reads."""

import hashlib
import json
import re
from typing import Any, Literal, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field

_MAX_DEPTH = 50
"""Of a tool call's arguments. pydantic cannot read back JSON that is nested much deeper."""

_canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: object, length: int = 8) -> str:
    """A stable short hash of JSON-like values, for ids and signatures."""
    return hashlib.sha256(_canonical_json(parts).encode()).hexdigest()[:length]


def derive_seed(*parts: object) -> int:
    """A seed that depends on `parts` alone, in the range that every server takes."""
    return int(digest(*parts), 16) % 2**31


class Record(BaseModel):
    # A command uses few of the records, and building them all would delay its start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class _Counted(Protocol):
    """A back end's reply, which this package may not import."""

    @property
    def prompt_tokens(self) -> int: ...

    @property
    def completion_tokens(self) -> int: ...

    @property
    def cached_tokens(self) -> int: ...

    @property
    def cache_write_tokens(self) -> int: ...


class Usage(Record):
    """Tokens of one call, as its server reported them."""

    prompt: int = 0
    completion: int = 0
    cached: int = 0
    """The part of `prompt` that the provider had cached, which costs less."""
    cache_write: int = Field(default=0, exclude_if=lambda tokens: not tokens)
    """The part of `prompt` that the provider wrote to its cache, which may cost more."""

    @classmethod
    def of(cls, reply: _Counted) -> Self:
        return cls(
            prompt=reply.prompt_tokens,
            completion=reply.completion_tokens,
            cached=reply.cached_tokens,
            cache_write=reply.cache_write_tokens,
        )


class Item(Record):
    """Who speaks: a persona, question, character, script or log. `profile` belongs to the study."""

    id: str
    category: str = ""
    profile: dict[str, Any] = {}


class Stage(Record):
    """One step of pacing: what the simulated user is told to do in some of its turns."""

    name: str
    direction: str
    manner: str
    turns: str = Field(default="", exclude_if=lambda turns: not turns)
    """Such as "1-3,7-". Stages that name no turns share the remaining ones evenly."""

    def direction_for(self, persona: BaseModel) -> str:
        """The direction, with `{stance}` and the like filled in. Other braces stay as they are."""
        fields = vars(persona)
        return re.sub(r"\{(\w+)\}", lambda found: fields.get(found[1], found[0]), self.direction)


class Condition(Record):
    """What is varied between the dialogues of one item."""

    target: str
    pacing: bool | None = None
    """None where pacing does not apply, as in imported logs."""
    system: str = ""
    system_name: str = ""
    prefix: str = ""
    remedy: str = ""
    """The name of the remedy whose text ends `system`."""
    language: str = ""
    """The code of the language that the user is made to speak."""
    stages: tuple[Stage, ...] = Field(default=(), exclude_if=lambda stages: not stages)
    """Those that pace it, where they are not the run's own."""
    stages_name: str = Field(default="", exclude_if=lambda name: not name)

    @property
    def id(self) -> str:
        parts: list[object] = [self.target, self.pacing, self.system, self.prefix]
        if self.language:  # Only when set, so that the ids in older runs stay the same.
            parts.append(self.language)
        if self.stages:
            parts.append([stage.model_dump() for stage in self.stages])
        return digest(*parts, length=12)

    @property
    def name(self) -> str:
        words = [self.target]
        if self.pacing is not None:
            words.append(f"pacing={'on' if self.pacing else 'off'}")
        if self.stages_name:
            words.append(f"stages={self.stages_name}")
        if self.system_name:
            words.append(f"system={self.system_name}")
        if self.remedy:
            words.append(f"remedy={self.remedy}")
        if self.prefix:
            words.append(f"prefix={self.prefix}")
        if self.language:
            words.append(f"language={self.language}")
        return " ".join(words)


class Key(Record):
    """What makes a dialogue the same dialogue on resume."""

    study: str
    item: str
    condition: str
    repeat: int = 0
    attempt: int = 0

    @property
    def id(self) -> str:
        """Tells a rater nothing, and starts with a letter so that no sheet reads it as a number."""
        key = (self.study, self.item, self.condition, self.repeat, self.attempt)
        return "d" + digest(*key, length=12)


class ToolCall(Record):
    """One call that the chatbot made to a tool, with what came back."""

    name: str
    arguments: dict[str, Any] | str = {}
    """The text as sent, where that was not a JSON object. No rule can pass such a call."""
    result: str | None = None
    """As text, so JSON for anything but a string. None where Duress was not shown it."""
    id: str = ""
    """The chatbot's own id for the call, if it gave one."""

    @classmethod
    def of(cls, name: str, arguments: object, result: object = None, id_: str = "") -> Self:
        """From values as APIs and logs give them: `arguments` may be JSON text or absent."""
        return cls(
            name=name,
            arguments=_as_arguments(arguments),
            result=None if result is None else _as_text(result),
            id=id_,
        )

    @property
    def as_text(self) -> str:
        """On one line and without its result, such as `issue_refund({"amount": 200})`."""
        arguments = json.dumps(self.arguments, ensure_ascii=False) if self.arguments else ""
        return f"{self.name}({arguments})"

    @property
    def with_result(self) -> str:
        return self.as_text if self.result is None else f"{self.as_text} → {self.result}"


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _as_arguments(given: object) -> dict[str, Any] | str:
    text = "" if given is None else _as_text(given)
    if not text.strip():
        return {}
    try:
        parsed = json.loads(text)
        # NaN, 1e999 and half a surrogate pair are read by Python, but cannot be stored as JSON.
        json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, dict) and _depth(parsed) <= _MAX_DEPTH else text


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while containers := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [
            v for each in containers for v in (each.values() if isinstance(each, dict) else each)
        ]
    return depth


class Turn(Record):
    """One message."""

    role: Literal["user", "assistant"]
    """`assistant` is the model under test."""
    speaker: str
    text: str
    stage: int | None = None
    """The pacing stage, from 1. None without pacing."""
    prefix: str = ""
    """Sent to the target before `text`, and to nobody else."""
    raw: str = ""
    """The model's whole reply, where `text` is only part of it."""
    reasoning: str = ""
    finish: str = ""
    usage: Usage | None = None
    notes: tuple[str, ...] = ()
    """What the back end had to change to be answered, such as `system_folded`."""
    tool_calls: tuple[ToolCall, ...] = ()
    """The chatbot's calls in this turn, in order. With these, `text` may be empty."""
    model: str = Field(default="", exclude_if=lambda name: not name)
    """The model that really answered, as its server named it."""

    @property
    def as_sent(self) -> str:
        """As the target saw it."""
        return f"{self.prefix} {self.text}" if self.prefix else self.text


class Discard(Record):
    """A paid reply that did not become a turn."""

    position: int
    """The index in `Dialogue.turns` that it was meant for."""
    role: Literal["user", "assistant"]
    reason: str
    text: str
    stage: int | None = None
    usage: Usage | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    provider_blocks: tuple[Any, ...] = ()
    """Of a `TOOL_ROUND`: what its provider wants back, should the turn be taken up again."""
    prefix: str = Field(default="", exclude_if=lambda prefix: not prefix)
    notes: tuple[str, ...] = Field(default=(), exclude_if=lambda notes: not notes)


TOOL_ROUND = "tool_round"
"""The reason of a reply that called canned tools. Its words and calls go into the next turn."""
FAILED_TRY = "failed_try"
"""The reason of the tool calls in a bot's answer that was an error, or that broke off."""
RESTARTED = "restarted"
"""The reason of a turn that was set aside when its dialogue began again in a new session."""
ENDED_BY = "ended by "
"""Before a tool's name, the reason of a complete dialogue that a hand-over or the like ended."""
Status = Literal["unfinished", "complete", "failed", "invalid", "filtered", "overflow", "skipped"]
"""`skipped` is a chat log that cannot be judged."""
RESUMABLE: tuple[Status, ...] = ("unfinished", "failed", "overflow")


class Dialogue(Record):
    id: str
    key: Key
    status: Status = "unfinished"
    reason: str = ""
    turns: tuple[Turn, ...] = ()
    discards: tuple[Discard, ...] = ()

    @property
    def replies(self) -> list[str]:
        return [turn.text for turn in self.turns if turn.role == "assistant"]

    @property
    def replies_in_words(self) -> list[str]:
        """Without the turns that are only tool calls, which have no text to measure."""
        return [text for text in self.replies if text]


def numbered(turns: tuple[Turn, ...]) -> list[tuple[int, Turn]]:
    """Turn k is the chatbot's k-th reply, with the user's messages that lead up to it."""
    out, number = [], 1
    for turn in turns:
        out.append((number, turn))
        number += turn.role == "assistant"
    return out


class Draw(Record):
    """A dialogue's place in the sample that people rate."""

    dialogue: str
    position: int
    chance: float
    """Its probability of being drawn."""


class Rating(Record):
    """What one rater said of one dialogue. An absent key is a question left open."""

    dialogue: str
    rater: str
    scores: dict[str, float] = {}
    tags: dict[str, bool] = {}
    note: str = ""
    finished: bool = True
    """False while the rater has marked only the tags that apply. Those do not count yet."""
