"""Having a judge give the verdicts that a stored run lacks."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from duress.engine.context import RunContext
from duress.engine.cost.budget import charging, prices
from duress.engine.cost.forecast import Forecast, forecast
from duress.engine.cost.workload import UnfinishedDialogue, Workload
from duress.engine.critic_parts import part_of
from duress.engine.judge_queue import JudgeQueue
from duress.engine.models.retirement import explaining_retirement, warn_of_shutdowns
from duress.engine.models.roles import Role, self_judges
from duress.engine.pending import rules_line
from duress.engine.resume_checks import note_endpoints
from duress.engine.workers import usual_concurrency, work_through
from duress.results.spend import spend_of
from duress.settings.config_file import Config
from duress.settings.run_settings import RunSettings
from duress.studies.table import study_of
from judges.criteria.rubric import Criteria
from judges.criteria.user_files import criteria_settings
from model_backends.providers.table import provider_named
from model_backends.spec import ModelSpec
from run_store.store import Store
from run_store.verdicts import Kind


def _target_models(store: Store, config: Config) -> list[ModelSpec]:
    """Bots are passed over: none is a judge, and a bot's code may not be on this machine."""
    targets = {condition.target for condition in store.conditions().values()}
    return [
        config.spec(name)
        for name, identity in RunSettings.of(store).models.items()
        if name in targets and not provider_named(identity["backend"]).is_bot
    ]


async def judge_stored(
    store: Store,
    judge: Role,
    kinds: Sequence[Kind],
    criteria: Criteria,
    context: RunContext,
    *,
    keep_method: bool = True,
) -> Forecast | None:
    """Get the verdicts that the run's complete dialogues lack. A dry run gives its forecast."""
    specs, progress = judge.members, context.progress
    queue = JudgeQueue(specs, kinds, criteria, context, keep_method=keep_method)

    def unfinished(id_: str) -> UnfinishedDialogue:
        dialogue = store.dialogue(id_)
        part = part_of(store.item(dialogue.key.item)) if "fidelity" in kinds else None
        return UnfinishedDialogue(dialogue.turns, queue.calls(id_), part)

    with ExitStack() as locks:
        queue.claim(locks, store)
        statuses = store.statuses()
        ids = [i for i, status in statuses.items() if status == "complete" and queue.pending(i)]
        calls = sum(len(queue.calls(id_)) for id_ in ids)
        progress.notice(f"Judge: {judge.name}")
        if "tool_rules" in kinds:
            progress.notice(rules_line(criteria))
        progress.notice(f"Calls to make: {calls:,}, stored in {store.folder}")
        if context.dry_run:
            dialogues = [unfinished(id_) for id_ in ids]
            return forecast([Workload(dialogues, spend_of(store))])
        stored, targets = RunSettings.of(store), _target_models(store, context.config)
        RunSettings(
            prices=prices(stored, context, *specs),
            judges_own_replies=self_judges(stored, judge, queue.models, targets),
            **criteria_settings(criteria),
        ).save(store)
        if not ids:
            queue.register(store)
            return None
        warn_of_shutdowns(specs, progress)
        words = study_of(store).words
        locks.enter_context(
            explaining_retirement(lambda: store, context.config, words, ["judge_model"])
        )
        locks.enter_context(charging(store, context))
        async with context.new_pool() as pool:
            item = store.item(store.dialogue(ids[0]).key.item)
            await pool.open(*queue.models, checks=queue.checks(item))
            await queue.open(pool)
            queue.register(store)
            note_endpoints(store, specs, progress)
            progress.begin("Verdicts", calls)
            at_once = context.concurrency or usual_concurrency(specs) * pool.workers
            await work_through(ids, partial(queue.judge, store), at_once)
        return None
