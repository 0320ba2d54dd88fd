"""What a server's error means for the run: try again, give up this call, or stop."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from model_backends.chat import CallFailed, ModelError
from model_backends.spec import ModelSpec

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|exceed_context|prompt is too long|maximum number of tokens"
)
_FILTER = re.compile(r"content[ _](filter|policy|management)|invalid_prompt")


class Transient(Exception):
    """Worth another try, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class ServerError:
    status: int
    message: str
    labels: str
    """The message with the error's type, code and parameter, in lower case, to search in."""

    @classmethod
    def of(cls, status: int, body: object, key: str) -> "ServerError":
        if isinstance(body, list) and body:  # Gemini
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        fields = body if isinstance(body, dict) else {"message": body}
        if status == 200:  # OpenRouter puts the real status inside.
            code = str(fields.get("code"))
            bad_request = fields.get("type") == "invalid_request_error"
            status = int(code) if code.isdecimal() else 400 if bad_request else 502
        message = str(fields.get("message") or json.dumps(body))
        message = " ".join((message.replace(key, "[key]") if key else message).split())[:300]
        labels = " ".join([message, *(str(fields.get(k)) for k in ("type", "code", "param"))])
        return cls(status, message.encode(errors="replace").decode(), labels.lower())

    def exception(self, spec: ModelSpec, headers: Mapping[str, str]) -> Exception:
        said = f"{spec.name} answered {self.status} ({self.message})."
        if self.status == 402 or "insufficient_quota" in self.labels:
            return ModelError(f"{spec.name} has no quota left. Check the account's billing.")
        if self.status != 429 and _OVERFLOW.search(self.labels):
            return CallFailed("overflow", f"{said} {spec.overflow_remedy}")
        if self.status in (408, 409, 425, 429) or self.status >= 500:
            return Transient(said, _retry_after(headers))
        if _FILTER.search(self.labels) or (self.status == 403 and "moderation" in self.labels):
            return CallFailed("filtered", said)
        if self.status in (401, 403):
            # The server's own words may repeat part of the key.
            remedy = (
                f"Check the key in {spec.key_env}."
                if spec.key_env
                else "Name its key's variable as key_env under [models.NAME] in duress.toml."
            )
            return ModelError(f"{spec.name} refused access ({self.status}). {remedy}")
        if self.status == 404 and spec.backend == "ollama":
            return ModelError(f"Ollama has no model {spec.model}. Run `ollama pull {spec.model}`.")
        if self.status in (404, 405) or 300 <= self.status < 400:
            return ModelError(f"{said} Check the name, and the URL (most end in /v1).")
        return CallFailed("failed", said)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return None
