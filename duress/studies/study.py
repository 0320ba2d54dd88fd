"""What a study provides. To add one, subclass `RunnableStudy` and give it a row in `table.py`.

It then resumes, and `show`, `compare`, `check`, `export` and `report` read its runs.
"""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from duress.engine.context import RunContext
from duress.engine.cost.forecast import forecast
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder, default_folder
from duress.engine.run_study import PlanRunner
from duress.engine.study_size import power_of
from duress.results.run_view import RunView
from duress.results.study_design import StudyDesign
from duress.settings.options.shared import StudyOptions
from duress.studies.default_summary import summarize_measures
from model_backends.spec import ModelSpec
from run_store.store import Store

if TYPE_CHECKING:
    from duress.reporting.exhibits import Browser, Contents

OwnOptions = TypeVar("OwnOptions", bound=StudyOptions)


class Study(StudyDesign):
    def summarize(self, run: RunView) -> Any:
        """A `Result` with the fields of `RunFacts`. By default, each measure in each condition."""
        return summarize_measures(run)

    def report(self, run: RunView) -> "Contents":
        """By default, the summary's tables and the transcripts."""
        from duress.reporting.default_contents import default_contents  # Slow to import.

        return default_contents(run, self.summarize(run))

    def browser(self, run: RunView) -> "Browser":
        """Its transcripts alone, for a report on several runs. By default, as dialogues."""
        from duress.reporting.transcripts import dialogue_browser  # Slow to import.

        return dialogue_browser(run)


class RunnableStudy(Study, Generic[OwnOptions]):
    """A study that has dialogues of its own."""

    @abstractmethod
    async def plan(
        self, options: OwnOptions, targets: list[ModelSpec], folder: RunFolder, context: RunContext
    ) -> Plan:
        """The dialogues that the options ask for. `folder` holds the run, if it has begun."""

    def default_folder(self, options: OwnOptions, targets: list[ModelSpec]) -> Path:
        return default_folder(*sorted(target.name for target in targets), under=self.name)

    async def after_dialogues(
        self, options: OwnOptions, store: Store, context: RunContext
    ) -> list[str]:
        """Any last work on the run. Gives notes for the result."""
        return []

    def result(self, options: OwnOptions, run: RunView) -> Any:
        """What running the study returns."""
        return self.summarize(run)

    async def run(self, options: OwnOptions, context: RunContext) -> Any:
        """Run the study or resume it. A dry run gives a `Forecast` instead."""
        targets = context.config.targets(options.model)
        with RunFolder(options.out or self.default_folder(options, targets)) as folder:
            context = context.for_run(folder.store)
            targets = context.config.targets(options.model)
            plan = await self.plan(options, targets, folder, context)
            runner = PlanRunner(plan, folder, context)
            if context.dry_run:
                return replace(forecast([runner.workload()]), power=power_of(plan, folder.store))
            store = await runner.run()
            notes = await self.after_dialogues(options, store, context)
            result = self.result(options, RunView(store, self, prose=False, scope=runner.scope))
            return replace(result, notes=[*result.notes, *plan.notes, *notes])
