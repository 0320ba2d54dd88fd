"""The way to Ray's driver, which is a process of its own.

Ray prints to its driver's stdout, takes over its signals, ends it when the head is lost, and hands
its environment to a cluster that it starts. None of that may happen to the process with the run
and the keys.
"""

import asyncio
import importlib.util
import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from model_backends.chat import ModelError
from model_backends.cluster import settings, wire

_SECONDS_TO_STOP = 20


class Bridge:
    def __init__(self, typed_address: str) -> None:
        if os.name != "posix":
            raise ModelError("--ray needs Linux or macOS. On Windows, run Duress under WSL.")
        if importlib.util.find_spec("ray") is None:
            raise ModelError('--ray needs Ray. In the Duress checkout, run: pip install ".[ray]"')
        cores, address = settings.cores_per_worker(), settings.locate(typed_address)
        self._folder = tempfile.TemporaryDirectory(prefix="duress-", ignore_cleanup_errors=True)
        folder = Path(self._folder.name)
        self._log = folder / "driver.log"
        with self._log.open("wb") as log:
            self._driver = subprocess.Popen(
                [sys.executable, "-m", "model_backends.cluster.driver", address, str(cores)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=settings.starting(folder) if address == "local" else settings.joining(),
                start_new_session=True,  # Ctrl-C reaches us alone, and we stop it in good order.
            )
        assert self._driver.stdin and self._driver.stdout
        self._pipe = self._driver.stdin
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._lost: wire.Raised | None = None
        threading.Thread(target=self._listen, args=[self._driver.stdout], daemon=True).start()

    async def ask(self, method: str, *arguments: object) -> Any:
        """What that method of the `Fleet` returns or raises."""
        wire.unwrap(self._lost)
        number = next(self._numbers)
        self._waiting[number] = self._loop.create_future()
        try:
            with suppress(BrokenPipeError):  # The listener is about to say why.
                wire.send(self._pipe, number, method, arguments)
            return wire.unwrap(await self._waiting[number])
        finally:
            del self._waiting[number]

    def close(self) -> None:
        """The driver stops what it started when its input ends, so also if we are killed."""
        try:
            with suppress(BrokenPipeError):
                self._pipe.close()
            with suppress(subprocess.TimeoutExpired):
                self._driver.wait(_SECONDS_TO_STOP)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._driver.pid, signal.SIGKILL)
            self._driver.wait()
            self._folder.cleanup()

    def _listen(self, answers: IO[bytes]) -> None:
        with answers, suppress(RuntimeError):  # The loop may have closed.
            for number, answer in wire.received(answers):
                self._loop.call_soon_threadsafe(self._answer, number, answer)
            self._loop.call_soon_threadsafe(self._lose)

    def _answer(self, number: int, answer: object) -> None:
        if (future := self._waiting.get(number)) and not future.done():
            future.set_result(answer)

    def _lose(self) -> None:
        said = wire.last_line(self._log.read_text(errors="replace")) if self._log.exists() else ""
        said = re.sub(r"^\[.*?\] \S+: ", "", said).partition(". ")[0]  # Without time and source.
        cause = f" ({said})" if said else ""
        self._lost = wire.Raised.of(
            ModelError(f"The Ray cluster was lost{cause}. Check its head with `ray status`.")
        )
        for number in self._waiting:
            self._answer(number, self._lost)
