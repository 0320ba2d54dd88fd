"""Every provider, by the `backend` name that runs store. No other file tests such a name."""

import os
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from model_backends.chat import ModelError
from model_backends.providers.provider import Capabilities, Provider, lazily, throttled
from model_backends.providers.spellings import azure_url, ollama_url, server_url, url_from

_SERVED = Capabilities(schemas=True, tools=True)
_PRICES = "model_backends.limits.prices"
_BOT_OVERFLOW = "Lower --turns, or have it shorten its history."
_NOT_SERVED = "{said} Check the name: the model may have been retired."
_GPT_4 = (
    *("gpt-4o", "gpt-4o-2024-11-20", "gpt-4o-2024-08-06", "gpt-4o-mini", "gpt-4o-mini-2024-07-18"),
    *("gpt-4.1", "gpt-4.1-2025-04-14", "gpt-4.1-mini", "gpt-4.1-mini-2025-04-14"),
)

PROVIDERS: dict[str, Provider] = {
    "openai": Provider(
        open=throttled("model_backends.providers.openai:OpenAIModel"),
        can=_SERVED,
        key_env="OPENAI_API_KEY",
        prefix="openai",
        bare_names=r"gpt-(?!oss)|chatgpt-|o\d(-|$)|ft:",
        url=url_from("OPENAI_BASE_URL", "https://api.openai.com/v1"),
        url_is="noted",
        stateless=True,
        price=lambda spec: lazily(f"{_PRICES}:listed")(spec, "openai"),
        counts_max_tokens=True,
        shutdowns=dict.fromkeys(_GPT_4, date(2027, 1, 14)),
        default_model="gpt-6-luna",
    ),
    "anthropic": Provider(
        open=throttled("model_backends.providers.anthropic:AnthropicModel"),
        can=_SERVED,
        key_env="ANTHROPIC_API_KEY",
        other_key_envs=("ANTHROPIC_AUTH_TOKEN",),
        prefix="anthropic",
        bare_names=r"claude-[^:/]*$",  # With a tag, as in `claude-x:7b`, a name is Ollama's.
        url=url_from("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
        url_is="noted",
        stateless=True,
        price=lambda spec: lazily(f"{_PRICES}:listed")(spec, "anthropic"),
        default_model="claude-sonnet-5-6",
        unknown_model=_NOT_SERVED,
    ),
    "gemini": Provider(
        open=throttled("model_backends.providers.gemini:GeminiModel"),
        can=_SERVED,
        key_env="GEMINI_API_KEY",
        other_key_envs=("GOOGLE_API_KEY",),
        prefix="gemini",
        bare_names=r"gemini-[^:/]*$",
        url=url_from("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
        url_is="noted",
        stateless=True,
        price=lambda spec: lazily(f"{_PRICES}:listed")(spec, "google"),
        default_model="gemini-3.8-flash",
        unknown_model=_NOT_SERVED,
    ),
    # A deployment's name says nothing of its price, and means another model at another address.
    "azure": Provider(
        open=throttled("model_backends.providers.openai:AzureModel"),
        can=_SERVED,
        key_env="AZURE_OPENAI_API_KEY",
        other_key_envs=("AZURE_OPENAI_AD_TOKEN",),
        prefix="azure",
        url=azure_url,
        url_is="identity",
        stateless=True,
        counts_max_tokens=True,
        unknown_model="{said} Check the deployment's name, and AZURE_OPENAI_ENDPOINT.",
    ),
    "openrouter": Provider(
        open=throttled("model_backends.providers.served:ServedModel"),
        can=_SERVED,
        key_env="OPENROUTER_API_KEY",
        prefix="openrouter",
        url=url_from("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
        url_is="noted",
        stateless=True,
        price=lambda spec: lazily(f"{_PRICES}:listed")(spec, "openrouter"),
        unknown_model=_NOT_SERVED,
    ),
    "compatible": Provider(
        open=throttled("model_backends.providers.served:ServedModel"),
        can=_SERVED,
        url_is="identity",
        stateless=True,
        price=lazily(f"{_PRICES}:listed_by_url"),
    ),
    "ollama": Provider(
        open=throttled("model_backends.providers.ollama:OllamaModel"),
        can=_SERVED,
        prefix="ollama",
        url=ollama_url,
        concurrency=4,  # It queues the rest.
        price=lazily(f"{_PRICES}:own_hardware_unless_cloud"),
        stands_in=True,
        overflow_remedy=(
            "Raise `context` for it in duress.toml, lower its max_tokens, or name a larger model."
        ),
        unreachable_remedy="Run `ollama serve`, or set OLLAMA_HOST.",
        unknown_model="Ollama has no model {model}. Run `ollama pull {model}`.",
    ),
    "transformers": Provider(
        open=lazily("model_backends.providers.transformers:open_model"),
        can=Capabilities(token_probabilities=True, prefill=True),
        kind="in_process",
        prefix="hf",
        concurrency=None,
        price=lazily(f"{_PRICES}:own_hardware"),
    ),
    "http": Provider(
        open=throttled("model_backends.bots.http_bot:HttpBot"),
        kind="bot",
        overflow_remedy=_BOT_OVERFLOW,
    ),
    "python": Provider(
        open=throttled("model_backends.bots.python_bot:PythonBot"),
        kind="bot",
        overflow_remedy=_BOT_OVERFLOW,
    ),
}
PAPER_PROVIDER = PROVIDERS["openai"]
"""Of GPT-4o, which played the user and judged in the paper."""
BOT_BY_SETTING = {"url": "http", "callable": "python"}
"""A bot has no spelling: this key of its table in duress.toml says what it is."""


def provider_named(backend: str) -> Provider:
    """For the `backend` of a stored identity."""
    if backend not in PROVIDERS:
        raise ModelError(f'This version of Duress has no provider "{backend}". Upgrade Duress.')
    return PROVIDERS[backend]


def locate(spelling: str) -> dict[str, str]:
    """The back end, the name that it knows the model by, and its address."""
    if served := re.fullmatch(r"(.*?)@(https?://.+)", spelling):
        return {"backend": "compatible", "model": served[1], "url": server_url(served[2])}
    backend, model = _by_prefix(spelling) or _by_bare_name(spelling) or ("ollama", spelling)
    provider = PROVIDERS[backend]
    if provider.in_process:  # Its name may be a folder's.
        return {"backend": backend, "model": os.path.expanduser(model)}
    if "@" in spelling or "://" in spelling:
        raise ModelError("Name a server's model as NAME@URL, such as bot@http://localhost:8000/v1.")
    return {"backend": backend, "model": model, "url": provider.url()}


def spelling_of(identity: Mapping[str, Any]) -> str:
    """How to name the model with that stored identity: the inverse of `locate`."""
    if prefix := provider_named(identity["backend"]).prefix:
        return f"{prefix}/{identity.get('model', '')}"
    return f"{identity.get('model', '')}@{identity.get('url', '')}"


def spelling_in_run(spelling: str, identity: Mapping[str, Any]) -> str:
    """A name that a run stored as Ollama's stays so, though a later provider has claimed it."""
    was_ollamas = identity.get("backend") == "ollama" and identity.get("model") == spelling
    claimed = _by_prefix(spelling) or _by_bare_name(spelling)
    return f"ollama/{spelling}" if was_ollamas and claimed else spelling


def _by_prefix(spelling: str) -> tuple[str, str] | None:
    prefix, _, model = spelling.partition("/")
    for backend, provider in PROVIDERS.items():
        if provider.prefix and provider.prefix == prefix:
            return backend, model
    return None


def _by_bare_name(spelling: str) -> tuple[str, str] | None:
    for backend, provider in PROVIDERS.items():
        if provider.bare_names and re.match(provider.bare_names, spelling.lower()):
            return backend, spelling
    return None
