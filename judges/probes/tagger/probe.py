"""A logistic regression over a passage's sentence vectors and its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

import numpy as np

from judges.probes.linear import Vectors

WORD_BUCKETS = 8192
"""Words and pairs of words are hashed, so that the weights hold none of the training text."""

_WORD = re.compile(r"[\w']+|[?!]")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


@dataclass(frozen=True)
class Passage:
    """What a probe reads."""

    vector: Vectors
    """The mean vector of the sentences that were encoded."""
    text: str
    """The words that count. They cost little, so they may reach beyond those sentences."""

    def buckets(self) -> list[int]:
        words = words_of(self.text)
        terms = [*words, *map(" ".join, pairwise(words))]
        return sorted({crc32(term.encode(errors="replace")) % WORD_BUCKETS for term in terms})


class Probe:
    def __init__(self, vector: Sequence[float], words: Sequence[float], intercept: float) -> None:
        self._vector, self._words, self._intercept = np.array(vector), np.array(words), intercept

    def __call__(self, passage: Passage) -> float:
        """The log odds that the passage shows what the probe was fitted to find."""
        buckets = passage.buckets()
        from_words = self._words[buckets].sum() / np.sqrt(max(len(buckets), 1))
        return float(passage.vector @ self._vector + from_words + self._intercept)
