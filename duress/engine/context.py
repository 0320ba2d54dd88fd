"""What a job that calls models is handed, beside its options."""

from dataclasses import dataclass, field, replace
from typing import Self

from duress.engine.progress import Progress
from duress.settings.config_file import Config
from duress.settings.options.shared import CallOptions, ForecastOptions
from duress.settings.run_settings import RunSettings
from model_backends.limits.call_limits import CallLimits
from model_backends.limits.meter import Meter
from model_backends.pool import ModelPool
from run_store.store import Store


@dataclass(frozen=True)
class RunContext:
    """A job that starts another passes its context on, so that they share one cost cap."""

    config: Config = field(default_factory=Config)
    limits: CallLimits = field(default_factory=CallLimits)
    meter: Meter = field(default_factory=Meter)
    progress: Progress = field(default_factory=Progress)
    concurrency: int | None = None
    """As the user asked for it. None leaves it to the models' providers."""
    dry_run: bool = False

    @classmethod
    def of(cls, options: CallOptions, config: Config, progress: Progress) -> Self:
        return cls(
            config=config,
            limits=CallLimits(rpm=options.rpm, tpm=options.tpm, ray=options.ray),
            meter=Meter(options.max_cost, progress.called, progress.notice),
            progress=progress,
            concurrency=options.concurrency,
            dry_run=isinstance(options, ForecastOptions) and options.dry_run,
        )

    def for_run(self, store: Store | None) -> Self:
        """With each model's name meaning what it did when that run was made."""
        if not store:
            return self
        judges = {used.judge: used.rubric.get("model") for used in store.instruments()}
        identities = {name: model for name, model in judges.items() if isinstance(model, dict)}
        config = self.config.as_in_run(identities | RunSettings.of(store).models)
        return replace(self, config=config)

    def new_pool(self) -> ModelPool:
        return ModelPool(self.limits, self.meter)
