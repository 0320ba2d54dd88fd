"""OpenAI's Chat Completions, which most other servers speak too."""

from collections.abc import Collection
from typing import Any

from model_backends.chat import Message, Reply, Request
from model_backends.dialects.dialect import (
    Body,
    Content,
    Dialect,
    count,
    given,
    string,
    tool_use,
    without_empty_choice,
)
from model_backends.finish import ending, promises_calls
from model_backends.tools import openai_message

_THINKING = ("reasoning_content", "reasoning_details")
"""What DeepSeek and OpenRouter want back with the results of tools."""
_SIGNATURE = "extra_content"
"""Where Gemini's compatible endpoint puts a call's thought signature."""


class ChatCompletions(Dialect):
    path = "/chat/completions"
    limits = ("max_tokens", "max_completion_tokens")
    """The token limit's name, and the one to try if that is turned down."""

    def body(self, request: Request, refused: Collection[str]) -> Body:
        usual, other = self.limits
        body: Body = {
            "model": self._spec.model,
            "messages": [_message(each) if len(each) > 2 else each for each in request.messages],
            other if usual in refused else usual: request.max_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed,
            "reasoning_effort": self._spec.effort or None,
        }
        if request.schema:
            schema = without_empty_choice(request.schema) if "enum" in refused else request.schema
            named = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if request.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        return given(body, refused)

    def error(self, answer: Body) -> object:
        return answer.get("error") or answer["choices"][0].get("error")

    def content(self, answer: Body) -> Content:
        choice = answer["choices"][0]
        reason = _finish_reason(choice)
        # A filter may leave no message at all.
        message = choice["message"] if ending(reason) == "stop" else choice.get("message")
        message = message or {}
        text = message.get("content")
        thought = message.get("reasoning") or message.get("reasoning_content") or ""
        refusal = message.get("refusal") or ""
        if isinstance(text, list):
            refusal += "".join(part["refusal"] for part in text if part.get("type") == "refusal")
            parts = [part for part in text if part.get("type") == "text"]
            thought += "".join(part["text"] for part in parts if part.get("thought"))
            text = "".join(part["text"] for part in parts if not part.get("thought"))
        calls = message.get("tool_calls") or []
        if message.get("function_call"):  # The form that tool calls had before 2024.
            calls = calls or [{"function": message["function_call"]}]
        return Content(
            "" if text is None else string(text),
            reason,
            string(thought),
            string(refusal),
            [
                tool_use(
                    each.get("id"), each["function"]["name"], each["function"].get("arguments")
                )
                for each in calls
            ],
            _blocks(message, calls) if calls else (),
        )

    def usage(self, answer: Any) -> Reply:
        usage = answer.get("usage") if isinstance(answer, dict) else None
        # A gateway may pass on another API's names.
        read = count(usage, "prompt_tokens") or count(usage, "input_tokens")
        written = count(usage, "completion_tokens") or count(usage, "output_tokens")
        if read:  # Some servers bill reasoning as output, but count it only in the total.
            written = max(written, count(usage, "total_tokens") - read)
        return Reply(
            "",
            prompt_tokens=read,
            completion_tokens=written,
            cached_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
            cache_write_tokens=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        )


def _finish_reason(choice: Body) -> object:
    """OpenRouter may say `stop` where the model's own maker said that it was cut short."""
    native = choice.get("native_finish_reason")
    reason = choice.get("finish_reason")
    if promises_calls(native) and ending(reason) == "stop" and not promises_calls(reason):
        return native
    if ending(native) == "stop" or (ending(native) == "unknown" and ending(reason) != "stop"):
        return reason
    return native


def _blocks(message: Body, calls: list[Body]) -> list[Body]:
    thinking = {name: message[name] for name in _THINKING if message.get(name)}
    signatures = [call.get(_SIGNATURE) for call in calls]
    return [{"thinking": thinking, "signatures": signatures}] if thinking or any(signatures) else []


def _message(message: Message) -> Body:
    sent = openai_message(message)
    if not (calls := sent.get("tool_calls")):
        return sent
    for block in message.get("provider_blocks", ()):
        sent |= block["thinking"]
        for call, signature in zip(calls, block["signatures"], strict=False):
            call |= given({_SIGNATURE: signature})
    return sent | {"content": message["content"] or None, "tool_calls": calls}
