"""Gemini's generateContent. A body here holds the arguments of the package's method."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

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
    tool_use,
    without_empty_choice,
)


class GeminiContent(Dialect):
    path = ""

    def body(self, request: Request, refused: Collection[str]) -> Body:
        system, messages = split_system(request.messages)
        config: Body = {
            "system_instruction": system or None,
            "max_output_tokens": request.max_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed,
        }
        if request.schema and "response_format" not in refused:
            config["response_mime_type"] = "application/json"
            config["response_json_schema"] = without_empty_choice(request.schema)
        if self._spec.effort == "none":
            config["thinking_config"] = {"thinking_budget": 0}
        elif self._spec.effort:
            config["thinking_config"] = {"thinking_level": self._spec.effort.upper()}
        if request.tools:
            declared = [
                {
                    "name": tool["name"],
                    "description": tool["description"],
                    "parameters_json_schema": tool["parameters"],
                }
                for tool in request.tools
            ]
            config["tools"] = [{"function_declarations": declared}]
        contents = joined_by_role(_contents(messages), "parts")
        return {"contents": contents, "config": given(config, refused)}

    def content(self, answer: Body) -> Content:
        if blocked := (answer.get("promptFeedback") or {}).get("blockReason"):
            return Content("", f"prompt filtered: {blocked}")
        candidate = answer["candidates"][0]
        reason = candidate["finishReason"]  # Absent only while the model has not stopped.
        parts = (candidate.get("content") or {}).get("parts") or []
        calls = [
            tool_use(call.get("id"), call["name"], call.get("args"))
            for part in parts
            if (call := part.get("functionCall"))
        ]
        return Content(
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            reason,
            "".join(part.get("text", "") for part in parts if part.get("thought")),
            tool_calls=calls,
            provider_blocks=parts if calls else (),
        )

    def usage(self, answer: Any) -> Reply:
        def tokens(kind: str) -> int:
            return count(answer, "usageMetadata", f"{kind}TokenCount")

        return Reply(
            "",
            prompt_tokens=tokens("prompt") + tokens("toolUsePrompt"),
            completion_tokens=tokens("candidates") + tokens("thoughts"),
            cached_tokens=tokens("cachedContent"),
        )

    def total_tokens(self, answer: Any) -> int:
        return count(answer, "usageMetadata", "totalTokenCount")

    def model(self, answer: Body) -> object:
        return answer.get("modelVersion")


def _contents(messages: Sequence[Message]) -> Iterator[Body]:
    ids_from_gemini = set()
    for message in messages:
        if message["role"] == "tool":
            result = {"name": message["name"], "response": {"output": message["content"]}}
            if message["tool_call_id"] in ids_from_gemini:
                result["id"] = message["tool_call_id"]
            yield {"role": "user", "parts": [{"functionResponse": result}]}
        elif signed := message.get("provider_blocks"):
            ids_from_gemini = {part.get("functionCall", {}).get("id") for part in signed}
            yield {"role": "model", "parts": signed}
        else:
            parts: list[Body] = [{"text": message["content"]}] if message["content"] else []
            for call in message.get("tool_calls", ()):
                called = {"name": call["name"], "args": arguments_as_object(call)}
                parts.append({"functionCall": called})
            yield {"role": "model" if message["role"] == "assistant" else "user", "parts": parts}
