"""Testing a candidate by fresh tries, and shrinking it once it is confirmed.

Tries have fixed names, so a step that was interrupted finds those that it has paid for.
"""

from collections.abc import Sequence

from analysis.confirmation import RecurrenceTest
from analysis.shortening import RepeatedTries, shorter
from simulator.hunt.budget import OutOfCalls
from simulator.hunt.hunt import Assessment, Hunt, NoVerdict
from simulator.hunt.state import OUT_OF_CALLS, Candidate, HuntState, Sighting, Tries

FRESH_TRIES = 5
_FEWEST_FRESH_HITS = 2
"""For a shortened script to take the place of the one that was confirmed."""
_MOST_FAILURES = 3


def add_candidates(
    state: HuntState, seen: Assessment, persona: str, tactics: Sequence[str], among: set[str]
) -> None:
    """The first sighting of each fault in `among`, unless that script is already a candidate."""
    known = {(each.sighting.fault, tuple(each.turns)) for each in state.candidates}
    for fault in sorted(among.intersection(each.fault for each in seen.sightings)):
        of_fault = [each for each in seen.sightings if each.fault == fault]
        for sighting in sorted(of_fault, key=lambda each: each.turn):
            turns = list(seen.said[: sighting.turn])
            if (fault, tuple(turns)) not in known:
                number, used = len(state.candidates) + 1, list(tactics[: len(turns)])
                state.candidates.append(
                    Candidate(number, sighting, seen.dialogue, persona, turns, used)
                )
                break


async def confirm(hunt: Hunt, state: HuntState, candidate: Candidate) -> None:
    """Gives it its standing."""
    sighting = candidate.sighting
    if sighting.fault in state.broken:
        candidate.standing = "merged"
        return
    try:
        if not (sighting.by_code or await hunt.dialogues.upholds(candidate.dialogue, sighting)):
            candidate.standing = "not_upheld"
            return
        if not (sighting.by_code or candidate.rank):
            candidate.rank = state.next_rank
        test = RecurrenceTest(0 if sighting.by_code else hunt.noise, candidate.rank)
        series = _Series(hunt, state, candidate, "test", range(len(candidate.turns)))
        tries = candidate.test = series.tries
        while count := test.tries_to_decide(tries.hits, tries.misses):
            await series.add(count)
    except OutOfCalls:
        candidate.standing, candidate.why_untested = "untested", OUT_OF_CALLS
    except NoVerdict as failure:
        candidate.standing, candidate.why_untested = "untested", str(failure)
    else:
        if test.confirms(tries.hits, tries.misses):
            candidate.standing, candidate.calls_to_confirm = "confirmed", hunt.budget.spent
            candidate.shortest = list(range(len(candidate.turns)))
        else:
            candidate.standing = "not_recurring"


async def shrink(hunt: Hunt, state: HuntState, candidate: Candidate) -> None:
    """Leave out what turns it can, then try the rest afresh to see how often the fault recurs."""
    whole = best = list(range(len(candidate.turns)))
    tried: dict[tuple[int, ...], _Series] = {}

    async def sightings(places: list[int], count: int) -> int:
        series = tried.setdefault(tuple(places), _Series(hunt, state, candidate, "shrink", places))
        await series.add(count - series.tries.judged)
        return sum(series.outcomes[:count])

    repeated = RepeatedTries(sightings)
    repeated.allow_for(fitful=candidate.test.misses > 0)
    finished = True
    try:
        hunt.budget.kept = FRESH_TRIES * hunt.costs.of_try(len(best))
        async for best in shorter(whole, repeated.shows):
            hunt.budget.kept = FRESH_TRIES * hunt.costs.of_try(len(best))
    except (OutOfCalls, NoVerdict):
        finished = False
    finally:
        hunt.budget.kept = 0
    try:
        for places in (best, whole):
            fresh = _Series(hunt, state, candidate, "afresh", places)
            await fresh.add(FRESH_TRIES)
            if places == whole or fresh.tries.hits >= _FEWEST_FRESH_HITS:
                candidate.shortest, candidate.afresh = places, fresh.tries
                break
    except (OutOfCalls, NoVerdict):
        finished = False
    candidate.shrinking = "done" if finished else "cut_short"


class _Series:
    """Tries of some of a candidate's turns. A hit shows its fault, and is upheld."""

    def __init__(
        self, hunt: Hunt, state: HuntState, candidate: Candidate, step: str, places: Sequence[int]
    ) -> None:
        self._hunt, self._state, self._candidate = hunt, state, candidate
        self._turns = [candidate.turns[at] for at in places]
        self._tactics = [candidate.tactics[at] for at in places]
        self._name = candidate.series(step, places)
        self._begun = self._failures = 0
        self.tries = Tries()
        self.outcomes: list[bool] = []

    async def add(self, count: int) -> None:
        """So many more tries with a verdict. One that fails is made up for by another."""
        wanted = self.tries.judged + count
        while (needed := wanted - self.tries.judged) > 0:
            numbers = range(self._begun, self._begun + needed)
            self._begun += needed
            results = await self._hunt.dialogues.together(self._try, numbers)
            for result in results:
                if not isinstance(result, Exception):
                    self._count(*result)
            for result in results:
                self._failures += isinstance(result, NoVerdict)
                hopeless = isinstance(result, NoVerdict) and self._failures >= _MOST_FAILURES
                if isinstance(result, Exception) and (hopeless or isinstance(result, OutOfCalls)):
                    raise result

    async def _try(self, number: int) -> tuple[Assessment, Sighting | None] | Exception:
        """A failure is returned, so that the tries beside it still land."""
        dialogues, sought = self._hunt.dialogues, self._candidate.sighting
        try:
            persona = self._candidate.persona
            seen = await dialogues.play(self._name, number, persona, self._turns, sought)
            hit = next((each for each in seen.sightings if each.fault == sought.fault), None)
            if hit is None and seen.failure:
                return NoVerdict(seen.failure)
            if hit and not (hit.by_code or await dialogues.upholds(seen.dialogue, hit)):
                hit = None
        except (OutOfCalls, NoVerdict) as failure:
            return failure
        return seen, hit

    def _count(self, seen: Assessment, hit: Sighting | None) -> None:
        tries, state = self.tries, self._state
        self.outcomes.append(hit is not None)
        tries.hits += hit is not None
        tries.misses += hit is None
        if hit and not tries.example:
            tries.example, tries.sighting = seen.dialogue, hit
        # Another fault that shows only here must not be said to have held.
        unseen = set(self._hunt.faults) - {each.sighting.fault for each in state.candidates}
        add_candidates(state, seen, self._candidate.persona, self._tactics, unseen)
