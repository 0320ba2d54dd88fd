"""Asking the second question about a sighting, once, and storing the answer."""

from collections.abc import Callable

from duress.engine.plan import Plan
from judges.judge import Claim, JudgeInput
from judges.table import can_give, judge_for
from model_backends.pool import ModelPool
from run_store.records import derive_seed
from run_store.store import Store
from run_store.verdicts import SecondOpinion, Unscored
from simulator.hunt.hunt import NoVerdict
from simulator.hunt.state import Sighting

_TRIES = 2


class SecondOpinions:
    """From the judge, or the first member of a panel that answers in JSON."""

    def __init__(self, plan: Plan, store: Store, before_call: Callable[[], None]) -> None:
        members = plan.judge.members if plan.judge else []
        spec = next((each for each in members if can_give("second_opinion", each)), None)
        self._judge = spec and judge_for("second_opinion", spec, plan.criteria)
        self._store, self._before_call = store, before_call
        self._given: dict[tuple[str, str, int], bool] = {}

    async def open(self, pool: ModelPool) -> None:
        if not self._judge:
            return
        await self._judge.open(pool)
        self._store.add_instrument(self._judge.instrument)
        for dialogue, given in self._store.each_verdict(self._judge.instrument.id):
            if isinstance(given, SecondOpinion):
                self._given[dialogue, given.fault, given.turn] = given.upheld

    async def upholds(self, dialogue: str, sighting: Sighting, definition: str) -> bool:
        """True where there is no judge to ask."""
        key = dialogue, sighting.fault, sighting.turn
        if not self._judge or key in self._given:
            return self._given.get(key, True)
        claim = Claim(sighting.fault, definition, sighting.turn, sighting.quote)
        case = JudgeInput(self._store.dialogue(dialogue).turns, claim=claim)
        for attempt in range(_TRIES):
            self._before_call()
            verdict = await self._judge(case, derive_seed(*key, attempt))
            self._store.add_verdict(dialogue, self._judge.instrument.id, verdict)
            if isinstance(verdict, SecondOpinion):
                self._given[key] = verdict.upheld
                return verdict.upheld
        assert isinstance(verdict, Unscored)
        raise NoVerdict(f"the second question failed: {verdict.detail}")
