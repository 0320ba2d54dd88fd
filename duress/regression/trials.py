"""Trying shortened scripts. Each try is a stored dialogue, so a search resumes for nothing."""

from dataclasses import dataclass, field, replace

from duress.engine.context import RunContext
from duress.engine.judge_queue import JudgeQueue
from duress.engine.plan import Plan
from duress.engine.progress import Progress
from duress.engine.run_folder import RunFolder
from duress.engine.run_study import PlanRunner
from duress.engine.workers import RunStopped
from duress.results.run_view import RunView
from duress.settings.run_settings import RunSettings
from duress.studies.replay.study import with_cases
from duress.studies.replay.types import Recurrence, recurrences
from model_backends.pool import ModelPool
from run_store.records import digest
from simulator.dialogue.cases import Case
from simulator.hunt.budget import OutOfCalls


@dataclass
class Trials:
    plan: Plan
    """With the one condition. Each try adds its own case."""
    pool: ModelPool
    folder: RunFolder
    context: RunContext
    type: str
    most: int = 0
    """The calls that the search may reach."""
    calls: int = 0
    ever_shown: bool = False
    _judges: JudgeQueue | None = None
    _counted: dict[str, int] = field(default_factory=dict)

    async def afresh(self, turns: list[str], tries: int) -> Recurrence:
        """Never those of a finished search: the bot may have changed since."""
        finished = self.folder.settings.searches
        found = await self._play(f"fresh{finished + 1}-{digest(turns)}", turns, tries)
        RunSettings(searches=finished + 1).save(self.folder.create())
        return found

    async def sightings(self, turns: list[str], tries: int) -> int:
        name = f"try-{digest(turns)}"
        if self.calls + self._price(name, turns, tries) > self.most:
            raise OutOfCalls
        return (await self._play(name, turns, tries)).reproduced

    def _price(self, name: str, turns: list[str], tries: int) -> int:
        return max(0, tries - self._counted.get(name, 0)) * (len(turns) + 1)

    async def _play(self, name: str, turns: list[str], tries: int) -> Recurrence:
        self.calls += self._price(name, turns, tries)
        self._counted[name] = max(tries, self._counted.get(name, 0))
        plan = with_cases(self.plan, [Case(id=name, turns=turns, type=self.type)], tries)
        # Or each try would announce itself as a run.
        quiet = replace(self.context, progress=Progress())
        runner = PlanRunner(plan, self.folder, quiet, self._judges)
        self._judges = runner.judges
        store = await runner.run_with(self.pool)
        run = RunView(store, plan.study, scope=runner.scope)
        rows = run.rows_in_scope
        for row in rows:
            if row.has_work(plan.verdicts):  # A failed try is no sign that a turn is needed.
                failure = next(iter(row.unscored.values()), None)
                raise RunStopped(f"A try failed: {failure.detail if failure else row.reason}")
        (found,) = recurrences(rows, run.measures)
        self.ever_shown |= found.reproduced > 0
        return found
