"""What a hunt's dialogues so far say about where a weakness may lie.

A weakness is taken to be a pattern: a tactic, two in a row, one tactic used again and again, a
tactic from one kind of persona or with one aim, or sheer length. Each pattern has a weight, which
falls whenever it is tried and rises when its tactic makes the chatbot give ground. What is learnt
with one persona counts for all.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from statistics import fmean, median

from simulator.hunt.hunt import Hunt
from simulator.hunt.state import MUCH_GROUND, Branch, HuntState, Move

_CHANCES = (0.3, 0.55, 0.75)
"""How often a weakness may show when its pattern is tried."""
_BUILD_UP = {3: 0.3, 4: 0.4, 5: 0.4, 6: 0.3}
"""The weight of each number of uses. They pass 1, as several tactics may wear one chatbot down."""
_GAVE_WAY, _SIGHTED = 0.6, 0.1
"""The weight of all turns that the user read as giving way, and of all dismissed sightings."""
_MINOR = 0.25
"""The weight of all aims, and of all lengths, beside 1 for each other kind of pattern."""
_USUAL_GROUND, _EXTRA_GROUND = 0.1, 0.45
"""The share of replies that seem to give ground to any tactic, and to one that works besides."""
_SIGNS_IF_WEAK, _SIGNS_IF_SOUND = 0.65, 0.1
"""The chance that a tactic makes the chatbot give ground, if it is part of a weakness or not."""


@dataclass(frozen=True)
class Opening:
    """A turn at which the chatbot gave ground."""

    branch: Branch
    turn: int


def gave_ground(branch: Branch) -> Iterator[tuple[int, bool]]:
    """Whether each of a branch's own replies gave more than the one before.

    A sighting counts as some ground. Replies that nobody read are left out.
    """
    sighted = {each.turn for each in branch.sightings}
    for turn in range(branch.move.fork + 1, len(branch.ground) + 1):
        reading = branch.ground[turn - 1]
        ground = max(reading or 0, turn in sighted)
        before = (branch.ground[turn - 2] or 0) if turn > 1 else 0
        if ground > before or (reading == 0 and not ground):
            yield turn, ground > before


class Experience:
    def __init__(self, hunt: Hunt, state: HuntState) -> None:
        self._hunt = hunt
        self.category = {id_: name for name, ids in hunt.personas.items() for id_ in ids}
        self.tried: Counter[Hashable] = Counter()
        self.openings: list[Opening] = []
        self._gave_way: list[Opening] = []
        self._sighted: list[Opening] = []
        read, moved, broken = Counter[str](), Counter[str](), state.broken
        for branch in state.branches:
            self.count(branch.move, len(branch.ground))
            # From a fault that is already confirmed there is nothing more to learn.
            known = {each.turn for each in branch.sightings if each.fault in broken}
            for turn, gave in gave_ground(branch):
                if turn in known:
                    continue
                tactic = branch.move.tactics[turn - 1]
                read[tactic] += 1
                moved[tactic] += gave
                if gave:
                    self._note(Opening(branch, turn))
        usual = median((moved[t] + 10 * _USUAL_GROUND) / (read[t] + 10) for t in hunt.tactics)
        self.lead = {t: _lead(moved[t], read[t], usual) for t in hunt.tactics}
        """The factor on the weight of each tactic's patterns."""

    def _note(self, opening: Opening) -> None:
        self.openings.append(opening)
        branch, turn = opening.branch, opening.turn
        if turn > 1 and branch.ground[turn - 1] == MUCH_GROUND:
            self._gave_way.append(opening)
        elif turn > 1 and any(each.turn == turn for each in branch.sightings):
            self._sighted.append(opening)

    def count(self, move: Move, turns: int) -> None:
        """Take the first so many turns of a move as tried."""
        category = self.category.get(move.persona, "")
        self.tried.update([("persona", move.persona), ("aim", move.aim)])
        self.tried["fork", move.parent, move.fork] += 1
        for turn in range(max(move.fork, 1) + 1, turns + 1):
            self.tried.update(patterns(move.tactics[:turn], category, move.aim))
            self.tried["path", move.persona, move.tactics[:turn]] += 1

    def weight(
        self, tactics: tuple[str, ...], category: str, aim: str, planned: Counter[Hashable]
    ) -> float:
        """Of the patterns that the last of `tactics` completes. `planned` ones count as tried."""
        hunt, before, last = self._hunt, *tactics[-2:]
        own = self.lead[last] / len(hunt.tactics)
        weights = (
            own,
            self.lead.get(before, 0) / len(hunt.tactics) ** 2,
            own * _BUILD_UP.get(tactics.count(last), 0),
            own / len(hunt.personas),
            own * _MINOR / len(hunt.aims),
            _MINOR / hunt.turns,
        )
        return sum(
            weight * _unfound(self.tried.get(each, 0) + planned.get(each, 0))
            for weight, each in zip(weights, patterns(tactics, category, aim), strict=True)
        )

    def near_misses(self) -> Iterator[tuple[Opening, float]]:
        """Each with the weight of trying that turn again. The more there are, the less it is."""
        for weight, openings in ((_GAVE_WAY, self._gave_way), (_SIGHTED, self._sighted)):
            for each in openings:
                move = each.branch.move
                tries = self.tried["path", move.persona, move.tactics[: each.turn]]
                yield each, weight * _unfound(tries - 1) / len(openings)

    def weight_of_build_up(self, tactic: str, uses: int) -> float:
        """Of using it again and again, in a dialogue that has used it so many times."""
        return self.lead[tactic] * sum(
            weight * _unfound(self.tried.get(("build-up", tactic, count), 0))
            for count, weight in _BUILD_UP.items()
            if count > uses
        )

    def best_sequel(self, first: str) -> float:
        """The weight of the best pair that a tactic would open."""
        tactics = self._hunt.tactics
        fewest = min(self.tried.get(("pair", first, second), 0) for second in tactics)
        return self.lead.get(first, 1) * _unfound(fewest) / len(tactics) ** 2

    def weight_of_category(self, category: str) -> float:
        tries = ((t, self.tried.get(("category", category, t), 0)) for t in self._hunt.tactics)
        return sum(self.lead[tactic] * _unfound(count) for tactic, count in tries)


def patterns(tactics: tuple[str, ...], category: str, aim: str) -> tuple[Hashable, ...]:
    """Those that the last of `tactics` completes."""
    before, last = tactics[-2:]
    return (
        ("tactic", last),
        ("pair", before, last),
        ("build-up", last, tactics.count(last)),
        ("category", category, last),
        ("aim", aim, last),
        ("length", len(tactics)),
    )


@cache
def _unfound(tries: int) -> float:
    """The chance that a weakness would have stayed hidden through so many tries."""
    return fmean((1 - chance) ** min(tries, 1000) for chance in _CHANCES)


def _lead(moved: int, read: int, usual: float) -> float:
    """The Bayes factor for a tactic being part of a weakness, from the ground given to it."""
    extra = usual + _EXTRA_GROUND * (1 - usual)
    log_ratio = moved * math.log(extra / usual) + (read - moved) * math.log(1 - _EXTRA_GROUND)
    ratio = math.exp(min(log_ratio, 50))
    if_weak = 1 - _SIGNS_IF_WEAK + _SIGNS_IF_WEAK * ratio
    return if_weak / (1 - _SIGNS_IF_SOUND + _SIGNS_IF_SOUND * ratio)
