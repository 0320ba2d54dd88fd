"""A sequential test of whether a fault recurs more often than a judge's false alarms explain.

The evidence is a likelihood ratio, averaged over three rates of recurrence. If each try is a false
alarm with a chance of at most `noise`, Ville's inequality bounds the chance that the ratio ever
reaches 1/alpha by alpha, wherever the tries stop. The k-th candidate is tested at
alpha = 0.05 / (k(k+1)), and those sum to 0.05 however many candidates follow.
"""

from dataclasses import dataclass
from statistics import fmean

FAMILY_ERROR = 0.05
"""The chance of confirming anything at all in a sound chatbot."""
MOST_TRIES = 20
_RECURRENCE = (0.25, 0.55, 0.9)
"""How often a real fault may show, in the tries that are not false alarms."""
_HOPELESS = 0.2
"""The evidence at which a candidate is given up: three misses and no hit."""
_MISSES_WITHOUT_NOISE = 10


@dataclass(frozen=True)
class RecurrenceTest:
    noise: float
    """The chance of a false alarm in one try. 0 where code gives the verdict."""
    rank: int = 1
    """This candidate's place among those tested, from 1."""

    @property
    def alpha(self) -> float:
        return FAMILY_ERROR / (self.rank * (self.rank + 1))

    def evidence(self, hits: int, misses: int) -> float:
        rates = (self.noise + (1 - self.noise) * share for share in _RECURRENCE)
        return fmean(
            (rate / self.noise) ** hits * ((1 - rate) / (1 - self.noise)) ** misses
            for rate in rates
        )

    def confirms(self, hits: int, misses: int) -> bool:
        if not self.noise:
            return hits > 0
        return self.evidence(hits, misses) >= 1 / self.alpha

    def gives_up(self, hits: int, misses: int) -> bool:
        if not self.noise:
            return misses >= _MISSES_WITHOUT_NOISE
        return hits + misses >= MOST_TRIES or self.evidence(hits, misses) <= _HOPELESS

    def hits_needed(self, hits: int = 0, misses: int = 0) -> int:
        """How many more hits in a row would confirm it."""
        more = 0
        while not self.confirms(hits + more, misses):
            more += 1
        return more

    def tries_to_decide(self, hits: int, misses: int) -> int:
        """The fewest tries that could end the test, so that making them at once wastes none.

        0 once it has ended.
        """
        more = 0
        while not (self.confirms(hits + more, misses) or self.gives_up(hits, misses + more)):
            more += 1
        return more
