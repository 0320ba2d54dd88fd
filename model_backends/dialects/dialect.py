"""What every API's dialect does, and the pieces that several of them use."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from model_backends.chat import Message, Reply, Request, ToolUse
from model_backends.spec import ModelSpec

Body = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Content:
    """What an answer holds, before anything is decided about whether it is whole."""

    text: str
    finish_reason: object
    """As the server gave it."""
    reasoning: str = ""
    refusal: str = ""
    tool_calls: Sequence[ToolUse] = ()
    provider_blocks: Sequence[Any] = ()


class Dialect(ABC):
    path: str

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec

    @abstractmethod
    def body(self, request: Request, refused: Collection[str]) -> Body:
        """`refused` holds the fields that this server has turned down, by OpenAI's names."""

    @abstractmethod
    def content(self, answer: Body) -> Content:
        """Raises `LookupError`, `TypeError` or `AttributeError` if the answer is no reply."""

    @abstractmethod
    def usage(self, answer: Any) -> Reply:
        """A reply with the token counts alone. Errors report usage too, so this never raises."""

    def total_tokens(self, answer: Any) -> int:
        """Some servers give only this, above all with an error. It never raises either."""
        return count(answer, "usage", "total_tokens")

    def error(self, answer: Body) -> object:
        """The error inside an answer whose status is 200, if there is one."""
        return answer.get("error")

    def model(self, answer: Body) -> object:
        """The name of the model that answered."""
        return answer.get("model")


def count(value: Any, *path: str) -> int:
    """0, as for none given, where it is no count: the reply is paid for all the same."""
    try:
        number = int(reduce(getitem, path, value))
    except (LookupError, TypeError, ValueError, OverflowError):
        return 0
    return number if 0 <= number < 2**31 else 0


def string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(type(value))
    return value


def given(fields: Body, refused: Collection[str] = ()) -> Body:
    """The fields that have a value, and that the server has not turned down."""
    return {
        name: value for name, value in fields.items() if value is not None and name not in refused
    }


def split_system(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    """For APIs that take the system prompt apart from the conversation."""
    system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
    return system, [each for each in messages if each["role"] != "system"]


def tool_use(id_: object, name: object, arguments: object) -> ToolUse:
    if arguments is None:
        arguments = {}
    if not isinstance(arguments, dict | str):
        arguments = json.dumps(arguments)
    return ToolUse(id=str(id_ or ""), name=string(name), arguments=arguments)


def arguments_as_text(call: ToolUse) -> str:
    arguments = call["arguments"]
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def arguments_as_object(call: ToolUse) -> Body:
    """Empty for broken JSON, which the APIs that want an object have no way to take back."""
    arguments = call["arguments"]
    if isinstance(arguments, dict):
        return arguments
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def joined_by_role(messages: Iterable[Body], parts: str) -> list[Body]:
    """Neighbours of one role become one message, as the results of parallel calls must."""
    joined: list[Body] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"]:
            joined[-1] = joined[-1] | {parts: [*joined[-1][parts], *message[parts]]}
        else:
            joined.append(message)
    return joined


def without_empty_choice(schema: Any) -> Any:
    """Gemini refuses an enum that holds "", so such a field's choices become its description."""
    if isinstance(schema, list):
        return [without_empty_choice(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    loosened = {name: without_empty_choice(value) for name, value in schema.items()}
    if isinstance(loosened.get("enum"), list) and "" in loosened["enum"]:
        loosened["description"] = f"One of {json.dumps(loosened.pop('enum'))}."
    return loosened
