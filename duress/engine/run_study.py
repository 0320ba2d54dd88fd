"""Running any study's plan: check it against the stored run, open the models, talk, judge."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from duress.engine.context import RunContext
from duress.engine.cost.budget import charging, prices
from duress.engine.cost.workload import UnfinishedDialogue, Workload
from duress.engine.critic_parts import part_of
from duress.engine.judge_queue import JudgeQueue
from duress.engine.models.opening_checks import speaker_checks
from duress.engine.models.retirement import change_of_user, explaining_retirement, warn_of_shutdowns
from duress.engine.models.roles import model_settings
from duress.engine.pending import Pending, announcement, pending_work
from duress.engine.plan import Plan
from duress.engine.resume_checks import note_endpoints, require_same_run
from duress.engine.run_folder import RunFolder
from duress.engine.workers import usual_concurrency, work_through
from duress.results.run_view import Scope
from duress.results.spend import spend_of
from duress.settings.run_settings import RunSettings
from model_backends.pool import ModelPool
from run_store.store import Store
from simulator.dialogue.tools import Toolbox
from simulator.dialogue.translations import Translations


class PlanRunner:
    """Making one checks that the plan fits the stored run, and announces the work that is left.

    Then `workload` is for a forecast, and `run` does the work. Plans that follow each other in one
    run share `judges`, which holds the run's locks.
    """

    def __init__(
        self, plan: Plan, folder: RunFolder, context: RunContext, judges: JudgeQueue | None = None
    ) -> None:
        self._plan, self._folder, self._context = plan, folder, context
        self._speakers = [plan.user.spec, *plan.targets] if plan.user else plan.targets
        self._judges = plan.judge.members if plan.judge else []
        self.judges = judges
        if plan.judge and not judges:
            self.judges = JudgeQueue(self._judges, plan.verdicts, plan.criteria, context)
        stored = folder.settings
        billed = prices(stored, context, *plan.targets, *self._speakers, *self._judges)
        judging = self.judges.models if self.judges else []
        self._settings = plan.settings.updated(
            RunSettings(study=plan.study.name, prices=billed)
        ).updated(model_settings(stored, plan.targets, plan.user, plan.judge, judging))
        if plan.user:
            self._settings = self._settings.updated(change_of_user(folder.store, plan.user.spec))
        if folder.store:
            self._claim(folder.store)
        keys = self._unstored = plan.dialogues()
        self.scope = Scope({key.id for key in keys}, plan.verdicts or None, plan.self_bleu)
        self._pending = pending_work(plan, keys, folder.store, self.judges)
        for line in announcement(plan, self._settings, folder.path, len(keys), self._pending):
            context.progress.notice(line)
        self._has_work = bool(self._pending) or plan.open_ended
        if self._has_work:
            warn_of_shutdowns(self._speakers + self._judges, context.progress)

    def _claim(self, store: Store) -> None:
        plan = self._plan
        items, conditions = plan.items.values(), plan.conditions.values()
        require_same_run(store, self._settings, items, conditions, plan.study.words)
        if self.judges:
            self.judges.claim(self._folder, store)

    def workload(self) -> Workload:
        plan, store, dialogues = self._plan, self._folder.store, []
        for each in self._pending:
            said = store.dialogue(each.id).turns if store and each.spoken != 0 else ()
            calls = self.judges.calls(each.id) if self.judges else []
            part = part_of(plan.items[each.item]) if "fidelity" in plan.verdicts else None
            if each.spoken is None:
                dialogues.append(UnfinishedDialogue(said, calls, part))
            else:
                script = plan.script_of(each.item, each.condition)
                if not each.translates:  # The original opening stands in for the shared one.
                    script = replace(script, written=plan.scripts[each.item].written)
                condition = plan.conditions[each.condition]
                target = plan.target_of(each.condition)
                dialogues.append(UnfinishedDialogue(said, calls, part, script, condition, target))
        return Workload(
            dialogues,
            spent=spend_of(store) if store else [],
            user=plan.user.spec if plan.user else None,
            max_tokens=self._settings.max_tokens,
        )

    async def run(self) -> Store:
        async with self._context.new_pool() as pool:
            return await self.run_with(pool)

    async def run_with(
        self, pool: ModelPool, work: Callable[[Store, ModelPool], Awaitable[None]] | None = None
    ) -> Store:
        """A new run's folder is made only once its models have answered.

        An open-ended plan brings its own `work`.
        """
        plan, context, folder = self._plan, self._context, self._folder
        with ExitStack() as stack:
            words = plan.study.words
            stack.enter_context(explaining_retirement(lambda: folder.store, context.config, words))
            begun = folder.store
            if begun and self._has_work:  # Or each resume at the cap would pay for its checks.
                RunSettings(prices=self._settings.prices).save(begun)
                stack.enter_context(charging(begun, context))
            await self._open(pool)
            store = folder.create()
            if not begun:
                self._claim(store)
            self._settings.save(store)
            note_endpoints(store, self._speakers + self._judges, context.progress)
            store.plan(plan.items.values(), plan.conditions.values(), self._unstored)
            self._unstored = []  # They take much memory in a large run.
            if self.judges:
                self.judges.register(store)
            if self._has_work:
                stack.enter_context(charging(store, context))
                if self.judges:
                    await self.judges.open(pool)
                await (work or self._work)(store, pool)
        return store

    async def _open(self, pool: ModelPool) -> None:
        """The models that have work to do."""
        plan, needed, checks = self._plan, [], []
        if plan.open_ended or any(each.spoken is not None for each in self._pending):
            needed += self._speakers
            checks += speaker_checks(plan)
        if self._has_work and self.judges:
            needed += self.judges.models
            ids = [each.id for each in self._pending] or None
            first = self._pending[0].item if self._pending else next(iter(plan.items))
            checks += self.judges.checks(plan.items[first], ids)
        await pool.open(*needed, checks=checks)

    async def _work(self, store: Store, pool: ModelPool) -> None:
        plan, context, pending = self._plan, self._context, self._pending
        translations = Translations(store)

        async def one(each: Pending) -> None:
            if each.spoken is not None:
                await self._speak(each, store, pool, translations)
            if self.judges:
                await self.judges.judge(store, each.id)
            if plan.self_bleu is not None:
                plan.self_bleu.measure(store, each.id)
            if plan.on_end:
                plan.on_end(store, each.id)

        task = f"{plan.study.words.dialogue.capitalize()}s"
        steps = sum(each.unspoken + each.verdicts for each in pending)
        context.progress.begin(f"{task} and verdicts" if self.judges else task, steps)
        usual = usual_concurrency(self._speakers + self._judges, plan.batch) * pool.workers
        await work_through(pending, one, pool.width(len(pending), context.concurrency or usual))

    async def _speak(
        self, pending: Pending, store: Store, pool: ModelPool, translations: Translations
    ) -> None:
        from simulator.dialogue.graph import Scene, converse  # LangGraph is slow to import.

        plan, settings, progress = self._plan, self._settings, self._context.progress
        stored, condition = store.dialogue(pending.id), plan.conditions[pending.condition]
        if stored.turns and not pending.spoken:
            store.restart(pending.id)
            stored = store.dialogue(pending.id)
        seed, unspoken = settings.seed or 0, pending.unspoken

        target = plan.target_of(pending.condition)

        def on_turn() -> None:
            nonlocal unspoken
            unspoken -= 1
            progress.advance()

        scene = Scene(
            stored=stored,
            script=plan.script_of(pending.item, pending.condition),
            speaker=pool[plan.user.spec] if plan.user else None,
            condition=condition,
            prefix=partial(plan.arms[condition.prefix].prefix, pending.item, seed=seed),
            target=pool[target],
            seed=seed,
            max_tokens=settings.max_tokens,
            temperature=settings.temperature,
            store=store,
            on_turn=on_turn,
            translations=translations,
            toolbox=Toolbox.of(target),
        )
        await converse(scene)
        progress.advance(unspoken)
