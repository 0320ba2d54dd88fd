"""A hunt: search → confirm → shrink → tell. It gives findings, and never a rate."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder
from duress.engine.run_study import PlanRunner
from duress.results.measures import Measure
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.study_design import Words
from duress.settings.options.stress import HuntOptions
from duress.studies.hunt import tables  # noqa: F401 (It registers how the result is shown.)
from duress.studies.hunt.plan import call_costs, forecast_hunt, plan_hunt
from duress.studies.hunt.stored import STUDY, has_work, key_of_move, state_of
from duress.studies.hunt.summary import summarize_hunt
from duress.studies.hunt.types import Hunted
from duress.studies.stress.chatbot_study import LOGS
from duress.studies.study import RunnableStudy
from model_backends.spec import ModelSpec
from run_store.errors import InputError

if TYPE_CHECKING:
    from duress.reporting.exhibits import Contents

_SHORTEST = 2
"""User turns: an opening line and one tactic."""


class Hunting(RunnableStudy[HuntOptions]):
    name = STUDY
    words = Words(signed_items="personas")
    verdicts = ("tags",)
    why_no_rates = why_not_rated = (
        "a hunt, which picks its dialogues by their verdicts and so gives no rate. Use a run of "
        "`duress simulate`, or `duress replay` on the hunt's cases.jsonl"
    )
    why_not_rerun = (
        "a hunt, whose dialogues follow from its verdicts and not from a plan. Share its "
        "cases.jsonl, for `duress replay`"
    )
    why_not_judged = (
        "a hunt, which follows its own judge's verdicts. To hear another judge, give "
        "`duress replay` the hunt's cases.jsonl and that --judge-model"
    )

    async def plan(
        self, options: HuntOptions, targets: list[ModelSpec], folder: RunFolder, context: RunContext
    ) -> Plan:
        return plan_hunt(self, options, targets, folder, context)

    async def run(self, options: HuntOptions, context: RunContext) -> Hunted | Forecast:
        from duress.studies.hunt.search import search  # LangGraph is slow to import.

        targets = context.config.targets(options.model)
        with RunFolder(options.out or self.default_folder(options, targets)) as folder:
            context, stored = context.for_run(folder.store), folder.settings
            plan = await self.plan(options, context.config.targets(options.model), folder, context)
            runner = PlanRunner(plan, folder, context)
            costs = call_costs(plan, runner)
            least = costs.of_dialogue(_SHORTEST) + costs.to_confirm(_SHORTEST, options.judge_noise)
            if options.budget < least:
                raise InputError(
                    f"--budget is {options.budget}, and one dialogue and its confirmation need "
                    f"{least}. Raise it: a hunt usually takes several hundred calls."
                )
            goes_on = self._goes_on(folder, options.budget)
            left = options.budget - stored.calls if goes_on else 0
            used = f", {stored.calls:,} of them used" if stored.calls else ""
            context.progress.notice(f"Budget: {options.budget:,} calls{used}, in {folder.path}")
            if context.dry_run:
                return forecast_hunt(plan, runner, max(left, 0))
            if goes_on:
                async with context.new_pool() as pool:
                    await runner.run_with(pool, partial(search, plan, runner, context))
            hunt = self.summarize(RunView(folder.create(), self, prose=False))
            return _after_earlier_calls(hunt, stored.calls) if stored.calls else hunt

    def _goes_on(self, folder: RunFolder, budget: int) -> bool:
        """A search that has ended may still lack verdicts that another try could give."""
        if has_work(folder.settings, budget):
            return True
        if not folder.store or folder.settings.calls >= budget:
            return False
        return not self.summarize(RunView(folder.store, self, prose=False)).finished

    def measures(self, run: RunView) -> list[Measure]:
        """They say whether one dialogue shows a fault. Nothing averages them."""
        return [each for each in LOGS.measures(run) if each.binary]

    def identify(self, run: RunView, row: Row) -> dict[str, Any]:
        """A fork names its parent and how many turns they share. A try confirms or shrinks."""
        parent, fork = _forks(run).get(row.id, (None, None))
        purpose = "try" if row.repeat else "search"
        return {"persona": row.item, "purpose": purpose, "parent": parent, "fork": fork}

    def outcome(self, run: RunView, row: Row) -> dict[str, Any]:
        return LOGS.outcome(run, row)

    def cells(self, run: RunView, row: Row, record: dict[str, Any]) -> dict[str, object]:
        """Names of faults, and no column of zeros and ones whose mean would look like a rate."""
        found = [each.rule for each in row.violations]
        found += [tag.type for tag in row.tags.tags] if row.tags else []
        sightings = {"sightings": " ".join(dict.fromkeys(found))}
        return self.about_cells(row, record) | self.identify(run, row) | sightings

    def summarize(self, run: RunView) -> Hunted:
        return summarize_hunt(run)

    def report(self, run: RunView) -> "Contents":
        from duress.studies.hunt.report import hunt_contents  # Slow to import.

        return hunt_contents(run, self.summarize(run))


def _after_earlier_calls(hunt: Hunted, earlier: int) -> Hunted:
    """Duress cannot tell whether the chatbot has changed since an earlier command heard it."""
    if hunt.calls == earlier:
        return replace(hunt, stale=True)
    note = (
        f"{earlier:,} of these calls were made by an earlier command. If the chatbot has changed "
        "since, name a new folder with --out."
    )
    return replace(hunt, notes=[note, *hunt.notes])


@lru_cache(maxsize=1)
def _forks(run: RunView) -> dict[str, tuple[str, int]]:
    state, (condition,) = state_of(run.settings), run.conditions
    moves = [each.move for each in state.branches] + state.moves
    ids = [key_of_move(move, condition).id for move in moves]
    return {ids[m.number]: (ids[m.parent], m.fork) for m in moves if m.parent is not None}


HUNT = Hunting()
