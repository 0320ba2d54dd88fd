"""Vectors for texts, from layers of any transformers encoder."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from model_backends.chat import ModelError
from model_backends.in_process.classifier import _TOKENS_IN_BATCH, _batches
from model_backends.in_process.jobs import on_worker
from model_backends.in_process.loading import best_device, cause_of, load_pretrained, loading


class Encoder:
    """Make one with `await Encoder.load(name, layers=…)`."""

    def __init__(self, name: str, layers: Sequence[int], max_tokens: int) -> None:
        self.name, self._layers = name, layers or [-1]
        self._max_tokens, self._device = max_tokens, best_device()
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            depth = {"num_hidden_layers": max(layers)} if layers else {}
            model = load_pretrained(AutoModel, name, dtype=torch.float32, **depth)
            self._model = model.to(self._device).eval()

    @classmethod
    async def load(cls, name: str, *, layers: Sequence[int] = (), max_tokens: int = 256) -> Self:
        """`name` is a hub name or a folder. `layers` is by default the last one."""
        return await on_worker(lambda: cls(name, layers, max_tokens))

    async def vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """For each text, the mean of its tokens in each layer, end to end. Long texts are cut."""
        if not texts:
            return []
        encoded = await on_worker(
            lambda: self._tokenizer(list(texts), truncation=True, max_length=self._max_tokens)
        )
        ids = encoded["input_ids"]
        rows: dict[int, NDArray[np.float32]] = {}
        for batch in _batches([len(each) for each in ids], _TOKENS_IN_BATCH[self._device] // 4):
            found = await on_worker(partial(self._forward, [ids[i] for i in batch]))
            rows.update(zip(batch, found, strict=True))
        return [rows[i] for i in range(len(texts))]

    def _forward(self, ids: list[list[int]]) -> list[NDArray[np.float32]]:
        try:
            batch = self._tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(self._device)
            states = self._model(**batch, output_hidden_states=True).hidden_states
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            cause = cause_of(error) or type(error).__name__
            raise ModelError(f"{self.name} failed on a batch of texts ({cause}).") from error
        mask = batch["attention_mask"][..., None]
        means = [(states[layer] * mask).sum(1) / mask.sum(1) for layer in self._layers]
        return list(torch.cat(means, dim=1).cpu().numpy())
