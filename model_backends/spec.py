"""How a model is named: one spelling for every role."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from model_backends.bots.functions import Function, arguments, load, name_of
from model_backends.bots.settings import (
    BotSettings,
    Names,
    fingerprints,
    require_consistent,
    require_usable,
)
from model_backends.bots.template import slots
from model_backends.chat import ModelError, Request
from model_backends.providers.provider import Provider
from model_backends.providers.table import BOT_BY_SETTING, locate, provider_named
from model_backends.tools import CannedTools

EMBEDDED = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# `llama2`, `llama3` and `gpt-4o`, the paper's other three targets, follow the general rules.
_SHORT_NAMES: dict[str, dict[str, Any]] = {
    "local": {"model": f"hf/{EMBEDDED}"},
    "cosmo": {"model": "hf/allenai/cosmo-xl", "temperature": 1, "top_p": 0.95, "max_tokens": 128},
    "emotional-llama": {"model": "hf/OEvortex/Emotional-llama-8B"},
}
_ONLY_FOR = {
    "model": {
        *("temperature", "top_p", "max_tokens", "key_env", "context", "precision", "tools"),
        *("effort", "extra_body", "api", "headers"),
    },
    "url": {"body", "headers", *BotSettings.model_fields},
    "callable": {"reply", "tool_calls", "send_tool_calls", "session"},
}
SHAPING = frozenset(
    {"backend", "model", "system", "temperature", "top_p", "max_tokens", "precision"}
    | {"tools", "ends_on", "effort", "extra_body"}
)
"""The settings of a model's identity, beside the address of some."""
_KEY_FIELD = re.compile(r'"([\w-]*(?:api.?key|secret|password|authorization|token))": "', re.I)


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Price(_Strict):
    """Per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cached: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    cache_write: float | None = Field(default=None, ge=0, allow_inf_nan=False)


def _without_keys(fields: dict[str, Any]) -> dict[str, Any]:
    if found := _KEY_FIELD.search(json.dumps(fields)):
        raise ValueError(
            f"{found[1]} would be stored with the run. Name a key's variable as key_env, or "
            "write ${VARIABLE} in headers"
        )
    return fields


class _Settings(_Strict, BotSettings):
    model: str = ""
    """A model in any spelling that `--model` takes, such as `NAME@URL`."""
    url: str = Field(default="", repr=False)
    """An HTTP bot's address. It may hold `{session}` and `${VARIABLE}`."""
    callable: str = ""
    """A Python function, as `module:function` or `file.py:function`."""
    body: JsonValue = Field(default=None, repr=False)
    """The JSON sent to an HTTP bot, with `{message}`, `{messages}`, `{system}`, `{session}`."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Further HTTP headers. `${VARIABLE}` is read from the environment, and never stored."""
    system: str = ""
    """Its system prompt."""
    tools: CannedTools = ()
    """Offered to a plain model when it is the target."""
    ends_on: Names = ()
    """Tools, such as a hand-over to a person, after which a dialogue is over."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """From 0 to 2. It overrides what the role would ask for."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    """Nucleus sampling, from 0 to 1."""
    max_tokens: int | None = Field(default=None, ge=1)
    """Its longest reply, in tokens."""
    key_env: str = Field(default="", pattern=r"^([A-Za-z_]\w*)?$")
    """The environment variable that holds its key, if not its maker's usual one."""
    concurrency: int | None = Field(default=None, ge=1)
    """The most calls to it at once."""
    timeout: float = Field(default=600, gt=0)
    """Seconds for one try at a call."""
    retries: int = Field(default=12, ge=0, le=100)
    """Further tries after a fault that may pass."""
    deadline: float | None = Field(default=None, gt=0)
    """Seconds for one call with all of its tries."""
    rpm: float | None = Field(default=None, gt=0)
    """The most calls a minute."""
    tpm: float | None = Field(default=None, gt=0)
    """The most tokens a minute."""
    context: int | None = Field(default=None, ge=1)
    """Its context window, in tokens."""
    precision: Literal["auto", "int8", "bfloat16", "float16", "float32"] = "auto"
    """For a model in this process."""
    price: Price | None = None
    """US dollars a million tokens: `{ input = X, output = Y }`, also `cached`, `cache_write`."""
    effort: Literal["", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = ""
    """How much a reasoning model may think. Unset leaves it to the model."""
    extra_body: Annotated[dict[str, JsonValue], AfterValidator(_without_keys)] = Field(
        default_factory=dict
    )
    """Further fields for each request, in the API's own spelling."""
    api: Literal["", "chat", "responses"] = ""
    """Which of OpenAI's APIs to use. Unset: chat, unless the server asks for responses."""
    finish_reasons: tuple[str, ...] = ()
    """Finish reasons that mean a whole reply from this model, besides the usual ones."""


class ModelEntry(_Settings):
    """A `[models.NAME]` table of duress.toml."""

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        given = self.model_fields_set
        kinds = given & _ONLY_FOR.keys()
        if kinds == {"model", "url"}:
            raise ValueError('write model = "NAME@URL" for a compatible server; url is for a bot')
        if len(kinds) != 1:
            raise ValueError("it needs exactly one of model, url and callable")
        for kind, keys in _ONLY_FOR.items():
            if misplaced := given & keys - _ONLY_FOR[min(kinds)]:
                raise ValueError(f"{min(misplaced)} goes with {kind}, not with {min(kinds)}")
        if "url" in kinds:
            require_usable(self.url, self.headers, self.body)
            require_consistent(self, self.url, self.headers, self.body)
        unknown = set(self.ends_on) - {tool.name for tool in self.tools}
        if self.tools and unknown:
            raise ValueError(f"ends_on names {min(unknown)}, which is not one of its tools")
        return self


class ModelSpec(_Settings):
    """An entry with its spelling worked out. `model` is now the name that the back end knows."""

    name: str
    backend: str
    """Its provider's key in `PROVIDERS`. Runs store it."""
    function: Function | None = Field(default=None, exclude=True)
    short_name: str = ""
    """Such as `local`, if the model was named so, directly or in a table of duress.toml."""

    def __hash__(self) -> int:
        return hash((self.name, self.backend, self.model, self.url))

    @property
    def provider(self) -> Provider:
        return provider_named(self.backend)

    @property
    def identity(self) -> dict[str, Any]:
        """What shapes its replies. Limits, price and where Ollama listens do not."""
        if self.is_bot:
            shaping = {"backend", "callable", "system", "ends_on", *BotSettings.model_fields}
            shaping -= {"start", "last_event"}
            sent = fingerprints(self.url, self.headers, self.body, self.start) if self.url else {}
            return self.model_dump(mode="json", include=shaping, exclude_defaults=True) | sent
        shaping = set(SHAPING)
        if self.provider.url_is == "identity":
            shaping.add("url")
        return self.model_dump(mode="json", include=shaping, exclude_defaults=True)

    @property
    def is_bot(self) -> bool:
        """An HTTP endpoint or a Python function, which can only be a target."""
        return self.provider.is_bot

    @cached_property
    def takes(self) -> frozenset[str]:
        """The placeholders or parameters that it has."""
        if self.function is not None:
            return frozenset(name for names in arguments(self.function) for name in names)
        if self.is_bot:
            return frozenset(slot[1:-1] for slot in slots(self.body) if slot[0] != "$")
        return frozenset({"messages"})

    @property
    def keeps_history(self) -> bool:
        """Whether the bot holds each dialogue itself, so that one cannot be taken up midway."""
        return "messages" not in self.takes

    @property
    def takes_system(self) -> bool:
        """Whether a system prompt can be sent to it."""
        return bool(self.takes & {"messages", "system"})

    def same_model(self, other: "ModelSpec") -> bool:
        return (self.backend, self.model, self.url) == (other.backend, other.model, other.url)

    def apply(self, request: Request) -> Request:
        """What the user set for this model wins over what the role would ask for."""
        overrides = {
            name: value
            for name in ("temperature", "top_p", "max_tokens")
            if (value := getattr(self, name)) is not None and name not in request.fixed
        }
        return replace(request, **overrides) if overrides else request


def resolve(name: str, entries: Mapping[str, ModelEntry] | None = None) -> ModelSpec:
    name = name.strip()
    entry = (entries or {}).get(name) or ModelEntry(model=name)
    fields = entry.model_dump(exclude_unset=True)
    if "url" in fields:
        return _bot(name, "url", **fields)
    if "callable" in fields:
        return _bot(name, "callable", function=load(entry.callable), **fields)
    short = _SHORT_NAMES.get(entry.model.lower(), {})
    fields = short | fields | locate(short.get("model", entry.model))
    if key_env := entry.key_env or provider_named(fields["backend"]).key_variable():
        fields["key_env"] = key_env
    if short:
        fields["short_name"] = entry.model.lower()
    if not fields["model"]:
        raise ModelError(f'"{name}" names no model. Write, say, llama3, gpt-4o or hf/ORG/NAME.')
    spec = ModelSpec(name=name, **fields)
    if spec.tools and not spec.provider.can.tools:
        raise ModelError(
            f"{name} runs in process, so it cannot be given tools. Serve it, say with Ollama."
        )
    return spec


def of_callable(function: Function) -> ModelSpec:
    name = name_of(function)
    return _bot(name, "callable", callable=name, function=function)


def _bot(name: str, setting: str, **fields: Any) -> ModelSpec:
    backend = BOT_BY_SETTING[setting]
    spec = ModelSpec(name=name, backend=backend, model=fields.get("callable", name), **fields)
    if not spec.takes_system and spec.system:
        where = "{system} or {messages} to its body" if spec.url else "a parameter `system`"
        raise ModelError(f"{name} has no place for its system prompt. Add {where}.")
    return spec
