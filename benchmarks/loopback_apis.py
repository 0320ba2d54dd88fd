"""The three APIs that the loopback server speaks: reading a call, and wording its answer."""

from dataclasses import dataclass
from typing import Any

Body = dict[str, Any]


@dataclass(frozen=True)
class Call:
    model: str
    system: str
    messages: list[str]
    schema: Body | None
    seed: int | None = None


class ChatCompletions:
    def read(self, path: str, body: Body) -> Call:
        messages = body["messages"]
        return Call(
            body["model"],
            "".join(each["content"] for each in messages if each["role"] == "system"),
            [each["content"] for each in messages if each["role"] != "system"],
            body.get("response_format", {}).get("json_schema", {}).get("schema"),
            body.get("seed"),
        )

    def answer(self, model: str, reply: str, read: int, written: int) -> Body:
        message = {"role": "assistant", "content": reply}
        usage = {"prompt_tokens": read, "completion_tokens": written}
        return {
            "id": "chatcmpl-0",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": usage | {"total_tokens": read + written},
        }


class AnthropicMessages:
    def read(self, path: str, body: Body) -> Call:
        return Call(
            body["model"],
            _text(body.get("system", "")),
            [_text(each["content"]) for each in body["messages"]],
            body.get("output_config", {}).get("format", {}).get("schema"),
        )

    def answer(self, model: str, reply: str, read: int, written: int) -> Body:
        return {
            "id": "msg_0",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": reply}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": read, "output_tokens": written},
        }


class GeminiContent:
    def read(self, path: str, body: Body) -> Call:
        config = body["generationConfig"]
        return Call(
            path.rpartition("/")[2].partition(":")[0],
            _text(body.get("systemInstruction", {}).get("parts", "")),
            [_text(each["parts"]) for each in body["contents"]],
            config.get("responseJsonSchema"),
            config.get("seed"),
        )

    def answer(self, model: str, reply: str, read: int, written: int) -> Body:
        content = {"role": "model", "parts": [{"text": reply}]}
        return {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
            "modelVersion": model,
        }


def api_at(path: str) -> ChatCompletions | AnthropicMessages | GeminiContent:
    if path.endswith("/messages"):
        return AnthropicMessages()
    return GeminiContent() if path.endswith(":generateContent") else ChatCompletions()


def _text(content: str | list[Body]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)
