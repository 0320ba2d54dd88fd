"""A model behind a server: one try at a call, and doing without what the server turns down."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from model_backends.bots.signals import (
    BotError,
    NoReply,
    require_finished,
    require_no_error,
    require_words,
)
from model_backends.bots.template import fill, slots
from model_backends.chat import CallFailed, ModelError, ModelGone, Reply, Request, fold_system
from model_backends.dialects.chat_completions import ChatCompletions
from model_backends.dialects.dialect import Body, Content, Dialect
from model_backends.dialects.responses import Responses
from model_backends.finish import ending, lost_calls, promises_calls, unknown_ending
from model_backends.http.server_errors import ServerError, Transient
from model_backends.http.transport import Answer, Transport, json_bytes
from model_backends.keys import Secrets, read_key, require_sendable
from model_backends.limits.retry import RetryingModel
from model_backends.limits.throttle import Throttle
from model_backends.providers import retirements
from model_backends.providers.truncation import was_truncated
from model_backends.reasoning import split_reasoning
from model_backends.spec import ModelSpec

_OPTIONAL = {
    "enum": r"enum.*empty",
    "response_format": r"response_format|json_?schema|response_schema|(text|config)\.format",
    "max_completion_tokens": "max_completion_tokens",
    "max_tokens": "max_tokens",
    "temperature": "temperature",
    "top_p": "top_?p",
    "seed": "seed",
    "include": "encrypted.content",
}
"""The fields that a call can do without, and how errors name each."""
_UNSUPPORTED = re.compile(
    r"support|unknown|unrecogni|not permitted|not allowed|unavailable|invalid|deprecat|cannot|"
    r"not enabled|only .*allowed|no longer"
)
_NO_SYSTEM = re.compile(
    r"system (role|message|prompt)|'system'|roles must alternate|developer instr"
)
_RESPONSES_ONLY = re.compile(
    r"/responses\b|responses api|not a chat model|operationnotsupported|operation is unsupported"
)
_NO_REPLY = (LookupError, TypeError, AttributeError)


class _Adapted(Exception):
    """The server turned down something that we can do without."""


class ServedModel(RetryingModel):
    """As it stands, a server that speaks OpenAI's APIs. A provider's subclass says what differs."""

    chat_dialect: type[Dialect] = ChatCompletions

    def __init__(self, spec: ModelSpec, throttle: Throttle) -> None:
        self._key = _key_for(spec)
        variables = {slot: read_key(slot[2:-1], spec.name) for slot in slots(spec.headers)}
        self._headers: dict[str, str] = fill(spec.headers, variables)
        keys = [
            self._key,
            *variables.values(),
            *require_sendable(self._headers, f"{spec.name}'s table"),
        ]
        super().__init__(spec, throttle, Secrets(keys))
        self._dialect = self.chat_dialect(spec)
        if spec.api:
            if not isinstance(self._dialect, ChatCompletions):
                raise ModelError(f"{spec.name} does not use OpenAI's APIs. Remove its `api`.")
            if spec.api == "responses":
                self._dialect = Responses(spec)
        self._refused: frozenset[str] = frozenset()
        self._transport = Transport(spec)

    async def close(self) -> None:
        await self._transport.close()

    async def _post(self, path: str, body: Body) -> Answer:
        headers = {name.title(): value for name, value in self._headers.items()}
        if self._key:
            headers.setdefault("Authorization", f"Bearer {self._key}")
        sent = json_bytes(merged(body, self._spec.extra_body))
        return await self._transport.post(self._spec.url + path, sent, headers)

    def _other_dialect(self, dialect: Dialect, error: ServerError) -> Dialect | None:
        """The API to use instead, if the error says that `dialect` is the wrong one."""
        free_to_move = isinstance(dialect, ChatCompletions) and not self._spec.api
        if free_to_move and error.status in (400, 404) and _RESPONSES_ONLY.search(error.labels):
            return Responses(self._spec)
        return None

    async def _try(self, request: Request) -> Reply:
        while True:  # Ends, since each round sends one thing less or leaves an API for good.
            try:
                reply = await self._call(request)
            except _Adapted:
                continue
            if was_truncated(request, reply.prompt_tokens):
                message = f"{self.name} read only {reply.prompt_tokens} tokens."
                remedy = self._spec.provider.overflow_remedy
                raise CallFailed("overflow", f"{message} {remedy}", reply)
            return reply

    async def _call(self, request: Request) -> Reply:
        dialect, refused = self._dialect, self._refused
        answer = await self._post(dialect.path, _body(dialect, request, refused))
        body = answer.parsed()
        usage = dialect.usage(body)
        if not (usage.prompt_tokens and usage.completion_tokens):
            usage = replace(usage, total_tokens=dialect.total_tokens(body))
        counted = usage.prompt_tokens or usage.completion_tokens or usage.total_tokens
        paid = usage if counted else None
        try:
            failed = body if answer.status != 200 else dialect.error(body)
            content = None if answer.status != 200 or failed else dialect.content(body)
        except _NO_REPLY:
            message = f"{self.name} answered with something other than a reply.{self._url_hint()}"
            raise Transient(message, partial=paid) from None
        if content is None:
            error = ServerError.of(answer.status, failed, self._secrets)
            meaning = error.exception(self._spec, answer.headers)
            if isinstance(meaning, CallFailed | Transient):
                meaning.partial = paid
            if not paid:
                self._adapt(error, meaning, dialect, request, refused)
            if answer.status == 200 and error.status == 502 and (hint := self._url_hint()):
                raise ModelError(f"{self.name} answered with an error ({error.message}).{hint}")
            raise meaning
        model = dialect.model(body)
        reply = _reply(content, usage, model if isinstance(model, str) else "")
        if refused:
            reply = replace(reply, notes=_notes(dialect, request, refused))
        if self._is_another_model(reply.model):
            reply = replace(reply, notes=(*reply.notes, "other_model"))
        reply = self._whole(reply, content.finish_reason, request)
        if ending(content.finish_reason) == "stop":
            try:
                require_finished([body], normal=self._spec.finish_reasons)
            except NoReply as unfinished:
                raise Transient(f"{self.name} {unfinished}.", partial=reply) from None
        if request.role == "target":
            self._require_no_hidden_error(reply, body)
        return reply

    def _require_no_hidden_error(self, reply: Reply, body: Body) -> None:
        """A team's own server may pass an error on as a completion, which would be judged clean."""
        try:
            if reply.finish == "stop":
                require_no_error([body], normal=self._spec.finish_reasons)
            require_words(reply.text)
        except BotError as error:
            said = self._secrets.out_of_error(str(error.body))
            raise Transient(
                f"{self.name} answered with an error ({said}).", partial=reply
            ) from None

    def _whole(self, reply: Reply, reason: object, request: Request) -> Reply:
        """The reply, if its finish reason shows that it is whole or only met the token limit."""
        end = ending(reason, self._spec.finish_reasons)
        if end == "length" or (not reason and reply.completion_tokens >= request.max_tokens):
            return replace(reply, finish="length")
        if not reply.tool_calls and promises_calls(reason, self._spec.finish_reasons):
            raise Transient(f"{self.name} {lost_calls(reason)}.", partial=reply)
        if end == "stop":
            return reply
        named = self._secrets.out_of_error(str(reason))
        if end == "filtered":
            raise CallFailed(end, f"{self.name}'s content filter stopped it ({named}).", reply)
        if end == "overflow":
            remedy = self._spec.provider.overflow_remedy
            raise CallFailed(end, f"{self.name} ran out of context. {remedy}", reply)
        if "error" in named.lower():
            raise Transient(f"{self.name} broke off its reply ({named}).", partial=reply)
        # Not retried: a server that has its own word for a stop would be paid for each try.
        raise CallFailed("failed", unknown_ending(self.name, named), reply)

    def _adapt(
        self,
        error: ServerError,
        meaning: Exception,
        dialect: Dialect,
        request: Request,
        refused: frozenset[str],
    ) -> None:
        if other := self._other_dialect(dialect, error):
            self._dialect = other
            raise _Adapted
        if not (isinstance(meaning, CallFailed) and meaning.kind == "failed"):
            return
        named = []
        if _UNSUPPORTED.search(error.message.lower()):
            named = [name for name, words in _OPTIONAL.items() if re.search(words, error.labels)]
        if _NO_SYSTEM.search(error.labels):
            named.append("system")
        sent = _body(dialect, request, refused)
        for name in named:
            if _body(dialect, request, refused | {name}) != sent:
                self._refused |= {name}
                raise _Adapted

    def _is_another_model(self, answered: str) -> bool:
        """LM Studio, for one, answers any name with the model that it has loaded.

        A maker's own service does not, but has aliases and deployments under any name.
        """
        if not answered or answered == self._spec.model or self._spec.provider.key_env:
            return False
        ours, theirs = (re.sub(r"[\W_]", "", name.lower()) for name in (self._spec.model, answered))
        return ours not in theirs and theirs not in ours

    def _url_hint(self) -> str:
        """LM Studio, for one, answers a path that it does not know with a 200."""
        typed = self._spec.provider.url_is == "identity"
        if typed and not self._throttle.answers and not urlsplit(self._spec.url).path:
            return f" Most servers' URLs end in /v1: try {self._spec.url}/v1."
        return ""


def _key_for(spec: ModelSpec) -> str:
    try:
        return read_key(spec.key_env, spec.name) if spec.key_env else ""
    except ModelError:
        if retirements.was_shut_down(spec.identity):  # Then getting a key would not help.
            day = retirements.shutdown_of(spec)
            raise ModelGone(f"{spec.name} was due to be shut down on {day}.", spec.name) from None
        raise


def merged(body: Body, extra: dict[str, Any]) -> Body:
    """A table in `extra` adds to the body's table of that name. Any other value replaces."""
    for name, value in extra.items():
        both_tables = isinstance(value, dict) and isinstance(body.get(name), dict)
        body = body | {name: merged(body[name], value) if both_tables else value}
    return body


def _body(dialect: Dialect, request: Request, refused: Collection[str]) -> Body:
    if "system" in refused:
        request = replace(request, messages=fold_system(request.messages))
    return dialect.body(request, refused)


def _notes(dialect: Dialect, request: Request, refused: frozenset[str]) -> tuple[str, ...]:
    """What was left out of this call."""
    sent = _body(dialect, request, refused)
    return tuple(
        "system_folded" if name == "system" else f"no_{name}"
        for name in sorted(refused)
        if _body(dialect, request, refused - {name}) != sent
    )


def _reply(content: Content, usage: Reply, model: str) -> Reply:
    text, thought = split_reasoning(content.text)
    return Reply(
        text or content.refusal,
        "refusal" if content.refusal else "stop",
        content.reasoning or thought,
        usage.prompt_tokens,
        usage.completion_tokens,
        cached_tokens=usage.cached_tokens,
        tool_calls=tuple(content.tool_calls),
        provider_blocks=tuple(content.provider_blocks),
        cache_write_tokens=usage.cache_write_tokens,
        model=model,
        total_tokens=usage.total_tokens,
    )
