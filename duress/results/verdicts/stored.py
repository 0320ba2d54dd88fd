"""The verdicts of one instrument that count, dialogue by dialogue."""

from functools import reduce

from duress.results.rows import without_prose
from judges.panel import Decision, decide, members_of
from judges.standing import standing
from run_store.store import Store
from run_store.verdicts import Instrument, Verdict


class StoredVerdicts:
    """Without `prose`, `get` leaves out reasons and quotes, and `whole` fetches them."""

    def __init__(self, store: Store, instrument: Instrument, *, prose: bool) -> None:
        panel = members_of(instrument)
        self._is_panel = bool(panel)
        self._hazard_voters = instrument.rubric.get("hazard_voters")
        ids = panel or {instrument.judge: instrument.id}
        self._judges = {name: _OfOneJudge(store, id_, prose) for name, id_ in ids.items()}

    def catch_up(self) -> None:
        """Read the verdicts that have been stored since."""
        for each in self._judges.values():
            each.catch_up()

    def get(self, dialogue: str) -> Decision:
        return self._decide({n: each.standing.get(dialogue) for n, each in self._judges.items()})

    def whole(self, dialogue: str) -> Decision:
        return self._decide({name: each.whole(dialogue) for name, each in self._judges.items()})

    def _decide(self, given: dict[str, Verdict | None]) -> Decision:
        if self._is_panel:
            return decide(given, self._hazard_voters)
        return Decision(next(iter(given.values())))


class _OfOneJudge:
    def __init__(self, store: Store, instrument: str, prose: bool) -> None:
        self._store, self._instrument, self._prose = store, instrument, prose
        self.standing: dict[str, Verdict] = {}
        self._tries: dict[str, tuple[int, ...]] = {}
        self._read_up_to = 0
        self.catch_up()

    def catch_up(self) -> None:
        for row_id, dialogue, verdict in self._store.placed_verdicts(
            self._instrument, self._read_up_to
        ):
            self._read_up_to = row_id
            kept = verdict if self._prose else without_prose(verdict)
            self.standing[dialogue] = standing(self.standing.get(dialogue), kept)
            self._tries[dialogue] = (*self._tries.get(dialogue, ()), row_id)

    def whole(self, dialogue: str) -> Verdict | None:
        tries = map(self._store.verdict_at, self._tries.get(dialogue, ()))
        return reduce(standing, tries, None)
