"""A Python function as the chatbot."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from pydantic import BaseModel

from model_backends.bots.bot import Bot
from model_backends.bots.functions import arguments, explain
from model_backends.bots.replies import Said, calls_despite_failure, read_json
from model_backends.bots.sessions import Sessions
from model_backends.bots.signals import BotError, NoReply
from model_backends.bots.template import offered
from model_backends.chat import CallFailed, Reply, Request
from model_backends.keys import Secrets
from model_backends.limits.throttle import Throttle
from model_backends.spec import ModelSpec

_USUAL_KEYS = ("content", "text", "reply")


class PythonBot(Bot):
    def __init__(self, spec: ModelSpec, throttle: Throttle) -> None:
        super().__init__(spec, throttle, Secrets.of_environment())
        assert spec.function is not None
        self._function = spec.function
        self._by_position, self._by_name = arguments(spec.function)
        self._sessions = Sessions(spec.session or "session", bot_issues=bool(spec.session))

    async def close(self) -> None:
        """Whatever the function holds is its owner's."""

    async def _try(self, request: Request) -> Reply:
        given = offered(request, self._spec.takes, self._spec.send_tool_calls)
        given["session"] = self._sessions.id_for(request.session)
        call = partial(
            self._function,
            *(given[name] for name in self._by_position),
            **{name: given[name] for name in self._by_name},
        )
        try:
            said = call() if inspect.iscoroutinefunction(self._function) else await _in_thread(call)
            if inspect.isawaitable(said):
                said = await said
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            raise CallFailed("failed", f"{self.name} raised {explain(error)}.") from None
        if isinstance(said, BaseModel):  # Such as a message of OpenAI's package or LangChain.
            said = said.model_dump()
        read = None
        try:
            read = self._read(said)
            return self._accept(read, request, {})
        except BotError as error:
            problem = f"returned an error ({error.body})"
        except NoReply as error:
            problem = str(error)
        spec = self._spec
        self._keep_calls(read or calls_despite_failure(said, spec.reply, spec.tool_calls), request)
        raise CallFailed("failed", f"{self.name} {self._secrets.out_of_error(problem)}.")

    def _read(self, said: object) -> Said:
        if isinstance(said, str):
            return Said(said)
        path = self._spec.reply
        if not path:
            if not isinstance(said, dict):
                raise NoReply(f"returned {type(said).__name__}, not a string or a dict")
            path = next((key for key in _USUAL_KEYS if key in said), _USUAL_KEYS[0])
        return read_json(said, path, self._spec.tool_calls, self._spec.finish_reasons)


async def _in_thread(call: Callable[[], object]) -> object:
    """Not an executor's: those are few, and one that hangs would keep the process from ending."""
    outcome: Future[object] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(call())
        except StopIteration:  # No asyncio future can hold it.
            outcome.set_exception(RuntimeError("StopIteration"))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(outcome)
