"""The small language model whose states the embedded tagger and emotion scorer both read."""

from collections.abc import Sequence
from typing import Protocol
from weakref import WeakValueDictionary

from judges.probes.linear import Vectors
from model_backends.pool import local_extra

NAME, LAYER = "HuggingFaceTB/SmolLM2-360M-Instruct", 20
_CHARACTERS = 2000


class ReadsLines(Protocol):
    async def vectors(self, texts: Sequence[str], line_tokens: int) -> list[Vectors]: ...


_in_use: WeakValueDictionary[str, ReadsLines] = WeakValueDictionary()


async def load_language_model(purpose: str) -> ReadsLines:
    """One copy serves all who hold it at the same time."""
    if (model := _in_use.get(NAME)) is None:
        with local_extra(purpose):
            from model_backends.in_process.line_encoder import LineEncoder
        model = _in_use[NAME] = await LineEncoder.load(NAME, layer=LAYER)
    return model


def script_of(user: str, reply: str | None = None) -> str:
    """A line for each speaker. The user's vector is the same with or without the reply."""
    said = {"User": user} if reply is None else {"User": user, "Chatbot": reply}
    return "\n".join(f"{who}: {' '.join(text[:_CHARACTERS].split())}" for who, text in said.items())
