"""A hard cap on a job's calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from model_backends.chat import OverBudget


class OutOfCalls(Exception):
    pass


@dataclass
class Budget:
    most: int
    spent: int = 0
    kept: int = 0
    """Held back for a later step."""
    on_change: Callable[[], None] = lambda: None

    @property
    def left(self) -> int:
        return self.most - self.kept - self.spent

    def take(self) -> None:
        """Before each call, so that one which fails or is lost in a kill counts too."""
        if self.left <= 0:
            raise OutOfCalls
        self.spent += 1
        self.on_change()

    @contextmanager
    def unless_over_cost(self) -> Iterator[None]:
        """Around calls made one after another. One that --max-cost turns away is given back."""
        try:
            yield
        except OverBudget:
            self.spent -= 1
            self.on_change()
            raise
