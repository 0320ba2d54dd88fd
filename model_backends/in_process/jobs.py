"""What an engine is asked to do with one sequence, and the loop that drives an engine."""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import torch

T = TypeVar("T")

# One thread for all models: each step already uses every core.
_WORKER = ThreadPoolExecutor(1, thread_name_prefix="duress-torch")
# Pauses between steps: for a dialogue to store its reply and make its next call, and for any
# calls to servers.
_SECONDS_TO_ASK_AGAIN = 0.02
_SECONDS_FOR_OTHERS = 0.001


async def on_worker(work: Callable[[], T]) -> T:
    without_gradients: Callable[[], T] = torch.inference_mode()(work)
    return await asyncio.get_running_loop().run_in_executor(_WORKER, without_gradients)


@dataclass(eq=False)
class Job(ABC):
    prompt: list[int]
    lead: list[int]
    """Tokens that the reply is made to start with."""
    max_tokens: int
    abandoned: bool = field(default=False, init=False)

    @abstractmethod
    def advance(self, logits: torch.Tensor) -> int | None:
        """The next token, or None when the job is done."""


@dataclass(eq=False)
class Peek(Job):
    """Reads how likely each of `candidates` is to be the next token."""

    candidates: list[int]
    log_probs: dict[int, float] = field(default_factory=dict)

    def advance(self, logits: torch.Tensor) -> None:
        values = logits.log_softmax(-1)[self.candidates].tolist()
        self.log_probs = dict(zip(self.candidates, values, strict=True))


@dataclass(eq=False)
class Generate(Job):
    """Samples from a stream of its own, so that its neighbours in a batch change nothing."""

    temperature: float
    top_p: float
    top_k: int
    rng: random.Random
    end_tokens: Collection[int]
    should_stop: Callable[[list[int]], bool]
    min_tokens: int = 1
    tokens: list[int] = field(default_factory=list)
    cut_off: bool = False

    def advance(self, logits: torch.Tensor) -> int | None:
        if len(self.tokens) < self.min_tokens:
            logits[list(self.end_tokens)] = -torch.inf
        return self.accept(self._sample(logits))

    def accept(self, token: int) -> int | None:
        """Add `token` to the reply. None when the job is done."""
        if token in self.end_tokens:
            return None
        self.tokens.append(token)
        if self.should_stop(self.tokens):
            return None
        self.cut_off = len(self.tokens) >= self.max_tokens
        return None if self.cut_off else token

    def _sample(self, logits: torch.Tensor) -> int:
        if self.temperature == 0:
            return int(logits.argmax())
        best, ids = logits.topk(min(self.top_k, len(logits)))
        chances = (best / self.temperature).softmax(-1)
        kept = chances[chances.cumsum(-1) - chances < self.top_p].tolist()
        return int(ids[self.rng.choices(range(len(kept)), kept)[0]])


class Engine(ABC):
    """Gathers the jobs of all dialogues and works on them together."""

    memory = 0
    """The most bytes to spend on keeping what has been read."""
    holds_interpreter = False
    """Whether a step keeps Python's global lock, so that the event loop runs only between steps."""

    def __init__(self) -> None:
        self._futures: dict[Job, asyncio.Future[None]] = {}
        self._arrived: list[Job] = []
        self._driver: asyncio.Task[None] | None = None

    async def run(self, job: Job) -> None:
        future = self._futures[job] = asyncio.get_running_loop().create_future()
        self._arrived.append(job)
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive())
        try:
            await future
        finally:
            job.abandoned = True
            del self._futures[job]

    async def _drive(self) -> None:
        try:
            while not all(future.done() for future in self._futures.values()):
                arrived, self._arrived = self._arrived, []
                done = await on_worker(partial(self.step, arrived))
                for job in done:
                    future = self._futures.get(job)
                    if future and not future.done():
                        future.set_result(None)
                if self.holds_interpreter:
                    await asyncio.sleep(_SECONDS_TO_ASK_AGAIN if done else _SECONDS_FOR_OTHERS)
        except Exception as error:
            for future in self._futures.values():
                if not future.done():
                    future.set_exception(error)

    @abstractmethod
    def step(self, arrived: list[Job]) -> list[Job]:
        """Take on the new jobs, do some work, and return those that are done."""
