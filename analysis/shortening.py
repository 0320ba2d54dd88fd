"""Delta debugging (Zeller and Hildebrandt 2002): cut a sequence while it still shows a fault."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")
_SIGHTINGS = 2
"""A sequence must show the fault twice, or one false alarm would steer the search."""
_MISSES_WHEN_FITFUL = 3
_FIRST_TRIES = 4


class RepeatedTries(Generic[T]):
    """Whether a sequence shows a fault that may not show in every try."""

    def __init__(self, sightings: Callable[[list[T], int], Awaitable[int]]) -> None:
        """`sightings` says how many of a sequence's first so many tries showed the fault."""
        self._sightings = sightings
        self._misses = 1

    async def begin(self, whole: list[T]) -> bool:
        """Whether the whole sequence shows it at all. If not every time, allow more misses."""
        for tries in range(_SIGHTINGS, _FIRST_TRIES + 1):
            if seen := await self._sightings(whole, tries):
                self.allow_for(fitful=seen < tries)
                return True
        return False

    def allow_for(self, *, fitful: bool) -> None:
        self._misses = _MISSES_WHEN_FITFUL if fitful else 1

    async def shows(self, sequence: list[T]) -> bool:
        tries = seen = 0
        while seen < _SIGHTINGS and tries - seen < self._misses:
            tries += 1
            seen = await self._sightings(sequence, tries)
        return seen >= _SIGHTINGS


async def shorter(
    whole: list[T], shows: Callable[[list[T]], Awaitable[bool]]
) -> AsyncIterator[list[T]]:
    """Yield ever shorter subsequences of `whole` for which `shows` is true.

    The last one is minimal: removing any single element of it loses the fault.
    """
    best, size = whole, len(whole) // 2
    while size:
        at, before = 0, len(best)
        while at < len(best):
            candidate = best[:at] + best[at + size :]
            if candidate and await shows(candidate):
                best = candidate
                yield best
            else:
                at += size
        if size > 1:
            size //= 2
        elif len(best) == before:
            return  # A whole pass over single elements removed none.
