"""Running the search on a stored run, and keeping its state and its cases up to date."""

from collections import defaultdict

from duress.engine.context import RunContext
from duress.engine.plan import Plan
from duress.engine.run_study import PlanRunner
from duress.engine.workers import RunStopped, usual_concurrency
from duress.results.run_view import RunView
from duress.studies.hunt.dialogues import StoredDialogues
from duress.studies.hunt.faults import faults_of
from duress.studies.hunt.plan import call_costs
from duress.studies.hunt.second_opinions import SecondOpinions
from duress.studies.hunt.stored import CASES_FILE, case_of, save_state, state_of
from model_backends.chat import ModelError
from model_backends.pool import ModelPool
from run_store.store import Store
from simulator.dialogue.cases import Case, add_case
from simulator.hunt.budget import Budget
from simulator.hunt.graph import run_hunt
from simulator.hunt.hunt import Hunt
from simulator.hunt.state import HuntState
from simulator.hunt.tactics import HuntPrompt


async def search(
    plan: Plan, runner: PlanRunner, context: RunContext, store: Store, pool: ModelPool
) -> None:
    assert runner.judges and plan.user and plan.judge
    run, progress = RunView(store, plan.study, prose=False), context.progress
    settings, faults = run.settings, faults_of(run)
    findable = [each for each in faults.values() if not each.why_not_looked_for]

    budget: Budget = Budget(
        settings.budget or 0, settings.calls, on_change=lambda: store.set(calls=budget.spent)
    )

    def take_and_show() -> None:
        """For all calls but those of the judge queue, which moves the bar itself."""
        budget.take()
        progress.advance()

    second_opinions = SecondOpinions(plan, store, take_and_show)
    await second_opinions.open(pool)
    models = [plan.user.spec, *plan.targets, *plan.judge.members]
    concurrency = context.concurrency or usual_concurrency(models, plan.batch) * pool.workers
    prompt, state = HuntPrompt.model_validate(settings.hunt_prompt), state_of(settings)
    announced, written = state.broken, dict[str, Case]()

    def save(state: HuntState) -> None:
        for candidate in state.standing("confirmed"):
            fault, case = faults[candidate.sighting.fault], case_of(candidate, run)
            if written.get(case.id) != case:
                add_case(store.folder / CASES_FILE, case)
                written[case.id] = case
            if fault.name not in announced:
                announced.add(fault.name)
                progress.notice(f"Confirmed after {budget.spent:,} calls: {fault.name}")
        save_state(state, store)

    personas = defaultdict(list)
    for item in plan.items.values():
        personas[item.category].append(item.id)
    dialogues = StoredDialogues(
        plan=plan,
        prompt=prompt,
        run=run,
        faults=faults,
        pool=pool,
        judges=runner.judges,
        second_opinions=second_opinions,
        budget=budget,
        concurrency=concurrency,
        state=state,
        before_turn=take_and_show,
        on_save=save,
    )
    hunt = Hunt(
        dialogues=dialogues,
        budget=budget,
        costs=call_costs(plan, runner),
        personas=personas,
        tactics=[each.name for each in prompt.tactics],
        faults=[each.name for each in findable],
        aims={each.name: each.share for each in findable if each.share},
        turns=settings.turns or 0,
        noise=settings.judge_noise or 0,
        seed=settings.seed or 0,
        concurrency=concurrency,
    )
    progress.begin("Hunting", max(budget.left, 0))
    try:
        await run_hunt(hunt, state)
    except RunStopped:
        raise
    except ModelError as error:  # From a call that was made alone, as a second question may be.
        raise RunStopped(str(error)) from error
