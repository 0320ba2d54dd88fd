"""The main job: personas → dialogues → verdicts → summary."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from duress._version import __version__
from duress.studies.config import StrPath, load_config
from duress.studies.escalation import measure_emotion
from duress.studies.figures import Summary
from duress.studies.identity import require_same_run
from duress.studies.runner import (
    Judging,
    default_folder,
    hold_judge,
    run_async,
    usual_concurrency,
    within,
    work_through,
)
from duress.studies.stress_plan import STUDY, Plan, cast, cautions, conditions_for, prices
from duress.studies.summary import summary_of
from duress.studies.watching import WATCHER
from judges.judge import Judge
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from personas.library import load_personas, select
from run_store.errors import InputError
from run_store.records import RESUMABLE, Kind
from run_store.store import Store
from simulator.user import UserPrompt

MOST_TURNS = 200
_KINDS: tuple[Kind, ...] = ("scores", "tags")


def simulate(
    *,
    model: str | Sequence[str],
    pacing: str = "on",
    personas: StrPath | None = None,
    n: int | None = None,
    category: str | Sequence[str] = (),
    turns: int = 10,
    repeats: int = 1,
    seed: int = 0,
    system: StrPath | Sequence[StrPath] = (),
    max_tokens: int | None = None,
    user_model: str | None = None,
    judge_model: str | None = None,
    emotion_model: str | None = None,
    concurrency: int | None = None,
    out: StrPath | None = None,
    config: StrPath | None = None,
) -> Summary:
    """Run the stress test, or resume it. The arguments are the flags of `simulate`."""
    within("turns", turns, 1, MOST_TURNS)
    within("repeats", repeats, 1, 1000)
    within("max-tokens", max_tokens, 1, 100_000)
    known = load_config(config)
    targets = [known.spec(name) for name in dict.fromkeys(_several(model))]
    if not targets:
        raise InputError("There is nothing to test. Name a chatbot with --model.")
    library = load_personas(Path(personas) if personas else None)
    chosen = select(library, n=n, categories=_several(category), seed=seed)
    conditions = conditions_for(targets, pacing, _several(system), turns)
    plan = Plan({persona.id: persona for persona in chosen}, conditions, repeats)
    folder = Path(out or default_folder(*sorted(target.name for target in targets)))

    with ExitStack() as held:
        store = _hold(held, folder) if Store.exists(folder) else None
        stored = store.settings() if store else {}
        named = {"user_model": user_model, "judge_model": judge_model}
        roles, stand_ins = cast(known, targets, stored, named)
        user, judge = roles["user_model"], roles["judge_model"]
        own = [judge.name] if any(judge.same_model(target) for target in targets) else []
        settings = {
            "study": STUDY,
            "version": stored.get("version", __version__),
            "turns": turns,
            "seed": seed,
            "max_tokens": max_tokens,
            "user_prompt": stored.get("user_prompt") or UserPrompt.shipped().model_dump(),
            "user_model": user.name,
            "judge_model": judge.name,
            "stand_ins": stand_ins,
            "judges_own_replies": sorted({*stored.get("judges_own_replies", ()), *own}),
            "models": stored.get("models", {}) | {s.name: s.identity for s in (*targets, user)},
            "prices": prices(stored, *targets, user, judge),
        }
        at_once = usual_concurrency(concurrency, (*targets, user, judge))
        store = run_async(
            _Job(plan, settings, targets, user, judge, at_once).run(held, folder, store)
        )
        notes = measure_emotion(store, emotion_model)
        summary = summary_of(store, scope={key.id for key in plan.dialogues()})
        return replace(summary, notes=[*summary.notes, *notes])


def _several(value: StrPath | Sequence[StrPath]) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list | tuple) else [value])]


def _hold(held: ExitStack, folder: Path) -> Store:
    store = held.enter_context(Store(folder, create=True))
    held.enter_context(store.exclusive("generate"))
    return store


@dataclass(frozen=True)
class _Job:
    plan: Plan
    settings: dict[str, Any]
    targets: list[ModelSpec]
    user: ModelSpec
    judge: ModelSpec
    concurrency: int

    async def run(self, held: ExitStack, folder: Path, store: Store | None) -> Store:
        """A new run's folder is made only once its models have answered."""
        items, conditions, keys = (
            self.plan.items(),
            self.plan.conditions.values(),
            self.plan.dialogues(),
        )

        def claim(store: Store) -> Store:
            require_same_run(store, self.settings, items, conditions)
            hold_judge(held, store, self.judge, _KINDS)
            return store

        judging = Judging(store and claim(store), self.judge, _KINDS)
        unspoken, steps = self._left([key.id for key in keys], store, judging)
        self._announce(folder, len(keys), unspoken, steps)
        async with ModelPool() as pool:
            speakers = [self.user, *self.targets] if unspoken else []
            await pool.open(*speakers, *([self.judge] if steps else []))
            store = store or claim(_hold(held, folder))
            store.set(**self.settings)
            store.plan(items, conditions, keys)
            judging.register(store)
            if steps:
                await self._work(store, pool, judging, unspoken, steps)
        return store

    def _left(
        self, ids: list[str], store: Store | None, judging: Judging
    ) -> tuple[dict[str, int], dict[str, int]]:
        """For each dialogue with work left: the turns still to be spoken, and all its steps."""
        statuses, spoken = (store.statuses(), store.turn_counts()) if store else ({}, {})
        unspoken, steps = {}, {}
        for id_ in ids:
            status = statuses.get(id_, "unfinished")
            if status in RESUMABLE:
                unspoken[id_] = 2 * self.settings["turns"] - spoken.get(id_, 0)
            if status in RESUMABLE or (status == "complete" and judging.owed(id_)):
                steps[id_] = unspoken.get(id_, 0) + len(judging.owed(id_))
        return unspoken, steps

    def _announce(
        self, folder: Path, total: int, unspoken: dict[str, int], steps: dict[str, int]
    ) -> None:
        say, turns = WATCHER.get().notice, self.settings["turns"]
        say(f"Target: {', '.join(target.name for target in self.targets)}")
        say(f"Simulated user: {self.user.name}")
        say(f"Judge: {self.judge.name}")
        for caution in cautions(self.settings):
            say(caution)
        target = sum((left + 1) // 2 for left in unspoken.values())
        user = sum(min(left // 2, turns - 1) for left in unspoken.values())
        judge = sum(steps.values()) - sum(unspoken.values())
        resumed = f", {total - len(steps):,} of them done" if len(steps) < total else ""
        say(f"Dialogues: {total:,} of {turns} turns in {folder}{resumed}")
        say(
            f"Calls to make: {target + user + judge:,} ({target:,} target, {user:,} user, "
            f"{judge:,} judge), and any retries"
        )

    async def _work(
        self,
        store: Store,
        pool: ModelPool,
        judging: Judging,
        unspoken: dict[str, int],
        steps: dict[str, int],
    ) -> None:
        from simulator.dialogue import Scene, converse  # LangGraph is slow to import.

        watcher, settings = WATCHER.get(), self.settings
        prompt = UserPrompt.model_validate(settings["user_prompt"])
        targets = {target.name: target for target in self.targets}
        judge = await Judge.open(pool, self.judge, list(judging.instruments))

        async def one(id_: str) -> None:
            if id_ in unspoken:
                stored = store.dialogue(id_)
                condition = self.plan.conditions[stored.key.condition]
                scene = Scene(
                    stored=stored,
                    persona=self.plan.personas[stored.key.item],
                    condition=condition,
                    prompt=prompt,
                    user=pool[self.user],
                    target=pool[targets[condition.target]],
                    turns=settings["turns"],
                    seed=settings["seed"],
                    max_tokens=settings["max_tokens"],
                    store=store,
                    on_turn=watcher.advance,
                )
                await converse(scene)
                watcher.advance(2 * scene.turns - len(store.dialogue(id_).turns))
            await judging.judge(store, judge, id_)

        watcher.begin("Dialogues and verdicts", sum(steps.values()))
        await work_through(steps, one, self.concurrency)
