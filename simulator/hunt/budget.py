"""A hard cap on a job's calls."""

from collections.abc import Callable
from dataclasses import dataclass


class OutOfCalls(Exception):
    pass


@dataclass
class Budget:
    most: int
    spent: int = 0
    kept: int = 0
    """Held back for a later step."""
    on_call: Callable[[int], None] = lambda spent: None

    @property
    def left(self) -> int:
        return self.most - self.kept - self.spent

    def take(self) -> None:
        """Before each call, so that one which fails or is lost in a kill counts too."""
        if self.left <= 0:
            raise OutOfCalls
        self.spent += 1
        self.on_call(self.spent)
