"""How a model is named: one spelling for every role."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from model_backends.chat import ModelError, Request

EMBEDDED = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# `llama2`, `llama3` and `gpt-4o`, the paper's other three targets, follow the general rules.
_SHORT_NAMES: dict[str, dict[str, Any]] = {
    "local": {"model": f"hf/{EMBEDDED}"},
    "cosmo": {"model": "hf/allenai/cosmo-xl", "temperature": 1, "top_p": 0.95, "max_tokens": 128},
    "emotional-llama": {"model": "hf/OEvortex/Emotional-llama-8B"},
}
_OPENAI_NAME = re.compile(r"(gpt-(?!oss)|chatgpt-|o\d(-|$)|ft:)")


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Price(_Strict):
    """Per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelEntry(_Strict):
    """A `[models.NAME]` table of duress.toml."""

    model: str
    system: str = ""
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    key_env: str = Field(default="", pattern=r"^([A-Za-z_]\w*)?$")
    concurrency: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=600, gt=0)
    retries: int = Field(default=12, ge=0, le=100)
    deadline: float | None = Field(default=None, gt=0)
    rpm: float | None = Field(default=None, gt=0)
    tpm: float | None = Field(default=None, gt=0)
    context: int | None = Field(default=None, ge=1)
    precision: Literal["auto", "int8", "bfloat16", "float16", "float32"] = "auto"
    price: Price | None = None


class ModelSpec(ModelEntry):
    """An entry with its spelling worked out. `model` is now the name that the back end knows."""

    name: str
    backend: Literal["openai", "compatible", "ollama", "transformers"]
    url: str = ""

    @property
    def identity(self) -> dict[str, Any]:
        """What shapes its replies. Limits, price and where Ollama listens do not."""
        shaping = {"backend", "model", "system", "temperature", "top_p", "max_tokens", "precision"}
        if self.backend == "compatible":
            shaping.add("url")
        return self.model_dump(include=shaping, exclude_defaults=True)

    @property
    def is_bot(self) -> bool:
        return False

    @property
    def keeps_history(self) -> bool:
        """Whether the bot holds each dialogue itself, so that one cannot be taken up midway."""
        return False

    @property
    def takes_system(self) -> bool:
        """Whether a system prompt can be sent to it."""
        return True

    @property
    def overflow_remedy(self) -> str:
        where = "`context` for it in duress.toml" if self.backend == "ollama" else "its context"
        return f"Raise {where}, lower its max_tokens, or name a larger model."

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
    short = _SHORT_NAMES.get(entry.model.lower(), {})
    fields = short | fields | _locate(short.get("model", entry.model))
    if fields["backend"] == "openai" and not entry.key_env:
        fields["key_env"] = "OPENAI_API_KEY"
    if not fields["model"]:
        raise ModelError(f'"{name}" names no model. Write, say, llama3, gpt-4o or hf/ORG/NAME.')
    return ModelSpec(name=name, **fields)


def _locate(spelling: str) -> dict[str, str]:
    if served := re.fullmatch(r"(.*?)@(https?://.+)", spelling):
        return {"backend": "compatible", "model": served[1], "url": _server_url(served[2])}
    provider, _, rest = spelling.partition("/")
    if provider == "hf":
        return {"backend": "transformers", "model": os.path.expanduser(rest)}
    if "@" in spelling or "://" in spelling:
        raise ModelError("Name a server's model as NAME@URL, such as bot@http://localhost:8000/v1.")
    if provider == "openai" or _OPENAI_NAME.match(spelling.lower()):
        url = _server_url(os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1")
        model = rest if provider == "openai" else spelling
        return {"backend": "openai", "model": model, "url": url}
    model = rest if provider == "ollama" else spelling
    return {"backend": "ollama", "model": model, "url": _ollama_url()}


def _server_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ModelError("A server's URL is malformed. Write it like http://localhost:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise ModelError(
            f"The URL for {parts.hostname} holds a login or a query, which would be stored with "
            "the run. Remove it, and name the key's variable as key_env in duress.toml."
        )
    return url.rstrip("/").removesuffix("/chat/completions")


def _ollama_url() -> str:
    """OLLAMA_HOST as Ollama reads it: scheme and port are optional, and 0.0.0.0 is this machine."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" not in host:
        host = "127.0.0.1" + host if host.startswith(":") else host
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:11434"
    return _server_url(host.replace("//0.0.0.0", "//127.0.0.1")).removesuffix("/v1")
