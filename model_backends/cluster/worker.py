"""A Ray actor that holds one copy of each model, and batches the calls that reach it."""

from functools import partial
from typing import Any

from model_backends.chat import CallFailed, Model, ModelError
from model_backends.cluster.wire import Raised
from model_backends.pool import local_extra
from model_backends.spec import ModelSpec


class Worker:
    def __init__(self) -> None:
        self._models: dict[ModelSpec, Model] = {}
        self._weights: dict[tuple[str, str], Any] = {}

    async def load(self, specs: list[ModelSpec]) -> int | Raised:
        """The bytes that this process then takes."""
        import psutil  # Ray brings its own.

        try:
            for spec in specs:
                if spec not in self._models:
                    with local_extra(spec.name):
                        from model_backends.in_process.model import TransformersModel
                    self._models[spec] = TransformersModel(spec, self._weights)
                    await self._models[spec].check()
        except (CallFailed, ModelError) as error:
            return Raised.of(error)
        return int(psutil.Process().memory_info().rss)

    async def keep_within(self, threads: int, cache_memory: int) -> None:
        import torch

        from model_backends.in_process.jobs import on_worker

        await on_worker(partial(torch.set_num_threads, threads))
        for weights in self._weights.values():
            if weights.device == "cpu":
                weights.engine.memory = cache_memory // len(self._weights)

    async def call(self, spec: ModelSpec, method: str, *arguments: object) -> object:
        try:
            return await getattr(self._models[spec], method)(*arguments)
        except (CallFailed, ModelError) as error:
            return Raised.of(error)
