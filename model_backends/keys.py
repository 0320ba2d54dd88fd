"""Reading keys from the environment, and keeping them out of whatever a server says."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Self
from urllib.parse import quote

from model_backends.chat import ModelError

CREDENTIAL = re.compile(r"auth|key|token|secret|passw|cookie|signature", re.IGNORECASE)
"""In the name of a header."""
_KEY_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_SHORTEST = 8
MARK = "[key]"


def read_key(variable: str, model: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ModelError(f"{model} needs a key. Set {variable}, or name another model.")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has. Set it again.")
    return key


def credentials(headers: Mapping[str, str]) -> list[str]:
    """The keys in headers, without a scheme such as `Bearer`."""
    return [v.split()[-1] for name, v in headers.items() if CREDENTIAL.search(name) and v.strip()]


def require_sendable(headers: Mapping[str, object], source: str) -> list[str]:
    """For the headers that a maker's package took from the environment. Gives their keys."""
    texts = {name: value for name, value in headers.items() if isinstance(value, str)}
    if not all(text.isascii() and text.isprintable() for pair in texts.items() for text in pair):
        raise ModelError(f"{source} holds characters that no header has. Set it again.")
    return credentials(texts)


class Secrets:
    def __init__(self, keys: Iterable[str]) -> None:
        self._long: list[str] = []
        self._short: list[str] = []
        self.add(keys)

    def add(self, keys: Iterable[str]) -> None:
        forms = {
            form
            for key in filter(None, keys)
            for escaped in [json.dumps(key)[1:-1]]
            for form in (key, escaped, escaped.replace("/", "\\/"), quote(key, safe=""))
        }
        forms.update(self._long, self._short)
        self._long = sorted((f for f in forms if len(f) >= _SHORTEST), key=len, reverse=True)
        self._short = [form for form in forms if len(form) < _SHORTEST]

    @classmethod
    def of_environment(cls) -> Self:
        """Variables named like OPENAI_API_KEY, unless they are too short to be keys."""
        named = (value.strip() for name, value in os.environ.items() if _KEY_NAME.search(name))
        return cls(v for v in named if len(v) >= _SHORTEST and v.isascii())

    def out_of_reply(self, text: str) -> str:
        """A short key is a stand-in such as `none`, and hiding that would change real words."""
        for key in self._long:
            text = text.replace(key, MARK)
        return text

    def out_of_error(self, text: str) -> str:
        """As one short line that can be stored."""
        text = self.out_of_reply(text)
        for key in self._short:
            text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", MARK, text)
        return " ".join(text[:3000].split())[:300].encode(errors="replace").decode()
