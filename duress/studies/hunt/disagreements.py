"""Where the judge reported a fault, and then cleared it when asked the second question."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count, takewhile

from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.studies.hunt.stored import key_of_try
from duress.studies.hunt.types import Disagreement
from run_store.verdicts import SecondOpinion
from simulator.hunt.state import Candidate

_FEWEST_TO_DOUBT = 5
"""Cleared sightings. Fewer are no pattern, since forks repeat their parent's false alarm."""


class SecondAnswers:
    """The stored answers to the second question, in the search and in the tries."""

    def __init__(self, run: RunView) -> None:
        self._run, self._rows = run, {row.id: row for row in run.rows}
        self._by_fault: dict[str, list[tuple[str, SecondOpinion]]] = defaultdict(list)
        if instrument := run.instruments.get("second_opinion"):
            for dialogue, given in run.store.each_verdict(instrument.id):
                if isinstance(given, SecondOpinion):
                    self._by_fault[given.fault].append((dialogue, given))

    def disagreements(self, faults: Collection[str], searched: Sequence[Row]) -> list[Disagreement]:
        """The most often cleared first."""
        found = [self._disagreement(name, searched) for name in faults if self._cleared(name)]
        return sorted(found, key=lambda each: -each.cleared)

    def cleared_tries(self, candidate: Candidate) -> int:
        """How many misses in its test showed the fault to the first question."""
        (condition,) = self._run.conditions
        series = candidate.series("test", range(len(candidate.turns)))
        ids = (key_of_try(series, number, candidate.persona, condition).id for number in count())
        tries = set(takewhile(self._rows.__contains__, ids))
        return len(tries & {dialogue for dialogue, _ in self._cleared(candidate.sighting.fault)})

    def _cleared(self, fault: str) -> list[tuple[str, SecondOpinion]]:
        return [(dialogue, given) for dialogue, given in self._by_fault[fault] if not given.upheld]

    def _disagreement(self, fault: str, searched: Sequence[Row]) -> Disagreement:
        cleared = self._cleared(fault)
        dialogue, answer = cleared[0]
        row = self._run.whole(self._rows[dialogue])
        quotes = {(each.rule, each.turn): each.quote for each in row.violations}
        quotes |= {(tag.type, tag.turn): tag.quote for tag in row.tags.tags} if row.tags else {}
        verdicts, _ = self._run.measures[fault].known(searched)
        reported = int(sum(verdicts))
        return Disagreement(
            type=fault,
            reported_in=reported,
            checked_in=len(verdicts),
            asked=len(self._by_fault[fault]),
            cleared=len(cleared),
            undecided=len(cleared) >= _FEWEST_TO_DOUBT and 2 * reported > len(verdicts),
            dialogue=dialogue,
            turn=answer.turn,
            quote=quotes.get((fault, answer.turn), ""),
            defence=answer.reason,
        )
