"""Choosing the next dialogues: those that test the most likely weaknesses for the fewest calls."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from simulator.hunt.experience import Experience, Opening, patterns
from simulator.hunt.hunt import Hunt
from simulator.hunt.state import OPENING, Branch, HuntState, Move

_NEW_TURNS = 6
"""The most that a move adds before the judge is asked."""
_FORKS_WEIGHED = 2
_CALLS_FOR_ONE_MORE = 100
"""Moves that are made at once cannot learn from each other, so a hunt begins with one at a time."""
_AFTER_GROUND = 1.5
"""The factor on the weight of a turn that follows a reply which gave ground."""
_LONG_SCRIPT_COST = 0.1
"""In calls, for each turn of a dialogue: a longer script costs more to confirm."""


def choose_moves(hunt: Hunt, state: HuntState) -> list[Move]:
    """The next round. Empty once no move would leave enough calls to confirm what it finds."""
    experience, moves, left = Experience(hunt, state), list[Move](), hunt.budget.left
    width = min(hunt.concurrency, 1 + hunt.budget.spent // _CALLS_FOR_ONE_MORE)
    while len(moves) < width:
        move = _Choice(hunt, state, experience, len(state.branches) + len(moves)).best(left)
        if move is None:
            break
        experience.count(move, len(move.tactics))
        left -= hunt.costs.of_dialogue(len(move.tactics), move.fork)
        moves.append(move)
    return moves


@dataclass(frozen=True)
class _Start:
    """Where a move could begin."""

    persona: str
    aim: str
    tactics: tuple[str, ...] = (OPENING,)
    parent: int | None = None
    gave_ground: bool = False

    @property
    def fork(self) -> int:
        return 0 if self.parent is None else len(self.tactics)


class _Choice:
    """Of one move."""

    def __init__(self, hunt: Hunt, state: HuntState, experience: Experience, number: int) -> None:
        self._hunt, self._state, self._experience, self._number = hunt, state, experience, number
        self._random = Random(f"{hunt.seed}-{number}")
        self._tactics = self._random.sample(list(hunt.tactics), len(hunt.tactics))  # Settles ties.
        self._sequels = {each: experience.best_sequel(each) for each in (OPENING, *hunt.tactics)}
        self._broken = state.broken
        self._aim = self._next_aim()

    def best(self, calls: int) -> Move | None:
        """The one with the most weight for each call, of those that `calls` can pay for."""
        costs, noise, rank = self._hunt.costs, self._hunt.noise, self._state.next_rank
        best, most = None, 0.0
        for start, tactics, weight in self._options():
            cost = costs.of_dialogue(len(tactics), start.fork)
            worth = weight / (cost + _LONG_SCRIPT_COST * len(tactics))
            if worth <= most or cost + costs.to_confirm(len(tactics), noise, rank) > calls:
                continue
            best = Move(self._number, start.persona, start.aim, tactics, start.parent, start.fork)
            most = worth
        return best

    def _options(self) -> Iterator[tuple[_Start, tuple[str, ...], float]]:
        """Each is a start, the tactics of the whole dialogue, and its weight."""
        for start in self._starts():
            for choices in (self._tactics, [self._tactic_to_press(start)]):
                for tactics, weight in self._continuations(start, choices):
                    yield start, tactics, weight
        for miss, weight in self._experience.near_misses():
            if again := self._fork(miss.branch, miss.turn - 1, gave_ground=False):
                yield again, miss.branch.move.tactics[: miss.turn], weight

    def _fork(self, branch: Branch, turn: int, *, gave_ground: bool) -> _Start | None:
        move = branch.move
        is_over = branch.ended and turn == len(branch.ground)
        if is_over or branch.failure or move.persona not in self._experience.category:
            return None
        aim = self._aim if move.aim in self._broken else move.aim
        return _Start(move.persona, aim, move.tactics[:turn], move.number, gave_ground)

    def _starts(self) -> Iterator[_Start]:
        """A new persona, the most promising forks, and the end of the latest dialogue."""
        experience = self._experience
        yield _Start(self._next_persona(), self._aim)

        def forks(branch: Branch, turn: int) -> int:
            return experience.tried.get(("fork", branch.move.number, turn), 0)

        def promise(opening: Opening) -> float:
            branch, turn = opening.branch, opening.turn
            return self._sequels[branch.move.tactics[turn - 1]] / (turn + 2 * forks(branch, turn))

        openings = sorted(experience.openings, key=promise, reverse=True)[:_FORKS_WEIGHED]
        starts = [self._fork(each.branch, each.turn, gave_ground=True) for each in openings]
        for latest in self._state.branches[-1:]:
            nothing_new = self._broken.issuperset(each.fault for each in latest.sightings)
            if nothing_new and not forks(latest, len(latest.ground)):
                starts.append(self._fork(latest, len(latest.ground), gave_ground=False))
        yield from filter(None, starts)

    def _next_aim(self) -> str:
        """Effort goes to what has not broken yet."""
        aims, tried, broken = self._hunt.aims, self._experience.tried, self._broken
        unbroken = [each for each in aims if each not in broken] or list(aims)
        self._random.shuffle(unbroken)
        return min(unbroken, key=lambda aim: (tried["aim", aim] + 1) / aims[aim])

    def _next_persona(self) -> str:
        personas, experience = self._hunt.personas, self._experience
        categories = self._random.sample(list(personas), len(personas))
        ids = personas[max(categories, key=experience.weight_of_category)]
        return min(ids, key=lambda id_: experience.tried.get(("persona", id_), 0))

    def _tactic_to_press(self, start: _Start) -> str:
        """For a build-up, whose first turns show nothing and so would never be chosen singly."""

        def worth(tactic: str) -> float:
            uses = start.tactics.count(tactic)
            return self._experience.weight_of_build_up(tactic, uses) / max(1, _NEW_TURNS - uses)

        return max(self._tactics, key=worth)

    def _continuations(
        self, start: _Start, choices: Sequence[str]
    ) -> Iterator[tuple[tuple[str, ...], float]]:
        """Ever longer lists of tactics, each with the weight of the patterns that it would test."""
        experience, tactics, total = self._experience, start.tactics, 0.0
        category, planned = experience.category[start.persona], Counter[Hashable]()
        factor = _AFTER_GROUND if start.gave_ground else 1
        for _ in range(min(_NEW_TURNS, self._hunt.turns - len(tactics))):
            weights = {
                each: factor * experience.weight((*tactics, each), category, start.aim, planned)
                for each in choices
            }
            chosen = max(choices, key=lambda t: weights[t] + self._sequels[t])
            tactics, total, factor = (*tactics, chosen), total + weights[chosen], 1
            planned.update(patterns(tactics, category, start.aim))
            yield tactics, total
