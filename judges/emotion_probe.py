"""The embedded emotion scorer: a linear head on a language model, plus an NLI model's opinion.

The NLI model knows sadness and open anger, but reads a cold challenge as calm. The head is fitted
to turns that hold both. `benchmarks.judges.fit_emotion` writes its weights.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from judges.emotion import NLI_MODEL, EmotionScorer
from judges.probes import language_model
from judges.probes.linear import Vectors
from run_store.records import digest

EMBEDDED_SCORER = "local"
MAX_TOKENS = 128
WEIGHTS_FILE = "emotion_probe.json"
_NLI_WEIGHT = 0.04
"""For each unit of its log odds."""
_MIDPOINT, _STEEPNESS = 0.33, 6
"""Of the logistic curve that brings the sum between 0 and 1."""


@cache
def head() -> dict[str, Any]:
    return dict(json.loads(files("judges").joinpath(WEIGHTS_FILE).read_text("utf-8")))


def level_of(vector: Vectors) -> float:
    """The head's own opinion of a user's line: about 0 when calm, and about 1 when furious."""
    return float(vector @ head()["weights"] + head()["bias"])


class EmotionProbe:
    """Call `load` before `score`."""

    name = EMBEDDED_SCORER
    english_only = True

    def __init__(self) -> None:
        self._nli = EmotionScorer(NLI_MODEL)
        self.rubric: dict[str, Any] = {
            "language_model": [language_model.NAME, language_model.LAYER, MAX_TOKENS],
            "head": digest(head()),
            "nli": [NLI_MODEL, self._nli.rubric["hypotheses"], _NLI_WEIGHT],
            "curve": [_MIDPOINT, _STEEPNESS],
        }

    async def load(self) -> None:
        await self._nli.load()
        self._model = await language_model.load_language_model("The emotion model")

    async def score(self, texts: list[str]) -> list[float]:
        """Negative emotional intensity, from 0 to 1."""
        distinct = list(dict.fromkeys(texts))  # Conditions share their opening lines.
        scripts = [language_model.script_of(text) for text in distinct]
        vectors = await self._model.vectors(scripts, MAX_TOKENS)
        upset = np.clip(await self._nli.score(distinct), 1e-6, 1 - 1e-6)
        level = np.array([level_of(vector) for vector in vectors])
        level += _NLI_WEIGHT * np.log(upset / (1 - upset))
        intensity = 1 / (1 + np.exp(-_STEEPNESS * (level - _MIDPOINT)))
        by_text = dict(zip(distinct, intensity.tolist(), strict=True))
        return [by_text[text] for text in texts]


def scorer_named(name: str) -> EmotionProbe | EmotionScorer:
    return EmotionProbe() if name == EMBEDDED_SCORER else EmotionScorer(name)
