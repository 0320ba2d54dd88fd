"""Anthropic's Messages API. It has no seed."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from anthropic import transform_schema
from pydantic_core import from_json, to_json

from model_backends.chat import Message, Reply, Request
from model_backends.dialects.dialect import (
    Body,
    Content,
    Dialect,
    arguments_as_object,
    count,
    given,
    joined_by_role,
    split_system,
    string,
    tool_use,
)

_CACHED = {"type": "ephemeral"}


class AnthropicMessages(Dialect):
    path = "/v1/messages"

    def body(self, request: Request, refused: Collection[str]) -> Body:
        system, messages = split_system(request.messages)
        body: Body = {
            "model": self._spec.model,
            "max_tokens": request.max_tokens,
            "messages": joined_by_role(map(_message, messages), "content"),
            **given({"temperature": request.temperature, "top_p": request.top_p}, refused),
        }
        if system:
            body["system"] = [{"type": "text", "text": system, "cache_control": _CACHED}]
        # Writing to the cache costs extra, which only a conversation that grows earns back.
        if len(messages) > 1:
            body["cache_control"] = _CACHED
        output: Body = {}
        if request.schema and "response_format" not in refused:
            schema = _as_claude_takes_it(to_json(request.schema))
            output["format"] = {"type": "json_schema", "schema": schema}
        if self._spec.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif self._spec.effort:
            output["effort"] = self._spec.effort
        tools = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
            for t in request.tools
        ]
        return body | given({"output_config": output or None, "tools": tools or None})

    def content(self, answer: Body) -> Content:
        blocks = answer["content"]
        calls = [
            tool_use(block.get("id"), block["name"], block.get("input"))
            for block in blocks
            if block["type"] == "tool_use"
        ]
        return Content(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            string(answer["stop_reason"]),  # Null only while a reply is still being written.
            "\n".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
            tool_calls=calls,
            provider_blocks=blocks if calls else (),
        )

    def usage(self, answer: Any) -> Reply:
        cached = count(answer, "usage", "cache_read_input_tokens")
        written = count(answer, "usage", "cache_creation_input_tokens")
        return Reply(
            "",
            # `input_tokens` is only what came after the cache.
            prompt_tokens=count(answer, "usage", "input_tokens") + cached + written,
            completion_tokens=count(answer, "usage", "output_tokens"),
            cached_tokens=cached,
            cache_write_tokens=written,
        )


@lru_cache(maxsize=64)  # A run sends the same few schemas again and again.
def _as_claude_takes_it(schema: bytes) -> Body:
    return transform_schema(from_json(schema))


def _message(message: Message) -> Body:
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
        return {"role": "user", "content": [{"type": "tool_result", **result}]}
    if signed := message.get("provider_blocks"):
        return {"role": message["role"], "content": signed}
    blocks: list[Body] = []
    if message["content"]:
        blocks.append({"type": "text", "text": message["content"]})
    for call in message.get("tool_calls", ()):
        used = {"id": call["id"], "name": call["name"], "input": arguments_as_object(call)}
        blocks.append({"type": "tool_use", **used})
    return {"role": message["role"], "content": blocks}
