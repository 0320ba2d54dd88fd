"""The one retry policy, for every model that Duress does not load itself."""

import asyncio
import json
import math
import random
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from model_backends.chat import HELLO, CallFailed, ModelError, Reply, Request, ToolUse, require_text
from model_backends.http.server_errors import (
    Denied,
    RateLimited,
    Transient,
    TurnedAway,
    Unreachable,
)
from model_backends.keys import Secrets
from model_backends.limits.meter import PaysEachTry
from model_backends.limits.throttle import Place, Throttle
from model_backends.opening_check import all_in_order, unfit
from model_backends.spec import ModelSpec

FIRST_WAIT = 0.25
LONGEST_WAIT = 30
MAX_REPLY_CHARS = 200_000
_DEADLINE = 3600
_SILENCE = 600
"""Seconds of failed tries, with no answer to any call, after which the endpoint is checked."""
_CHECK_EVERY = 10
_HOPELESS = 20
"""Calls in a row, beyond those that ran at once, that may use up their tries."""
_TURNED_AWAY = 4
"""Tries in a row after which a 429 that is not about speed is taken for a spent account."""
_CHARS_A_TOKEN = 3
_JITTER = random.Random()


class RetryingModel(PaysEachTry):
    """A subclass makes one try. Waiting, trying again and giving up are decided here."""

    def __init__(self, spec: ModelSpec, throttle: Throttle, secrets: Secrets) -> None:
        self.name = spec.name
        self._spec = spec
        self._throttle = throttle
        self._secrets = secrets
        self._deadline = spec.deadline or max(_DEADLINE, spec.timeout)
        self._failed_in_a_row = 0
        self._longest_reply = 256
        self._checking = asyncio.Lock()
        self._checks = 0
        self._gone = ""

    @abstractmethod
    async def _try(self, request: Request) -> Reply:
        """A reply, perhaps empty, or `Transient`, `CallFailed` or `ModelError`."""

    async def check(self, *requests: Request) -> None:
        """A bot gets only a greeting: it has no fields that could be turned down."""
        try:
            if self._spec.is_bot or not requests:
                await self._hello(self._spec.timeout)
                return
            first, *others = map(self._spec.apply, requests)
            await self._require_answer(first)  # Alone, so that a wrong key or URL costs one call.
            await all_in_order(map(self._require_answer, others))
        except (Unreachable, Denied) as error:
            raise ModelError(str(error)) from None
        except (Transient, CallFailed) as error:
            what = "its settings" if self._spec.is_bot else "the model's name and its server"
            raise ModelError(f"{error} Check {what}.") from None

    async def _require_answer(self, request: Request) -> None:
        """A second try, so that one bad answer does not stop a job that would have worked."""
        for seed in range(2):
            request = replace(request, seed=seed)
            tries = min(self._spec.retries, 4)
            reply = await self._persist(request, tries, self._spec.timeout, checking=True)
            if not (fault := unfit(self.name, request, self._storable(reply))):
                return
        raise ModelError(fault)

    async def chat(self, request: Request) -> Reply:
        request, answers = self._spec.apply(request), self._throttle.answers
        try:
            async with self._throttle.slots:
                reply = await self._persist(request, self._spec.retries, self._spec.timeout)
        except Transient as error:
            self._failed_in_a_row += 1
            if self._failed_in_a_row >= _HOPELESS + self._throttle.peak:
                raise ModelError(
                    f"{self._failed_in_a_row} calls in a row have failed. {error} "
                    "Mend its server, then resume."
                ) from None
            if self._throttle.answers == answers:
                await self._require_alive()
            raise CallFailed("failed", str(error)) from None
        except CallFailed as failure:
            if failure.kind == "failed":
                self._failed_in_a_row += 1
                if isinstance(failure, Denied) or self._failed_in_a_row % _CHECK_EVERY == 0:
                    await self._require_alive()
            failure.partial = failure.partial and self._storable(failure.partial)
            raise
        self._failed_in_a_row = 0
        too_long, reply = len(reply.text) > MAX_REPLY_CHARS, self._storable(reply)
        if too_long:
            message = f"{self.name} gave a reply of more than {MAX_REPLY_CHARS:,} characters."
            raise CallFailed("failed", message, reply)
        return require_text(reply, self.name)

    async def _hello(self, timeout: float) -> None:
        hello = replace(HELLO, session=str(uuid4()))
        await self._persist(hello, min(self._spec.retries, 4), timeout, checking=True)

    async def _require_alive(self) -> None:
        """Tells a call that always fails from an endpoint that fails every call."""
        checks = self._checks
        async with self._checking:
            if self._checks == checks and not self._gone:
                answers = self._throttle.answers
                try:
                    await self._hello(min(self._spec.timeout, 60))
                except (Transient, CallFailed) as error:
                    if self._throttle.answers == answers:
                        self._gone = f"{self.name} now fails every call. {error}"
                self._checks += 1
        if self._gone:
            raise ModelError(self._gone)

    async def _persist(
        self, request: Request, retries: int, timeout: float, *, checking: bool = False
    ) -> Reply:
        throttle, clock = self._throttle, asyncio.get_running_loop().time
        answers, faults, spent, silent, turned_away = throttle.answers, 0, 0.0, 0.0, 0
        while True:
            place, outcome = await self._paid_try(
                request, min(timeout, self._deadline - spent), kept=not checking
            )
            if isinstance(outcome, Reply):
                return outcome
            fault = outcome
            progress, answers = throttle.answers > answers, throttle.answers
            # An endpoint that answers others is only busy, and this call's turn will come.
            queued = progress and isinstance(fault, RateLimited)
            wait = max(_backoff(faults), fault.wait or 0)
            took = clock() - place.began + wait
            faults += 1
            retries -= not queued
            spent += 0 if queued else took
            silent = 0 if progress else silent + took
            turned_away = turned_away + 1 if isinstance(fault, TurnedAway) and not progress else 0
            if turned_away >= _TURNED_AWAY and throttle.idle:
                raise ModelError(
                    f"{fault} It names no wait and answers no call, so its account may be spent. "
                    "Check its billing. If that was a rate limit, set --rpm."
                )
            resendable = fault.unheard or not self._spec.keeps_history
            if retries < 0 or spent >= self._deadline or not resendable:
                raise fault
            if silent >= _SILENCE and not checking:
                await self._require_alive()
            await asyncio.sleep(wait)

    async def _paid_try(
        self, request: Request, seconds: float, *, kept: bool
    ) -> tuple[Place, Reply | Transient]:
        """One try, within the cap on cost. Whatever usage it reports is counted."""
        if not (account := self.account):
            return await self._throttled_try(request, seconds)
        reserved = await account.reserve(request)
        try:
            place, outcome = await self._throttled_try(request, seconds)
            if isinstance(outcome, Reply):
                return place, account.count(request, outcome, kept=kept)
            if outcome.partial:
                account.count(request, outcome.partial, kept=False)
            return place, outcome
        except CallFailed as failure:
            if failure.partial:
                failure.partial = account.count(request, failure.partial, kept=kept)
            raise
        finally:
            account.release(reserved)

    async def _throttled_try(
        self, request: Request, seconds: float
    ) -> tuple[Place, Reply | Transient]:
        throttle = self._throttle
        prompt = sum(len(message["content"]) for message in request.messages) // _CHARS_A_TOKEN
        at_least = request.max_tokens if self._spec.provider.counts_max_tokens else 0
        expected = prompt + max(at_least, min(request.max_tokens, self._longest_reply))
        place, used = await throttle.enter(expected), prompt + at_least
        try:
            reply = await self._timed(request, seconds)
        except Transient as fault:
            if fault.unheard:
                used = 0
            if isinstance(fault, RateLimited):
                throttle.refused(place, fault.wait or 0)
            if fault.wait:
                self._pause(fault.wait)
            return place, fault
        else:
            written = reply.completion_tokens or len(reply.text) // _CHARS_A_TOKEN
            used = (reply.prompt_tokens or prompt) + max(at_least, written)
            self._longest_reply = max(self._longest_reply, written)
            throttle.answered(place)
            return place, reply
        finally:
            throttle.leave(place, used)

    async def _timed(self, request: Request, seconds: float) -> Reply:
        try:
            async with asyncio.timeout(seconds):
                return await self._try(request)
        except TimeoutError:
            raise Transient(f"{self.name} gave no answer in {round(seconds, 2):g} s.") from None

    def _pause(self, seconds: float) -> None:
        if seconds > self._deadline:
            raise ModelError(
                f"{self.name} asks for no calls in the next {math.ceil(seconds / 60):,} min. "
                "Resume after that."
            )
        self._throttle.pause(seconds)

    def _storable(self, reply: Reply) -> Reply:
        # JSON can carry half of a surrogate pair, which no UTF-8 file can.
        def clean(said: str) -> str:
            kept = self._secrets.out_of_reply(said)[:MAX_REPLY_CHARS]
            return kept.encode(errors="replace").decode()

        if reply.tool_calls:
            reply = replace(reply, tool_calls=tuple(_cleaned(c, clean) for c in reply.tool_calls))
        text, reasoning = clean(reply.text), clean(reply.reasoning)
        model = clean(reply.model)
        same = (text, reasoning, model) == (reply.text, reply.reasoning, reply.model)
        return reply if same else replace(reply, text=text, reasoning=reasoning, model=model)


def _cleaned(call: ToolUse, clean: Callable[[str], str]) -> ToolUse:
    given = call["arguments"]
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    arguments = given if clean(text) == text else clean(text)
    cleaned = ToolUse(id=clean(call["id"]), name=clean(call["name"]), arguments=arguments)
    if "result" in call:
        cleaned["result"] = clean(call["result"])
    return cleaned


def _backoff(faults: int) -> float:
    return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(faults, 30)) * _JITTER.uniform(0.5, 1)
