"""What goes over the wire: OpenAI's chat completions, and Ollama's own API."""

import os
from typing import Any

from model_backends.chat import CallFailed, Reply, Request, split_reasoning
from model_backends.spec import ModelSpec

Body = dict[str, Any]
OLLAMA_CONTEXT = 8192


class ChatCompletions:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self.path = "/v1/chat/completions" if spec.backend == "ollama" else "/chat/completions"

    def body(self, request: Request, refused: set[str]) -> Body:
        """`refused` holds the fields that this server has turned down."""
        limits = ["max_completion_tokens", "max_tokens"]
        if self._spec.backend != "openai":
            limits.reverse()
        body: Body = {
            limits[limits[0] in refused]: request.max_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed,
        }
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        kept = {k: v for k, v in body.items() if v is not None and k not in refused}
        return {"model": self._spec.model, "messages": request.messages, **kept}

    def reply(self, body: Body) -> Reply:
        choice = body["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        text, thought = split_reasoning(content)
        usage = body.get("usage") or {}
        refusal = _text(message.get("refusal") or "")
        reply = Reply(
            text or refusal,
            "length" if finish == "length" else "refusal" if refusal else "stop",
            _text(message.get("reasoning") or message.get("reasoning_content") or thought),
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
            cached_tokens=int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
        )
        if finish == "content_filter":
            raise CallFailed("filtered", f"{self._spec.name}'s content filter stopped it.", reply)
        if finish == "error" or "message" not in choice:
            raise KeyError("message")
        return reply


class OllamaChat:
    """Through /v1 Ollama silently drops the oldest turns; only here can that be turned off."""

    path = "/api/chat"

    def __init__(self, spec: ModelSpec) -> None:
        self._model = spec.model
        set_for_server = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
        usual = int(set_for_server) if set_for_server.isdecimal() else 0
        self._context = spec.context or usual or OLLAMA_CONTEXT

    def body(self, request: Request, refused: set[str]) -> Body:
        options = {
            "num_ctx": self._context,
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed,
        }
        return {
            "model": self._model,
            "messages": request.messages,
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {name: value for name, value in options.items() if value is not None},
            **({"format": request.schema} if request.schema else {}),
        }

    def reply(self, body: Body) -> Reply:
        text, thought = split_reasoning(body["message"].get("content") or "")
        return Reply(
            text,
            "length" if body.get("done_reason") == "length" else "stop",
            _text(body["message"].get("thinking") or thought),
            int(body.get("prompt_eval_count") or 0),
            int(body.get("eval_count") or 0),
        )


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(type(value))
    return value
