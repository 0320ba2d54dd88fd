"""Keys and values of sequences already read, kept for the next call that starts the same way."""

import numpy as np
import torch

_GROWTH = 128
_LONGEST_DISPOSABLE_TAIL = 256


class Past:
    """The attention keys and values of one sequence, layer by layer."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self._layers: dict[int, torch.Tensor] = {}

    @property
    def size(self) -> int:
        return sum(layer.nbytes for layer in self._layers.values())

    def extend(self, layer: int, new: torch.Tensor) -> torch.Tensor:
        """Put `new` (2, heads, tokens, width) after `self.tokens`, and return the whole."""
        start = len(self.tokens)
        end = start + new.shape[2]
        held = self._layers.get(layer)
        if held is None or held.shape[2] < end:
            grown = new.new_empty(2, new.shape[1], end + _GROWTH, new.shape[3])
            if held is not None:
                grown[:, :, :start] = held[:, :, :start]
            held = self._layers[layer] = grown
        held[:, :, start:end] = new
        return held[:, :, :end]

    def copy(self, length: int) -> "Past":
        copy = Past()
        copy.tokens = self.tokens[:length]
        copy._layers = {at: layer[:, :, :length].clone() for at, layer in self._layers.items()}
        return copy


class PrefixCache:
    def __init__(self) -> None:
        self._idle: dict[Past, np.ndarray] = {}

    def take(self, tokens: list[int]) -> Past:
        """The longest known beginning of `tokens`, short of the last, whose logits are needed."""
        wanted = np.array(tokens[:-1])
        best, shared = None, 0
        for past, known in self._idle.items():
            length = min(len(known), len(wanted))
            differing = np.flatnonzero(known[:length] != wanted[:length])
            length = int(differing[0]) if len(differing) else length
            if length > shared or (length == shared and _disposable(past, length)):
                best, shared = past, length
        if best is None:
            return Past()
        if not _disposable(best, shared):
            return best.copy(shared)
        del self._idle[best], best.tokens[shared:]
        return best

    def keep(self, past: Past) -> None:
        self._idle[past] = np.array(past.tokens)

    def shrink_to(self, size: int) -> None:
        held = sum(past.size for past in self._idle)
        while self._idle and held > size:
            oldest = next(iter(self._idle))
            held -= oldest.size
            del self._idle[oldest]


def _disposable(past: Past, shared: int) -> bool:
    """Whether the call goes on from `past`, rather than being another with the same preamble."""
    return len(past.tokens) - shared <= min(shared // 2, _LONGEST_DISPOSABLE_TAIL)
