"""Vectors for the lines of a text, from a middle layer of a language model."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from model_backends.chat import ModelError
from model_backends.in_process.classifier import _TOKENS_IN_BATCH, _batches
from model_backends.in_process.jobs import on_worker
from model_backends.in_process.loading import best_device, cause_of, load_pretrained, loading

_Lines = list[list[int]]


class LineEncoder:
    """Each line is read in the light of those before it. Make one with `await load(…)`."""

    def __init__(self, name: str, layer: int) -> None:
        self.name, self._device = name, best_device()
        # Where the processor has it, bfloat16 is about four times as fast.
        halves = self._device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        dtype = torch.bfloat16 if halves else torch.float32
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            model = load_pretrained(AutoModel, name, dtype=dtype, num_hidden_layers=layer)
            self._model = model.to(self._device).eval()

    @classmethod
    async def load(cls, name: str, *, layer: int) -> Self:
        return await on_worker(lambda: cls(name, layer))

    async def vectors(self, texts: Sequence[str], line_tokens: int) -> list[NDArray[np.float32]]:
        """For each text, the mean state of each of its lines, end to end. Long lines are cut."""
        encoded = await on_worker(lambda: [self._encode(text, line_tokens) for text in texts])
        lengths = [sum(map(len, lines)) for lines in encoded]
        rows: dict[int, NDArray[np.float32]] = {}
        for batch in _batches(lengths, _TOKENS_IN_BATCH[self._device]):
            found = await on_worker(partial(self._forward, [encoded[i] for i in batch]))
            rows.update(zip(batch, found, strict=True))
        return [rows[i] for i in range(len(texts))]

    def _encode(self, text: str, line_tokens: int) -> _Lines:
        first, *others = text.split("\n")
        lines = [first, *(f"\n{line}" for line in others)]
        found = self._tokenizer(lines, add_special_tokens=False, split_special_tokens=True)
        return [ids[:line_tokens] for ids in found["input_ids"]]

    def _forward(self, texts: list[_Lines]) -> list[NDArray[np.float32]]:
        # No token attends to a later one, so padding at the end needs no mask.
        ids = [torch.tensor(list(chain(*lines))) for lines in texts]
        batch = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True).to(self._device)
        try:
            states = self._model(batch, use_cache=False).last_hidden_state.float().cpu()
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            cause = cause_of(error) or type(error).__name__
            raise ModelError(f"{self.name} failed on a batch of texts ({cause}).") from error
        vectors = []
        for own, lines in zip(states, texts, strict=True):
            # The first token's state is much the same in every text, so it is left out.
            spans = pairwise([1, *accumulate(map(len, lines))])
            vectors.append(torch.cat([own[start:end].mean(0) for start, end in spans]).numpy())
        return vectors
