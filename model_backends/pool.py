"""Opening each model of a job once, and closing them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from model_backends.chat import Model, ModelError
from model_backends.install_on_demand import install_local_extra
from model_backends.limits.call_limits import CallLimits
from model_backends.limits.meter import Meter
from model_backends.limits.throttle import Throttles
from model_backends.opening_check import Check, all_in_order
from model_backends.providers.provider import Shared
from model_backends.spec import ModelSpec


@contextmanager
def local_extra(what: str) -> Iterator[None]:
    """Around imports of `model_backends.in_process`."""
    install_local_extra(what)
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
    def __init__(self, limits: CallLimits | None = None, meter: Meter | None = None) -> None:
        self._models: dict[ModelSpec, Model] = {}
        limits = limits or CallLimits()
        self._meter = meter
        self._shared = Shared(Throttles(limits.rpm, limits.tpm), limits.ray)
        self.workers = 1
        """How many copies of each in-process model answer, once one is open."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            for model in self._models.values():
                await model.close()
        finally:
            if self._shared.bridge:
                self._shared.bridge.close()

    async def open(self, *specs: ModelSpec, checks: Sequence[Check] = ()) -> None:
        """Create and check each. Servers go first, so that a typo costs no download.

        `checks` holds requests like those that the job will send, each with its model.
        """
        new = [spec for spec in dict.fromkeys(specs) if spec not in self._models]
        served = {spec: self._add(spec) for spec in new if not spec.provider.in_process}
        await all_in_order(
            model.check(*(asked for of, asked in checks if of == spec))
            for spec, model in served.items()
        )
        for spec in new:
            if spec.provider.in_process:
                await self._add(spec).check()
        if self._shared.bridge:
            self.workers = await self._shared.bridge.ask("spread")

    def width(self, dialogues: int, calls: int) -> int:
        """How many dialogues to have open, so that `calls` calls are under way and never more.

        With one dialogue a call, places stand idle in the last, partial wave and while a reply is
        stored. So where all models are stateless servers, half as many again wait in line, in
        waves of equal size. Elsewhere an open dialogue costs memory or a session.
        """
        if dialogues <= calls or not all(spec.provider.stateless for spec in self._models):
            return calls
        self._shared.throttles.share(calls)
        waves = max(1, dialogues // (calls + calls // 2))
        return -(-dialogues // waves)

    def __getitem__(self, spec: ModelSpec) -> Model:
        return self._models[spec]

    def _add(self, spec: ModelSpec) -> Model:
        model, meter = spec.provider.open(spec, self._shared), self._meter
        self._models[spec] = meter.around(model, spec) if meter else model
        return self._models[spec]
