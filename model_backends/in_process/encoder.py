"""Vectors for texts, from a layer of any transformers encoder."""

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
from model_backends.in_process.loading import best_device, loading


class Encoder:
    """Make one with `await Encoder.load(name, layer=…)`."""

    def __init__(self, name: str, layer: int | None, max_tokens: int) -> None:
        self.name = name
        self._max_tokens, self._device = max_tokens, best_device()
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            depth = {} if layer is None else {"num_hidden_layers": layer}
            model = AutoModel.from_pretrained(name, dtype=torch.float32, **depth)
            self._model = model.to(self._device).eval()

    @classmethod
    async def load(cls, name: str, *, layer: int | None = None, max_tokens: int = 256) -> Self:
        """`name` is a hub name or a folder. Layers after `layer`, if given, are not loaded."""
        return await on_worker(lambda: cls(name, layer, max_tokens))

    async def vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """For each text, the mean of its tokens. A long text loses its end."""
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
            states = self._model(**batch).last_hidden_state
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
            raise ModelError(f"{self.name} failed on a batch of texts ({cause}).") from error
        mask = batch["attention_mask"][..., None]
        return list(((states * mask).sum(1) / mask.sum(1)).cpu().numpy())
