"""Counting tokens and money as calls are made, and keeping under a cap."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from model_backends.chat import (
    CallFailed,
    InProcessModel,
    Message,
    Model,
    ModelError,
    OverBudget,
    Reply,
    Request,
)
from model_backends.limits.prices import Rates, dollars, rates_for
from model_backends.limits.shared_cap import SharedCap
from model_backends.limits.token_estimates import most_tokens, with_estimated_usage
from model_backends.spec import ModelSpec

OVERHEAD = "overhead"
"""In place of a role, for the opening checks and the failed tries of paid models."""
_LOOK_EVERY = 0.02


@dataclass(slots=True)
class Tally:
    """One role's calls since the command began."""

    calls: int = 0
    tokens: int = 0
    cost: float | None = 0
    """None once a model of unknown price has played the role."""


@dataclass(frozen=True)
class _Run:
    """The run that calls are being made for."""

    folder: Path
    cap: SharedCap
    record: Callable[[str, Reply], None]


class Meter:
    def __init__(
        self,
        most: float | None = None,
        on_call: Callable[["Meter"], None] = lambda meter: None,
        warn: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.most = most
        self.tallies: dict[str, Tally] = {}
        self._on_call, self._warn = on_call, warn
        self._rates: dict[str, Rates | None] = {}
        self._costs: dict[Hashable, float] = {None: 0}
        """Of each run or file that this job adds to. Under None, of calls outside any run."""
        self._run: _Run | None = None
        self._unrecorded: list[tuple[str, Reply, float]] = []
        self._uncounted: set[str] = set()
        self._reserved, self._in_flight = 0.0, 0
        self._waiting: deque[tuple[float, asyncio.Future[bool]]] = deque()
        self._next_look: asyncio.TimerHandle | None = None
        self._refused: float | None = None

    @property
    def spent(self) -> float:
        """What counts towards the cap: earlier commands and other processes too."""
        return sum(self._costs.copy().values())

    def around(self, model: Model, spec: ModelSpec) -> Model:
        """`model` with its calls counted. An `InProcessModel` stays one."""
        if spec.name not in self._rates:
            self.price(spec, rates_for(spec))
        account = Account(self, spec.name, self._rates[spec.name])
        if isinstance(model, PaysEachTry):
            model.account = account
            return model
        kind = _MeteredInProcess if isinstance(model, InProcessModel) else _Metered
        return kind(model, spec, account)

    def price(self, spec: ModelSpec, rates: Rates | None) -> None:
        """Bill that model at `rates`. Under a cap they must be known."""
        if rates is None and self.most is not None:
            raise ModelError(
                f"--max-cost needs the price of {spec.name}, which is not known. Give it a "
                "`price = { input = X, output = Y }` in duress.toml, in US dollars for a million "
                "tokens; 0 if it is free."
            )
        self._rates[spec.name] = rates

    def carry(self, file: Hashable, earlier: Callable[[], float]) -> None:
        """Count what a file cost before. Only once: from then on its calls are counted here."""
        if self.most is not None and file not in self._costs:
            self._costs[file] = earlier()

    @contextmanager
    def charging(
        self, folder: Path, earlier: Callable[[], float], record: Callable[[str, Reply], None]
    ) -> Iterator[None]:
        """Charge calls to the run in `folder`, under one cap with other processes at work on it.

        `earlier` adds up what the run has stored. `record` stores the usage of a model's call
        that left nothing else to store, such as a check made before the run existed.
        """
        outer = self._run
        all_free = not any(rates and not rates.free for rates in self._rates.values())
        if (outer and outer.folder == folder) or (all_free and self.most is None):
            yield
            return
        cap = SharedCap(folder, None if self.most is None else earlier)
        self._run = _Run(folder, cap, record)
        try:
            self._add_cost(0)
            while self._unrecorded:
                name, reply, cost = self._unrecorded.pop(0)
                record(name, reply)
                self._costs[None] -= cost
                self._add_cost(cost)
            yield
        finally:
            self._run = outer
            cap.leave()

    async def reserve(self, worst: float) -> None:
        """Wait for room, first come first served.

        A call is refused only once none is in flight, and none starts after it. So a caller that
        cancels its other calls on `OverBudget` loses no paid reply.
        """
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append((worst, turn))
        self._admit()
        try:
            if await turn:
                return
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.result():
                self.release(worst)
            raise
        raise OverBudget(
            f"{dollars(self.spent)} is spent, and the next call could cost "
            f"{dollars(self._refused or worst)}, which would pass the cap of "
            f"{dollars(self.most or 0)}. Raise --max-cost to go on."
        )

    def release(self, worst: float) -> None:
        self._in_flight -= 1
        self._reserved = self._reserved - worst if self._in_flight else 0
        self._admit()

    def _admit(self) -> None:
        if not self._run:
            self._admit_beside(0)
            return
        cap = self._run.cap
        with cap.locked() as spending:
            self._costs[self._run.folder] = spending.spent or 0
            if self._waiting and not self._in_flight:
                cap.forget_the_killed(spending)
            spending.reserved[cap.process] = 0
            self._admit_beside(sum(spending.reserved.values()))
            spending.reserved[cap.process] = self._reserved
        if self._waiting and not self._in_flight:  # It waits for another process's calls to land.
            if self._next_look:
                self._next_look.cancel()
            self._next_look = asyncio.get_running_loop().call_later(_LOOK_EVERY, self._admit)

    def _admit_beside(self, reserved_by_others: float) -> None:
        while self._waiting:
            worst, turn = self._waiting[0]
            if not turn.cancelled():
                room = (self.most or 0) - self.spent
                if self._refused is None and reserved_by_others + self._reserved + worst <= room:
                    self._reserved += worst
                    self._in_flight += 1
                elif self._in_flight or (self._refused is None and worst <= room):
                    return
                elif self._refused is None:
                    self._refused = worst
                turn.set_result(self._refused is None)
            self._waiting.popleft()

    def count(self, name: str, request: Request, reply: Reply, *, kept: bool = True) -> Reply:
        """Gives the reply, with an estimate in place of any count that a paid one lacks.

        A reply that is not `kept` is a check or a failed try, which no caller will store.
        """
        rates = self._rates[name]
        paid = rates is not None and not rates.free
        if not (kept or paid):
            return reply
        if paid and not (reply.prompt_tokens and reply.completion_tokens):
            reply = self._estimated(name, request, reply)
        role = request.role if kept else OVERHEAD
        tally = self.tallies.get(role) or self.tallies.setdefault(role, Tally())
        tally.calls += 1
        tally.tokens += reply.prompt_tokens + reply.completion_tokens
        cost = cost_of(reply, rates) if rates else 0
        tally.cost = None if tally.cost is None or rates is None else tally.cost + cost
        if not kept and self._run:
            self._run.record(name, reply)
        elif not kept:
            self._unrecorded.append((name, reply, cost))
        if cost:
            self._add_cost(cost)
        self._on_call(self)
        return reply

    def _add_cost(self, cost: float) -> None:
        if not self._run:
            self._costs[None] += cost
            return
        folder = self._run.folder
        self._costs[folder] = self._costs.get(folder, 0) + cost
        if self._run.cap.is_counted():
            with self._run.cap.locked() as spending:
                self._costs[folder] = spending.spent = (spending.spent or 0) + cost

    def _estimated(self, name: str, request: Request, reply: Reply) -> Reply:
        estimate = with_estimated_usage(request, reply)
        if estimate is reply:
            return reply
        if name not in self._uncounted:
            self._uncounted.add(name)
            self._warn(
                f"{name} reports no token counts, so its tokens and cost are estimated from the "
                "length of the text."
            )
        return estimate


def cost_of(reply: Reply, rates: Rates) -> float:
    cache = reply.cached_tokens, reply.cache_write_tokens
    return rates.cost(reply.prompt_tokens, reply.completion_tokens, *cache)


class Account:
    """One model's calls, as the meter sees them."""

    def __init__(self, meter: Meter, name: str, rates: Rates | None) -> None:
        self._meter, self._name = meter, name
        self._capped = rates if rates and not rates.free and meter.most is not None else None

    async def reserve(self, request: Request) -> float | None:
        """Wait for room under the cap. Pass what this gives to `release` when the call is over."""
        if not self._capped:
            return None
        worst = self._capped.worst(most_tokens(request), request.max_tokens)
        await self._meter.reserve(worst)
        return worst

    def release(self, reserved: float | None) -> None:
        if reserved is not None:
            self._meter.release(reserved)

    def count(self, request: Request, reply: Reply, *, kept: bool = True) -> Reply:
        return self._meter.count(self._name, request, reply, kept=kept)


class PaysEachTry(Model):
    """A model that may try a call several times, and so settles each try itself."""

    account: Account | None = None


class _Metered(Model):
    def __init__(self, model: Model, spec: ModelSpec, account: Account) -> None:
        self.name = model.name
        self._model, self._spec, self._account = model, spec, account

    async def chat(self, request: Request) -> Reply:
        reserved = await self._account.reserve(self._spec.apply(request))
        try:
            return self._account.count(request, await self._model.chat(request))
        except CallFailed as failure:
            if failure.partial:
                failure.partial = self._account.count(request, failure.partial)
            raise
        finally:
            self._account.release(reserved)

    async def check(self, *requests: Request) -> None:
        await self._model.check(*requests)

    async def close(self) -> None:
        await self._model.close()


class _MeteredInProcess(_Metered, InProcessModel):
    _model: InProcessModel

    async def choose(
        self, messages: Sequence[Message], lead: str, options: Sequence[str]
    ) -> list[float]:
        return await self._model.choose(messages, lead, options)
