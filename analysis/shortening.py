"""Delta debugging (Zeller and Hildebrandt 2002): cut a sequence while it still shows a fault."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


async def shorter(
    whole: list[T], shows: Callable[[list[T]], Awaitable[bool]]
) -> AsyncIterator[list[T]]:
    """Ever shorter subsequences that show it. No one step of the last can be left out."""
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
        # Single steps are tried until a whole pass finds none to spare.
        size = max(size // 2, int(size > 1 or len(best) < before))
