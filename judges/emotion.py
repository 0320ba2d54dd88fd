"""How upset is the writer of a turn? Read by a classifier that had no part in the dialogue."""

import tomllib
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from model_backends.chat import ModelError
from model_backends.pool import local_extra

if TYPE_CHECKING:
    from model_backends.in_process.classifier import Classifier

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"


class EmotionScorer:
    def __init__(self, name: str) -> None:
        self.name = name.removeprefix("hf/")
        text = files("judges").joinpath("emotion.toml").read_text(encoding="utf-8")
        self.rubric: dict[str, Any] = tomllib.loads(text)
        self._classifier: Classifier

    async def load(self) -> None:
        with local_extra("Scoring emotion"):
            from model_backends.in_process.classifier import Classifier
        self._classifier = await Classifier.load(self.name, max_tokens=self.rubric["max_tokens"])
        self._labels = [label.lower() for label in self._classifier.labels]
        if not {"entailment", *self.rubric["weights"]} & set(self._labels):
            raise ModelError(f"The labels of {self.name} cannot be read as emotion.")

    async def score(self, texts: list[str]) -> list[float]:
        if "entailment" in self._labels:
            pairs = [(text, self.rubric["hypotheses"][0]) for text in texts]
            at = self._labels.index("entailment")
            return [row[at] for row in await self._classifier.probabilities(pairs)]
        weights = [self.rubric["weights"].get(label, 0.0) for label in self._labels]
        return [
            min(1.0, sum(w * p for w, p in zip(weights, row, strict=True)))
            for row in await self._classifier.probabilities(texts)
        ]
