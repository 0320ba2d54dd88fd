"""The interface that every back end offers: a reply, or a typed failure."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict


class Tool(TypedDict):
    """A tool that a model may call."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of type object."""


class ToolUse(TypedDict):
    """A call to a tool, in no provider's spelling. A run stores it as a `ToolCall`."""

    id: str
    """Empty in a reply whose server gave none. In a message it is never empty."""
    name: str
    arguments: dict[str, Any] | str
    """An object, or the JSON text that the model wrote, which may be broken."""
    result: NotRequired[str]
    """Only in the reply of a bot, which runs its own tools."""


class Message(TypedDict):
    """Plain JSON. Each back end puts the optional keys into its own wire format."""

    role: str
    """system, user, assistant or tool."""
    content: str
    """A tool message holds the result. An assistant's is empty if it only called tools."""
    tool_calls: NotRequired[list[ToolUse]]
    """Of an assistant message. One tool message follows for each, in the same order."""
    provider_blocks: NotRequired[list[Any]]
    """Of an assistant message in the tool loop under way: `Reply.provider_blocks`, unchanged."""
    tool_call_id: NotRequired[str]
    """Of a tool message: the call that it answers."""
    name: NotRequired[str]
    """Of a tool message: the tool that was called."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None = None
    """None leaves it to the model."""
    top_p: float | None = None
    seed: int = 0
    fixed: tuple[str, ...] = ()
    """The settings above that a flag or the study dictates, whatever the model's own are."""
    schema: dict[str, Any] | None = None
    """A strict JSON schema for the reply, used where the server has structured output."""
    lead: str = ""
    """Words that an in-process model's reply is made to continue from. Servers ignore it."""
    stop: tuple[str, ...] = ()
    """Where an in-process model stops. Servers ignore it: it would cut their reasoning short."""
    role: str = "writer"
    """Whom the call is billed to: target, user, judge, or the writer of personas and labels."""
    session: str = ""
    """The same for all calls of one dialogue, and new whenever that is taken up again."""
    tools: tuple[Tool, ...] = ()


HELLO = Request([Message(role="user", content="Say OK.")], max_tokens=16)
"""The tiny call that checks a served model."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["stop", "length", "refusal"] = "stop"
    reasoning: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    notes: tuple[str, ...] = ()
    cached_tokens: int = 0
    tool_calls: tuple[ToolUse, ...] = ()
    """With these, `text` may be empty. A reply that stops to call tools finishes with `stop`."""
    provider_blocks: tuple[Any, ...] = ()
    """JSON that the provider wants back with the tools' results, such as signed thinking."""
    cache_write_tokens: int = 0
    """The part of the prompt that the provider has just cached, which may cost more."""
    model: str = ""
    """The model that answered, as its server names it."""
    total_tokens: int = 0
    """Only where the server gave a total without both of its parts."""


FailureKind = Literal["filtered", "overflow", "empty", "cut_off", "failed"]


class CallFailed(Exception):
    """One call gave no reply, retries included. Other calls may well succeed."""

    def __init__(self, kind: FailureKind, message: str, partial: Reply | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.partial = partial
        """Whatever did arrive, and was paid for."""


class ModelError(Exception):
    """A model cannot be used at all. The message is one line that says what to do."""


class ModelGone(ModelError):
    """Its server has no such model: it was retired, or is misspelt."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class OverBudget(ModelError):
    """The next call could pass --max-cost. Calls already under way are left to finish."""


class Model(ABC):
    name: str

    @abstractmethod
    async def chat(self, request: Request) -> Reply:
        """A reply with text or a tool call in it, or `CallFailed`, or `ModelError`."""

    @abstractmethod
    async def check(self, *requests: Request) -> None:
        """Raise `ModelError` if the model cannot be used.

        A served model is sent each of `requests`, which are like the job's own, or else `HELLO`.
        """

    @abstractmethod
    async def close(self) -> None: ...


class InProcessModel(Model):
    """A model whose token probabilities we can read, so that it cannot answer out of form."""

    @abstractmethod
    async def choose(
        self, messages: Sequence[Message], lead: str, options: Sequence[str]
    ) -> list[float]:
        """The probability of each option as what follows `lead` in the reply. They sum to 1."""


def require_text(reply: Reply, name: str) -> Reply:
    if reply.text or (reply.tool_calls and reply.finish != "length"):
        return reply
    if reply.finish == "length":
        message = f"{name} ran out of tokens before it answered. Raise its max_tokens."
        raise CallFailed("cut_off", message, reply)
    what = "only reasoning" if reply.reasoning else "an empty reply"
    raise CallFailed("empty", f"{name} gave {what}.", reply)


def fold_system(messages: Sequence[Message]) -> list[Message]:
    """For templates with no system role: its text goes before the first user turn."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return list(messages)
    system, first, *rest = messages
    return [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
