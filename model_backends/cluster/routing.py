"""Which worker takes a call: the one that has read its beginning, else the least busy."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

from model_backends.chat import Message

W = TypeVar("W", bound=Hashable)

_BEGINNING = 1000
"""Characters: for a judge, the instruction and the first turns of the transcript."""
_LEEWAY = 2
_REMEMBERED = 10_000


class Router(Generic[W]):
    def __init__(self) -> None:
        self.workers: list[W] = []
        self._busy = Counter[W]()
        self._taken = Counter[W]()
        self._homes = OrderedDict[str | int, W]()

    @contextmanager
    def route(self, session: str, messages: Sequence[Message]) -> Iterator[W]:
        key = session or hash("".join(message["content"] for message in messages)[:_BEGINNING])
        idlest = min(self.workers, key=lambda each: (self._busy[each], self._taken[each]))
        worker = self._homes.pop(key, None)
        # Many prompts may share one long preamble, and must not all queue at one worker.
        if (
            worker is None
            or worker not in self.workers
            or (not session and self._busy[worker] > self._busy[idlest] + _LEEWAY)
        ):
            worker = idlest
            self._taken[worker] += 1
        self._homes[key] = worker
        if len(self._homes) > _REMEMBERED:
            self._homes.popitem(last=False)
        self._busy[worker] += 1
        try:
            yield worker
        finally:
            self._busy[worker] -= 1
