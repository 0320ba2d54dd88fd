"""The one runner: many dialogues at once, each judged as soon as it ends."""

import asyncio
import contextvars
import re
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from duress.studies.watching import WATCHER
from judges.judge import Judge, instrument
from model_backends.chat import ModelError
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.records import Kind, Unscored, derive_seed
from run_store.store import Store, standing

T = TypeVar("T")
MOST_CONCURRENCY = 1000


class RunStopped(ModelError):
    """A model became unusable after work had begun. All that was paid for is stored."""


def run_async(main: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside(main)
    return asyncio.run(main)


def _run_beside(main: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(main, context=contextvars.copy_context())
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # An interrupt must stop the spending too.
            thread.submit(loop.close)


def default_folder(*names: str, under: str = "") -> Path:
    """The same command gives the same folder, and so resumes."""
    short = (re.sub(r"[^\w.-]+", "-", name.partition("@")[0].split("/")[-1]) for name in names)
    folder = Path("runs", under) / ("+".join(short).strip(".")[:120] or "run")
    if not Store.exists(folder):
        for other in sorted(folder.parent.glob("*")):
            theirs, ours = set(other.name.split("+")), set(folder.name.split("+"))
            if (theirs < ours or ours < theirs) and Store.exists(other):
                raise InputError(
                    f"{other} already holds some of these models' dialogues. Add --out {other} "
                    f"to use it, or --out {folder} to pay for them afresh."
                )
    return folder


def within(name: str, value: int | None, low: int, high: int) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"--{name} is {value}. Give a number from {low:,} to {high:,}.")


def usual_concurrency(asked: int | None, specs: Iterable[ModelSpec], in_process: int = 8) -> int:
    """Ollama queues calls, and a model in this process keeps each dialogue's past in memory."""
    within("concurrency", asked, 1, MOST_CONCURRENCY)
    return asked or min({"ollama": 4, "transformers": in_process}.get(s.backend, 16) for s in specs)


async def work_through(
    jobs: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int
) -> None:
    queue = iter(jobs)

    async def worker() -> None:
        for job in queue:
            await work(job)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(worker())
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        if isinstance(first, ModelError):
            raise RunStopped(str(first)) from first
        raise first from None


def hold_judge(held: ExitStack, store: Store, spec: ModelSpec, kinds: Sequence[Kind]) -> None:
    """Take before looking at what is owed, or two processes would both pay for it."""
    for kind in kinds:
        held.enter_context(store.exclusive(instrument(kind, spec).id))


class Judging:
    """What one judge still owes a run. A verdict that stands is never asked for again."""

    def __init__(self, store: Store | None, spec: ModelSpec, kinds: Sequence[Kind]) -> None:
        self.instruments = {kind: instrument(kind, spec) for kind in kinds}
        self._tries: dict[tuple[Kind, str], int] = {}
        self._settled: set[tuple[Kind, str]] = set()
        for kind, used in self.instruments.items():
            for id_, tries in store.verdicts(used.id).items() if store else ():
                self._tries[kind, id_] = len(tries)
                verdict = standing(tries)
                if not isinstance(verdict, Unscored) or verdict.final:
                    self._settled.add((kind, id_))

        earlier = [i for i in store.instruments() if i.judge == spec.name] if store else []
        if any(i.kind in kinds and i not in self.instruments.values() for i in earlier):
            WATCHER.get().notice(
                f"{spec.name} has judged this run with other settings or another rubric. "
                "Those verdicts stay stored, but do not count towards these."
            )

    def owed(self, dialogue: str) -> list[Kind]:
        return [kind for kind in self.instruments if (kind, dialogue) not in self._settled]

    def register(self, store: Store) -> None:
        for used in self.instruments.values():
            store.add_instrument(used)

    async def judge(self, store: Store, judge: Judge, id_: str) -> None:
        dialogue, watcher = store.dialogue(id_), WATCHER.get()
        for kind in self.owed(id_):
            if dialogue.status == "complete":
                seed = derive_seed(id_, kind, self._tries.get((kind, id_), 0))
                verdict = await judge.verdict(kind, dialogue.turns, seed)
                store.add_verdict(id_, self.instruments[kind].id, verdict)
            watcher.advance()
