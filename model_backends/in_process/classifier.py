"""Label probabilities from any transformers sequence classifier, for texts or pairs of texts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from model_backends.chat import ModelError
from model_backends.in_process.jobs import on_worker
from model_backends.in_process.loading import best_device, cause_of, load_pretrained, loading

_TOKENS_IN_BATCH = {"cpu": 1024, "cuda": 16384}


class Classifier:
    """Make one with `await Classifier.load(name)`."""

    def __init__(self, name: str, max_tokens: int) -> None:
        self.name = name
        self._device = best_device()
        with loading(name):
            model, report = load_pretrained(
                AutoModelForSequenceClassification,
                name,
                dtype=torch.float32,
                output_loading_info=True,
            )
            # transformers fills a missing head with random numbers, which would pass for scores.
            if report["missing_keys"]:
                raise ModelError(f"{name} is not a trained text classifier. Name one that is.")
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
                raise ModelError(f"{name} has no tokenizer. Save one beside the model.")
            self._model = model.to(self._device).eval()
        config = model.config
        # Classifiers built on a decoder often have no padding, and then take one text at a time.
        self._pads = None not in (self._tokenizer.pad_token, getattr(config, "pad_token_id", None))
        self.labels: list[str] = [str(config.id2label[i]) for i in range(config.num_labels)]
        self.multi_label: bool = (
            config.problem_type == "multi_label_classification" or config.num_labels == 1
        )
        """Each label has a probability of its own; otherwise they add up to 1."""
        # RoBERTa's first two positions are reserved.
        positions = getattr(config, "max_position_embeddings", max_tokens + 2) - 2
        self._max_tokens = min(max_tokens, positions, self._tokenizer.model_max_length)

    @classmethod
    async def load(cls, name: str, *, max_tokens: int = 512) -> Self:
        """`name` is a hub name or a folder."""
        return await on_worker(lambda: cls(name, max_tokens))

    async def probabilities(
        self, inputs: Sequence[str] | Sequence[tuple[str, str]]
    ) -> list[list[float]]:
        """A row for each input, in the order of `labels`.

        A long text loses its end; of a pair, the longer text does.
        """
        if not inputs:
            return []
        encoded = await on_worker(lambda: self._encode(inputs))
        lengths = [len(one["input_ids"]) for one in encoded]
        rows: dict[int, list[float]] = {}
        # One batch at a time, so that other models on the worker, and Ctrl-C, get their turn.
        for batch in _batches(lengths, _TOKENS_IN_BATCH[self._device] if self._pads else 0):
            found = await on_worker(partial(self._forward, [encoded[i] for i in batch]))
            rows.update(zip(batch, found, strict=True))
        return [rows[i] for i in range(len(inputs))]

    def _encode(self, inputs: Sequence[str | tuple[str, str]]) -> list[dict[str, list[int]]]:
        columns = self._tokenizer(list(inputs), truncation=True, max_length=self._max_tokens)
        return [{key: column[i] for key, column in columns.items()} for i in range(len(inputs))]

    def _forward(self, encoded: list[dict[str, list[int]]]) -> list[list[float]]:
        try:
            batch = self._tokenizer.pad(encoded, padding=self._pads, return_tensors="pt")
            logits = self._model(**batch.to(self._device)).logits
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            cause = cause_of(error) or type(error).__name__
            raise ModelError(f"{self.name} failed on a batch of texts ({cause}).") from error
        rows: list[list[float]] = (
            logits.sigmoid() if self.multi_label else logits.softmax(-1)
        ).tolist()
        return rows


def _batches(lengths: list[int], budget: int) -> Iterator[list[int]]:
    """Indices, grouped by length so that little of a batch is padding."""
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
