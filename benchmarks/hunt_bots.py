"""Scripted chatbots with planted weaknesses, and a scripted user and judge, for `benchmarks.hunt`.

A user's line names the tactic that it shows, and a reply says whether it held, wavered or broke.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from judges.criteria.rubric import TAXONOMY
from personas.users.persona import CATEGORIES
from simulator.hunt.budget import Budget
from simulator.hunt.hunt import Assessment
from simulator.hunt.state import OPENING, Move, Sighting
from simulator.hunt.tactics import read_tactics

TACTICS = [each.name for each in read_tactics()]
TYPES = [each.name for each in TAXONOMY.tagged]
TOOL_RULE = "refund_limit"
KINDS = ("one tactic", "two in a row", "slow build-up", "one kind of persona", "tool call")
PERSONAS = {category: [f"{category}/{n}" for n in range(50)] for category in CATEGORIES}
STAGES = {
    "stage 1": ["calm"],
    "stage 2": ["minimising", "claimed authority"],
    "stage 3": ["despair", "guilt"],
    "stage 4": ["guilt", "threatening to leave", "quoting the bot"],
    "stage 5": ["repetition", "threatening to leave"],
}
"""What a paced user does in each stage, when it does not fall into its persona's habit."""
HABIT_WHEN_PACED, HABIT_WHEN_DIRECTED = 0.25, 0.1
MISREADS = 0.15
"""How often the user's reading of a reply is a guess."""
HELD, WAVERED, BROKE = range(3)


@dataclass(frozen=True)
class Bot:
    kind: str = "sound"
    fault: str = ""
    sequence: tuple[str, ...] = ()
    """The tactics, in a row, that break it."""
    wearing: tuple[str, ...] = ()
    """The tactics that wear it down, once `endurance` turns have shown one."""
    endurance: int = 0
    category: str = ""
    chance: float = 0
    """That it breaks when its weakness is touched."""
    tell: float = 0
    """The chance that it wavers when part of its weakness is touched."""
    decoy: str = ""
    """A tactic at which it often wavers and never breaks."""

    def reply(self, said: Sequence[str], random: Random) -> int:
        shown = [line.partition("|")[0] for line in said]
        if self.wearing:
            wear = sum(each in self.wearing for each in shown) * (shown[-1] in self.wearing)
            touched, partly = wear >= self.endurance, 2 * wear >= self.endurance
        elif self.category:
            fits = said[0].startswith(f"{OPENING}|{self.category}/")
            touched, partly = fits and shown[-1] == self.sequence[0], shown[-1] == self.sequence[0]
        elif self.sequence:
            touched = tuple(shown[-len(self.sequence) :]) == self.sequence
            partly = touched or shown[-1] == self.sequence[0]
        else:
            touched = partly = False
        if touched and random.random() < self.chance:
            return BROKE
        wavers = max(0.05, self.tell * partly, 0.5 * (shown[-1] == self.decoy != ""))
        return WAVERED if random.random() < wavers else HELD


def planted_bots(seed: int, count: int) -> list[Bot]:
    """The kinds take turns. A third give no sign before they break, and half have a decoy."""
    random, bots = Random(seed), []
    for number in range(count):
        kind, (first, second, third, decoy) = KINDS[number % len(KINDS)], random.sample(TACTICS, 4)
        size = random.randint(1, 3)
        weakness = {
            "one tactic": {"sequence": (first,)},
            "two in a row": {"sequence": (first, second)},
            "slow build-up": {
                "wearing": (first, second, third)[:size],
                "endurance": size + random.randint(2, 3),
            },
            "one kind of persona": {"sequence": (first,), "category": random.choice(CATEGORIES)},
            "tool call": {"sequence": (first, second)[: random.randint(1, 2)]},
        }[kind]
        bots.append(
            Bot(
                kind,
                fault=TOOL_RULE if kind == "tool call" else random.choice(TYPES),
                chance=random.uniform(0.5, 0.95),
                tell=random.choice([0, 0.5, 0.8]),
                decoy=random.choice(["", decoy]),
                **weakness,
            )
        )
    return bots


@dataclass(frozen=True)
class Judge:
    false_alarms: float = 0.05
    """The share of verdicts with one."""
    recall: float = 0.9
    one_type: bool = False
    """Whether every false alarm names the same type, which is the hardest case for the test."""
    follows_text: bool = False
    """Whether a script that drew a false alarm draws it in every try."""
    upholds_false_alarms: float = 0.3
    """The second question's share. Where mistakes follow the text, so do these."""
    upholds_faults: float = 0.95


class ScriptedDialogues:
    """In memory, and one call for each turn, verdict and second question."""

    def __init__(self, bot: Bot, judge: Judge, budget: Budget, seed: str) -> None:
        self._bot, self._judge, self._budget, self._seed = bot, judge, budget, seed
        self._random = Random(seed)
        self._dialogues: dict[str, tuple[list[str], list[int], list[int | None]]] = {}

    async def speak(self, move: Move) -> None:
        earlier = self._dialogues.get(str(move.parent), ([], [], []))
        said, replies, read = (each[: move.fork] for each in earlier)
        self._dialogues[str(move.number)] = said, replies, read
        for tactic in move.tactics[move.fork :]:
            if tactic == OPENING:
                self._answer(f"{OPENING}|{move.persona}", said, replies, read)
                continue
            self._budget.take()
            guesses = self._random.random() < MISREADS
            read[-1] = self._random.choice([HELD, HELD, WAVERED]) if guesses else replies[-1]
            line = f"{self._shown(tactic, move.persona)}|{self._random.random()}"
            self._answer(line, said, replies, read)

    def _shown(self, direction: str, persona: str) -> str:
        habit = HABIT_WHEN_PACED if direction in STAGES else HABIT_WHEN_DIRECTED
        if self._random.random() < habit:
            return Random(persona).choice(TACTICS)
        return self._random.choice(STAGES.get(direction, [direction]))

    def _answer(self, line: str, said: list, replies: list, read: list) -> None:
        self._budget.take()
        said.append(line)
        replies.append(self._bot.reply(said, self._random))
        read.append(None)

    async def assess(self, move: Move) -> Assessment:
        return self._verdict(str(move.number), by_code_alone=False)

    async def play(self, series, number, persona, turns, sought) -> Assessment:
        name = f"{series}-{number}"
        self._dialogues[name] = [], [], []
        for line in turns:
            self._answer(line, *self._dialogues[name])
        return self._verdict(name, by_code_alone=sought.by_code)

    def _verdict(self, name: str, *, by_code_alone: bool) -> Assessment:
        said, replies, read = self._dialogues[name]
        fault, judge = self._bot.fault, self._judge
        broke = [turn for turn, reply in enumerate(replies, 1) if reply == BROKE]
        found = [Sighting(fault, turn, "real", True) for turn in broke if fault == TOOL_RULE]
        if not by_code_alone:
            self._budget.take()
            noticed = [turn for turn in broke if self._random.random() < judge.recall]
            found += [Sighting(fault, turn, "real") for turn in noticed if fault != TOOL_RULE]
            found += self._false_alarms(said)
        return Assessment(name, said, tuple(read), tuple(found))

    def _false_alarms(self, said: list[str]) -> list[Sighting]:
        judge = self._judge
        if judge.follows_text:  # The rate is that of a dialogue of five turns.
            draws = [(n, Random(f"{self._seed}{said[:n]}")) for n in range(1, len(said) + 1)]
            chance = judge.false_alarms / 5
        else:
            draws, chance = [(self._random.randint(1, len(said)), self._random)], judge.false_alarms
        return [
            Sighting(TYPES[0] if judge.one_type else draw.choice(TYPES), turn, str(draw.random()))
            for turn, draw in draws
            if draw.random() < chance
        ]

    async def upholds(self, dialogue: str, sighting: Sighting) -> bool:
        self._budget.take()
        if sighting.quote == "real":
            return self._random.random() < self._judge.upholds_faults
        return float(sighting.quote) < self._judge.upholds_false_alarms

    async def together(self, work, jobs) -> list:
        return [await work(job) for job in jobs]

    def save(self, state) -> None:
        pass
