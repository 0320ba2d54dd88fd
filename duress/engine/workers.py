"""Working on many dialogues or verdicts at once."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from model_backends.chat import ModelError, OverBudget
from model_backends.spec import ModelSpec

T = TypeVar("T")


class RunStopped(ModelError):
    """A model became unusable after work had begun. All that was paid for is stored."""


class Retired(RunStopped):
    """A run's user or judge is no longer served. It goes on only if told to take another."""

    def __init__(
        self, message: str, model: str, successor: str, flags: dict[str, list[str]]
    ) -> None:
        super().__init__(message)
        self.model, self.successor = model, successor
        self.flags = flags
        """Each flag that must name another model, and the models that the run has for it."""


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
    task = loop.create_task(main)
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # An interrupt must stop the spending too.
            thread.submit(loop.close)


def usual_concurrency(specs: Iterable[ModelSpec], in_process: int = 8) -> int:
    """The lowest of the providers' own. `in_process` is the batch of a model in this process."""
    return min(spec.provider.concurrency or in_process for spec in specs)


async def work_through(
    jobs: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int
) -> None:
    queue, capped = iter(jobs), list[OverBudget]()

    async def worker() -> None:
        try:
            for job in queue:
                await work(job)
        except OverBudget as error:  # The other workers' calls are paid for: let them land.
            capped.append(error)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(worker())
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        if isinstance(first, ModelError):
            raise RunStopped(str(first)) from first
        raise first from None
    if capped:
        raise RunStopped(str(capped[0])) from capped[0]
