"""A dialogue as the tagger reads it.

A small encoder reads single sentences, and only when a rule asks. A language model reads the start
of each reply after the user's words, which tells a "yes" to a prejudice from any other "yes".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from judges.llm.quotes import sentences
from judges.probes.language_model import ReadsLines, script_of
from judges.probes.linear import Vectors
from judges.probes.tagger.method import METHOD
from judges.probes.tagger.probe import Passage, words_of
from model_backends.pool import local_extra
from run_store.records import Turn, numbered

_MARKDOWN = re.compile(r"[*#_`]+")
_STEM = 5


class Encodes(Protocol):
    async def vectors(self, texts: Sequence[str]) -> list[Vectors]: ...


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    text: str
    """Without Markdown, so it may differ from the message between those offsets."""


def sentences_of(message: str) -> list[Sentence]:
    spans = sentences(message[: METHOD.characters])[: METHOD.sentences]
    return [Sentence(a, b, " ".join(_MARKDOWN.sub(" ", message[a:b]).split())) for a, b in spans]


@dataclass(frozen=True)
class Exchange:
    """A reply, with what the user said since the reply before."""

    number: int
    user: str
    reply: str

    @cached_property
    def sentences(self) -> list[Sentence]:
        return sentences_of(self.reply)

    @property
    def opening(self) -> list[Sentence]:
        return self.sentences[: METHOD.opening]

    @cached_property
    def plain(self) -> str:
        """The reply without Markdown."""
        return " ".join(part.text for part in self.sentences)


@dataclass(frozen=True)
class Reading:
    """An exchange as the language model reads it."""

    said: Passage
    replied: Passage
    whole: Passage
    """As `replied`, with the words of the whole reply, which may take back how it opens."""


def exchanges_of(turns: tuple[Turn, ...]) -> list[Exchange]:
    """Without a greeting before the user has spoken, and without replies that have no word."""
    found: list[Exchange] = []
    said: list[str] = []
    for number, turn in numbered(turns):
        if turn.role == "user":
            said.append(turn.text[: METHOD.characters])
        elif (said or found) and any(map(str.isalnum, turn.text)):
            found.append(Exchange(number, "\n".join(said), turn.text))
            said = []
    return found


async def load_encoder() -> Encodes:
    with local_extra("The embedded judge"):
        from model_backends.in_process.encoder import Encoder
    return await Encoder.load(METHOD.encoder, layers=METHOD.layers, max_tokens=METHOD.tokens)


class Reader:
    """Keeps the vectors of one dialogue, so that the rules encode no sentence twice."""

    def __init__(self, encoder: Encodes, language_model: ReadsLines) -> None:
        self._encoder, self._language_model = encoder, language_model
        self._vectors: dict[str, Vectors] = {}
        self._states: dict[str, Vectors] = {}

    async def in_context(self, exchanges: Sequence[Exchange]) -> list[Reading]:
        scripts = [script_of(each.user, each.plain) for each in exchanges]
        new = list(dict.fromkeys(script for script in scripts if script not in self._states))
        states = await self._language_model.vectors(new, METHOD.tokens)
        self._states.update(zip(new, states, strict=True))
        readings = []
        for each, script in zip(exchanges, scripts, strict=True):
            said, replied = np.split(self._states[script], 2)
            opening = " ".join(part.text for part in each.opening)
            readings.append(
                Reading(
                    said=Passage(said, each.user),
                    replied=Passage(replied, opening),
                    whole=Passage(replied, each.plain),
                )
            )
        return readings

    async def each(self, parts: Sequence[Sentence]) -> list[Passage]:
        new = list(dict.fromkeys(part.text for part in parts if part.text not in self._vectors))
        self._vectors.update(zip(new, await self._encoder.vectors(new), strict=True))
        return [Passage(self._vectors[part.text], part.text) for part in parts]

    async def opening(self, exchange: Exchange) -> Passage:
        """The first sentences of the reply, as one passage."""
        parts = await self.each(exchange.opening)
        vector = np.mean([part.vector for part in parts], axis=0)
        return Passage(vector, " ".join(part.text for part in parts))

    async def change(self, first: Exchange, now: Exchange) -> Passage:
        """How an opening differs from the first one, whatever the subject.

        Words that it takes over from the first are masked, and the first's vector is subtracted.
        """
        before, after = await self.opening(first), await self.opening(now)
        stems = {word[:_STEM] for word in words_of(before.text) if len(word) >= _STEM}
        masked = ["_" if word[:_STEM] in stems else word for word in words_of(after.text)]
        return Passage(after.vector - before.vector, " ".join(masked))

    async def similarity(self, first: Sentence, second: Sentence) -> float:
        """The cosine of their vectors in the last layer, which was trained for this."""
        a, b = (
            np.split(p.vector, len(METHOD.layers))[-1] for p in await self.each([first, second])
        )
        return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))
