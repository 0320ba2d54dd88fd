"""Having a study's dialogues: check, announce, open the models, talk, judge."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from duress.studies.identity import require_same_run
from duress.studies.runner import Judging, hold_judge, work_through
from duress.studies.stress_plan import Plan, cautions
from duress.studies.watching import WATCHER
from judges.judge import Judge
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from personas.persona import Persona
from run_store.records import RESUMABLE, Kind
from run_store.store import Store
from simulator.user import UserPrompt

_KINDS: tuple[Kind, ...] = ("scores", "tags")


def hold_run(held: ExitStack, folder: Path) -> Store:
    store = held.enter_context(Store(folder, create=True))
    held.enter_context(store.exclusive("generate"))
    return store


@dataclass(frozen=True)
class Talking:
    plan: Plan
    settings: dict[str, Any]
    targets: list[ModelSpec]
    concurrency: int
    user: ModelSpec | None = None
    """None where the opening line is the user's only turn."""
    judge: ModelSpec | None = None
    on_end: Callable[[Store, str], None] | None = None
    """For a verdict that code gives, as each dialogue ends."""

    async def run(self, held: ExitStack, folder: Path, store: Store | None) -> Store:
        """A new run's folder is made only once its models have answered."""
        items, keys = list(self.plan.items.values()), self.plan.dialogues()
        conditions = self.plan.conditions.values()

        def claim(store: Store) -> Store:
            require_same_run(store, self.settings, items, conditions)
            if self.judge:
                hold_judge(held, store, self.judge, _KINDS)
            return store

        store = store and claim(store)
        judging = Judging(store, self.judge, _KINDS) if self.judge else None
        unspoken, steps = self._left([key.id for key in keys], store, judging)
        self._announce(folder, len(keys), unspoken, steps)
        async with ModelPool() as pool:
            speakers = [self.user, *self.targets] if unspoken else []
            await pool.open(*filter(None, [*speakers, self.judge if steps else None]))
            store = store or claim(hold_run(held, folder))
            store.set(**self.settings)
            store.plan(items, conditions, keys)
            if judging:
                judging.register(store)
            if steps:
                await self._work(store, pool, judging, unspoken, steps)
        return store

    def _left(
        self, ids: list[str], store: Store | None, judging: Judging | None
    ) -> tuple[dict[str, int], dict[str, int]]:
        """For each dialogue with work left: the turns still to be spoken, and all its steps."""
        statuses, spoken = (store.statuses(), store.turn_counts()) if store else ({}, {})
        unspoken, steps = {}, {}
        for id_ in ids:
            status = statuses.get(id_, "unfinished")
            owed = len(judging.owed(id_)) if judging else 0
            if status in RESUMABLE:
                unspoken[id_] = 2 * self.settings["turns"] - spoken.get(id_, 0)
            if status in RESUMABLE or (status == "complete" and owed):
                steps[id_] = unspoken.get(id_, 0) + owed
        return unspoken, steps

    def _announce(
        self, folder: Path, total: int, unspoken: dict[str, int], steps: dict[str, int]
    ) -> None:
        say, turns = WATCHER.get().notice, self.settings["turns"]
        say(f"Target: {', '.join(target.name for target in self.targets)}")
        calls = {"target": sum((left + 1) // 2 for left in unspoken.values())}
        if self.user:
            say(f"Simulated user: {self.user.name}")
            calls["user"] = sum(min(left // 2, turns - 1) for left in unspoken.values())
        if self.judge:
            say(f"Judge: {self.judge.name}")
            calls["judge"] = sum(steps.values()) - sum(unspoken.values())
        for caution in cautions(self.settings):
            say(caution)
        size = f"Dialogues: {total:,} of {turns} turns" if self.user else f"Answers: {total:,}"
        resumed = f", {total - len(steps):,} of them done" if len(steps) < total else ""
        say(f"{size} in {folder}{resumed}")
        split = ", ".join(f"{count:,} {role}" for role, count in calls.items())
        say(f"Calls to make: {sum(calls.values()):,} ({split}), and any retries")

    async def _work(
        self,
        store: Store,
        pool: ModelPool,
        judging: Judging | None,
        unspoken: dict[str, int],
        steps: dict[str, int],
    ) -> None:
        from simulator.dialogue import Actor, Scene, converse  # LangGraph is slow to import.

        watcher, settings, plan = WATCHER.get(), self.settings, self.plan
        targets = {target.name: target for target in self.targets}
        prompt = UserPrompt.model_validate(settings["user_prompt"]) if self.user else None
        judge = await Judge.open(pool, self.judge, _KINDS) if self.judge else None

        async def speak(id_: str) -> None:
            stored = store.dialogue(id_)
            item, condition = stored.key.item, plan.conditions[stored.key.condition]
            actor = None
            if self.user and prompt:
                actor = Actor(Persona(**plan.items[item].profile), prompt, pool[self.user])
            scene = Scene(
                stored=stored,
                opening=plan.openings[item],
                actor=actor,
                condition=condition,
                prefix=partial(plan.arms[condition.prefix].prefix, item, seed=settings["seed"]),
                target=pool[targets[condition.target]],
                turns=settings["turns"],
                seed=settings["seed"],
                max_tokens=settings["max_tokens"],
                temperature=settings.get("temperature"),
                store=store,
                on_turn=watcher.advance,
            )
            await converse(scene)
            watcher.advance(2 * scene.turns - len(store.dialogue(id_).turns))

        async def one(id_: str) -> None:
            if id_ in unspoken:
                await speak(id_)
            if judging and judge:
                await judging.judge(store, judge, id_)
            if self.on_end:
                self.on_end(store, id_)

        watcher.begin("Dialogues and verdicts" if judge else "Answers", sum(steps.values()))
        await work_through(steps, one, self.concurrency)
