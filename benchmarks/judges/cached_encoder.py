"""The embedded judges' models behind a cache on disk, so that fitting again takes seconds."""

import pickle
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from judges.probes import language_model
from judges.probes.linear import Vectors
from judges.probes.tagger.method import METHOD
from judges.probes.tagger.reading import load_encoder
from run_store.records import digest

_BATCH = 256


class CachedEncoder:
    """Loads the model only on a miss. Each batch is appended, so that a stop loses little."""

    def __init__(self, path: Path, load: Callable[[], Awaitable[Any]]) -> None:
        self._path, self._load, self._model = path, load, None
        self.known: dict[tuple, Vectors] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        with path.open("rb") as file:
            while file.peek(1):
                self.known.update(pickle.load(file))

    async def vectors(self, texts: Sequence[str], *limit: int) -> list[Vectors]:
        new = sorted({text for text in texts if (text, *limit) not in self.known}, key=len)
        for start in range(0, len(new), _BATCH):
            self._model = self._model or await self._load()
            batch = new[start : start + _BATCH]
            vectors = await self._model.vectors(batch, *limit)
            found = {(t, *limit): np.float16(v) for t, v in zip(batch, vectors, strict=True)}
            self.known.update(found)
            with self._path.open("ab") as file:
                pickle.dump(found, file)
        return [np.float32(self.known[text, *limit]) for text in texts]


def cached_encoder(folder: Path) -> CachedEncoder:
    name = digest(METHOD.encoder, METHOD.layers, METHOD.tokens)
    return CachedEncoder(folder / f"{name}.pickle", load_encoder)


def cached_language_model(folder: Path) -> CachedEncoder:
    name = digest(language_model.NAME, language_model.LAYER)
    load = partial(language_model.load_language_model, "Fitting")
    return CachedEncoder(folder / f"{name}.pickle", load)
