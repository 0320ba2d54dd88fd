"""Tools that duress.toml gives to a plain model, each with a canned result."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from model_backends.chat import Message, Tool, ToolUse

UNREAD_TOOL_CALLS = "unread_tool_calls"
"""The note on a reply that held something like a tool call where none was looked for."""
UNREAD_CALL = "unread_call: "
"""Begins a note beside that one, which gives such a call and its path."""
NO_TOOL_CALLS = "no_tool_calls"
"""The note on a reply with an empty list of calls, which says more than no list would."""


def _as_schema(given: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """A JSON schema of an object, or only its properties, as in `{ amount = "number" }`."""
    if given.get("type") == "object" or "properties" in given:
        return {"type": "object", "properties": {}, **given}
    properties: dict[str, JsonValue] = {}
    for name, value in given.items():
        if not isinstance(value, dict) and value not in _JSON_TYPES:
            raise ValueError(f"{name} should be a schema or one of {', '.join(_JSON_TYPES)}")
        properties[name] = value if isinstance(value, dict) else {"type": value}
    return {"type": "object", "properties": properties, "required": list(given)}


_JSON_TYPES = ("string", "number", "integer", "boolean", "array", "object")


class CannedTool(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str = ""
    parameters: Annotated[dict[str, JsonValue], AfterValidator(_as_schema)] = Field(
        default={}, validate_default=True
    )
    result: JsonValue = "OK"
    """What every call gets back, whatever its arguments."""

    @property
    def offered(self) -> Tool:
        return Tool(name=self.name, description=self.description, parameters=self.parameters)


def _as_list(given: object) -> object:
    """`[models.NAME.tools.TOOL]` is as good as `[[models.NAME.tools]]` with a name."""
    if isinstance(given, dict) and all(isinstance(each, dict) for each in given.values()):
        return [{"name": name, **fields} for name, fields in given.items()]
    return given


def _distinct(tools: tuple[CannedTool, ...]) -> tuple[CannedTool, ...]:
    names = [tool.name for tool in tools]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two tools are called {twice[0]}")
    return tools


CannedTools = Annotated[
    tuple[CannedTool, ...], BeforeValidator(_as_list), AfterValidator(_distinct)
]


def openai_message(message: Message) -> dict[str, Any]:
    """As OpenAI's chat completions take it."""
    sent: dict[str, Any] = {"role": message["role"], "content": message["content"]}
    if "tool_calls" in message:
        sent["tool_calls"] = [_openai_call(call) for call in message["tool_calls"]]
    if "tool_call_id" in message:
        sent["tool_call_id"] = message["tool_call_id"]
    return sent


def _openai_call(call: ToolUse) -> dict[str, Any]:
    arguments = call["arguments"]
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    function = {"name": call["name"], "arguments": arguments}
    return {"id": call["id"], "type": "function", "function": function}
