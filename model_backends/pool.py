"""Opening each model of a job once, and closing them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from model_backends.chat import Model, ModelError
from model_backends.spec import ModelSpec
from model_backends.terms import TERMS
from model_backends.throttle import Throttles


@contextmanager
def local_extra(what: str) -> Iterator[None]:
    """Around imports of `model_backends.in_process`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "transformers", "safetensors"):
            raise
        raise ModelError(
            f"{what} needs torch and transformers. "
            'In the Duress checkout, run: pip install ".[local]"'
        ) from None


class ModelPool:
    def __init__(self) -> None:
        self._models: dict[ModelSpec, Model] = {}
        self._weights: dict[tuple[str, str], Any] = {}
        self._terms = TERMS.get()
        self._throttles = Throttles(self._terms.rpm, self._terms.tpm)
        self.workers = 1
        """How many copies of each in-process model answer, once one is open."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self._models.values():
            await model.close()

    async def open(self, *specs: ModelSpec) -> None:
        """Create and check each. Servers go first, so that a typo costs no download."""
        for spec in sorted(specs, key=lambda spec: spec.backend == "transformers"):
            if spec not in self._models:
                model, meter = self._create(spec), self._terms.meter
                self._models[spec] = meter.around(model, spec) if meter else model
                await self._models[spec].check()

    def __getitem__(self, spec: ModelSpec) -> Model:
        return self._models[spec]

    def _create(self, spec: ModelSpec) -> Model:
        if spec.backend == "transformers":
            with local_extra(spec.name):
                from model_backends.in_process.model import TransformersModel
            return TransformersModel(spec, self._weights)
        from model_backends.remote import reach

        return reach(spec, self._throttles)
