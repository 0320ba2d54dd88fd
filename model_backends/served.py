"""The chat interface over HTTP, with the one retry policy and deadline."""

import asyncio
import json
import os
import re
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import openai
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_after_attempt,
    wait_random_exponential,
)

from model_backends.chat import (
    CallFailed,
    Model,
    ModelError,
    Reply,
    Request,
    fold_system,
    require_text,
)
from model_backends.dialects import Body, ChatCompletions, OllamaChat
from model_backends.server_errors import ServerError, Transient
from model_backends.spec import ModelSpec
from model_backends.throttle import Throttles

_OPTIONAL = (
    "response_format",
    "max_completion_tokens",
    "max_tokens",
    "temperature",
    "top_p",
    "seed",
)
_NO_SYSTEM = re.compile(
    r"system (role|message|prompt)|'system'|roles must alternate|developer instr"
)
_UNSUPPORTED = re.compile(
    r"support|unknown|unrecogni|not permitted|not allowed|unavailable|invalid"
)
_LONGEST_WAIT = 600
_BACKOFF = wait_random_exponential(multiplier=1, min=0.25, max=30)


class _Adapted(Exception):
    """The server turned down something that we can do without."""


class _Unreachable(Transient):
    pass


class ServedModel(Model):
    def __init__(self, spec: ModelSpec, throttles: Throttles) -> None:
        self.name = spec.name
        self._spec = spec
        self._key = _read_key(spec)
        self._dialect = OllamaChat(spec) if spec.backend == "ollama" else ChatCompletions(spec)
        self._refused: set[str] = set()
        self._slots = asyncio.Semaphore(spec.concurrency) if spec.concurrency else nullcontext()
        self._client = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=spec.url,
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )
        # Left alone, the client tells any server what the environment holds for OpenAI.
        self._headers: dict[str, Any] = {}
        if spec.backend != "openai":
            plain = ("accept", "content-type", "user-agent", "authorization")
            unsent = [h for h in self._client.default_headers if h.lower() not in plain]
            self._headers = dict.fromkeys(unsent, openai.Omit())
            self._headers["Authorization"] = f"Bearer {self._key}" if self._key else openai.Omit()

    async def close(self) -> None:
        await self._client.close()

    async def check(self) -> None:
        hello = Request([{"role": "user", "content": "Say OK."}], max_tokens=16)
        try:
            await self._retrying(hello, min(self._spec.retries, 2))
        except _Unreachable as error:
            raise ModelError(str(error)) from None
        except (Transient, CallFailed) as error:
            raise ModelError(f"{error} Check the model's name and its server.") from None

    async def chat(self, request: Request) -> Reply:
        try:
            reply = await self._retrying(self._spec.apply(request), self._spec.retries)
        except Transient as error:
            raise CallFailed("failed", str(error)) from None
        if _was_truncated(request, reply.prompt_tokens):
            message = f"{self.name} read only {reply.prompt_tokens} tokens."
            raise CallFailed("overflow", f"{message} {self._spec.overflow_remedy}", reply)
        return require_text(reply, self.name)

    async def _retrying(self, request: Request, retries: int) -> Reply:
        policy = AsyncRetrying(
            retry=retry_if_exception_type(Transient),
            stop=stop_after_attempt(retries + 1),
            wait=_wait,
            reraise=True,
        )
        return await policy(self._adapting, request)

    async def _adapting(self, request: Request) -> Reply:
        while True:  # Ends, since each round sends one thing less.
            try:
                async with self._slots:
                    return await self._call(request)
            except _Adapted:
                continue

    async def _call(self, request: Request) -> Reply:
        dialect, refused = self._dialect, sorted(self._refused)
        if "system" in refused:
            request = replace(request, messages=fold_system(request.messages))
        sent = dialect.body(request, self._refused)
        status, headers, body = await self._post(dialect.path, sent)
        if status != 200 or (isinstance(body, dict) and body.get("error")):
            error = ServerError.of(status, body, self._key)
            if isinstance(dialect, OllamaChat) and status == 404 and "model" not in error.labels:
                self._dialect = ChatCompletions(self._spec)  # A proxy that passes on only /v1.
                raise _Adapted
            meaning = error.exception(self._spec, headers)
            if isinstance(meaning, CallFailed) and meaning.kind == "failed":
                self._adapt(error, sent)
            raise meaning
        try:
            reply = dialect.reply(body)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise Transient(f"{self.name} answered with something other than a reply.") from None
        notes = tuple("system_folded" if name == "system" else f"no_{name}" for name in refused)
        return replace(reply, notes=notes)

    def _adapt(self, error: ServerError, sent: Body) -> None:
        labels = error.labels.replace("json_schema", "response_format")
        named = [name for name in _OPTIONAL if name in sent and name in labels]
        if named and _UNSUPPORTED.search(error.message.lower()):
            self._refused.add(named[0])
            raise _Adapted
        messages = sent["messages"]
        if len(messages) > 1 and messages[0]["role"] == "system" and _NO_SYSTEM.search(labels):
            self._refused.add("system")
            raise _Adapted

    async def _post(self, path: str, body: Body) -> tuple[int, Any, Any]:
        try:
            async with asyncio.timeout(self._spec.timeout):
                text = await self._client.post(
                    path, body=body, cast_to=str, options={"headers": self._headers}
                )
        except openai.APIStatusError as error:
            return error.status_code, error.response.headers, error.body
        except TimeoutError:
            raise Transient(f"{self.name} gave no answer in {self._spec.timeout:g} s.") from None
        except openai.APIConnectionError:
            ollama = self._spec.backend == "ollama"
            remedy = "Run `ollama serve`, or set OLLAMA_HOST." if ollama else "Is it running?"
            raise _Unreachable(f"No server answers at {self._spec.url}. {remedy}") from None
        try:
            return 200, {}, json.loads(text)
        except (ValueError, RecursionError):
            return 200, {}, None


def _read_key(spec: ModelSpec) -> str:
    key = os.environ.get(spec.key_env, "").strip() if spec.key_env else ""
    if spec.key_env and not key:
        raise ModelError(f"{spec.name} needs a key. Set {spec.key_env}, or name another model.")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{spec.key_env} holds characters that no key has. Set it again.")
    return key


def _wait(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    named = error.wait if isinstance(error, Transient) else None
    return _BACKOFF(state) if named is None else min(named, _LONGEST_WAIT)


def _was_truncated(request: Request, read: int) -> bool:
    """Whether the server dropped part of the prompt without a word.

    No tokenizer needs fewer tokens than there are words. A count just under a power of two is a
    context limit, if the text is also longer than that count is likely to hold. Counts below
    any real context are placeholders.
    """
    if read < 500:
        return False
    words = sum(len(message["content"].split()) for message in request.messages)
    at_limit = (1 << (read - 1).bit_length()) - read <= 4
    return read < words * (1.15 if at_limit else 0.95)
