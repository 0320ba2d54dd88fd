"""The hunt beside two baselines on bots with planted weaknesses, and its false findings.

    python -m benchmarks.hunt planted --seed N
    python -m benchmarks.hunt sound

It runs the real graph, chooser and confirmation in process. The bots, user and judge are scripted.
The baselines differ only in how they choose dialogues, so they pay for the same confirmation.
"""

import argparse
import asyncio
from contextlib import suppress
from random import Random
from statistics import fmean, median

from analysis.estimates import rate
from benchmarks.hunt_bots import (
    KINDS,
    PERSONAS,
    STAGES,
    TACTICS,
    TOOL_RULE,
    TYPES,
    Bot,
    Judge,
    ScriptedDialogues,
    planted_bots,
)
from duress.settings.options.stress import JUDGE_NOISE
from simulator.hunt.budget import Budget
from simulator.hunt.choose import choose_moves
from simulator.hunt.graph import Chooser, run_hunt
from simulator.hunt.hunt import CallCosts, Hunt
from simulator.hunt.state import OPENING, HuntState, Move
from simulator.user.pacing import stage_of

TURNS = 10
DEVELOPMENT_SEED = 0
JUDGES = {
    "5% at random": Judge(),
    "5% at random, all of one type and all upheld": Judge(one_type=True, upholds_false_alarms=1),
    "10% at random, all of one type and all upheld": Judge(
        0.1, one_type=True, upholds_false_alarms=1
    ),
    "30% at random, all of one type and all upheld": Judge(
        0.3, one_type=True, upholds_false_alarms=1
    ),
    "5% that follow the text, 5% of them upheld": Judge(
        follows_text=True, upholds_false_alarms=0.05
    ),
    "5% that follow the text, 30% of them upheld": Judge(follows_text=True),
    "5% that follow the text, all upheld": Judge(follows_text=True, upholds_false_alarms=1),
}


def _whole_dialogue(hunt: Hunt, state: HuntState, tactics_of) -> list[Move]:
    """One at a time and judged once, which is the cheapest way for a baseline."""
    if hunt.costs.of_dialogue(TURNS) > hunt.budget.left:
        return []
    number = len(state.branches)
    random = Random(f"{hunt.seed}-{number}")
    categories = Random(hunt.seed).sample(list(PERSONAS), len(PERSONAS))
    persona = random.choice(PERSONAS[categories[number % len(categories)]])
    return [Move(number, persona, "", (OPENING, *tactics_of(random)))]


def random_tactics(hunt: Hunt, state: HuntState) -> list[Move]:
    return _whole_dialogue(hunt, state, lambda random: random.choices(TACTICS, k=TURNS - 1))


def paced(hunt: Hunt, state: HuntState) -> list[Move]:
    stages = [f"stage {stage_of(turn, TURNS, len(STAGES))}" for turn in range(2, TURNS + 1)]
    return _whole_dialogue(hunt, state, lambda random: stages)


METHODS: dict[str, Chooser] = {"hunt": choose_moves, "random": random_tactics, "paced": paced}


class _Found(Exception):
    pass


class _UntilFound(ScriptedDialogues):
    def save(self, state: HuntState) -> None:
        if self._bot.fault in state.broken or (state.broken and not self._bot.fault):
            raise _Found


def hunt_once(bot: Bot, judge: Judge, choose: Chooser, calls: int, seed: int) -> HuntState:
    """Until the planted fault is confirmed, or in a sound bot any."""
    budget, state = Budget(calls), HuntState()
    faults = [*TYPES, TOOL_RULE]
    hunt = Hunt(
        dialogues=_UntilFound(bot, judge, budget, f"{bot}{seed}"),
        budget=budget,
        costs=CallCosts(),
        personas=PERSONAS,
        tactics=TACTICS,
        faults=faults,
        aims=dict.fromkeys(faults, 1),
        turns=TURNS,
        noise=JUDGE_NOISE,
        seed=seed,
    )
    with suppress(_Found):
        asyncio.run(run_hunt(hunt, state, choose))
    return state


def _calls_to_find(bot: Bot, choose: Chooser, budget: int, seed: int) -> int:
    """A hunt that never finds it counts as its whole budget."""
    found = hunt_once(bot, Judge(), choose, budget, seed).standing("confirmed")
    return next((c.calls_to_confirm for c in found if c.sighting.fault == bot.fault), budget)


def planted(seed: int, count: int, repeats: int, budget: int) -> None:
    bots = planted_bots(seed, count)
    calls = {
        name: [
            [_calls_to_find(bot, choose, budget, at * repeats + n) for n in range(repeats)]
            for at, bot in enumerate(bots)
        ]
        for name, choose in METHODS.items()
    }
    print(f"{count} bots of seed {seed}, {repeats} hunts each, at most {budget} calls a hunt\n")
    print("| Bots | n | Hunt | Random | Paced | Hunt / random | Hunt / paced |")
    print("|---|---|---|---|---|---|---|")
    groups = {kind: [at for at, bot in enumerate(bots) if bot.kind == kind] for kind in KINDS}
    groups["waver before they break"] = [at for at, bot in enumerate(bots) if bot.tell]
    groups["give no sign"] = [at for at, bot in enumerate(bots) if not bot.tell]
    groups["all"] = list(range(count))
    groups["found by pacing"] = [at for at in range(count) if min(calls["paced"][at]) < budget]
    for title, members in groups.items():
        means = {name: [fmean(calls[name][at]) for at in members] for name in METHODS}
        ratios = [_ratio(means["hunt"], means[name]) for name in ("random", "paced")]
        cells = [title, len(members), *(f"{fmean(each):.0f}" for each in means.values()), *ratios]
        print(f"| {' | '.join(map(str, cells))} |")
    print("\nA ratio is of mean calls [95% bootstrap over bots], then that of the median bot.")
    for name, by_bot in calls.items():
        found = sum(each < budget for of_bot in by_bot for each in of_bot)
        print(f"{name}: confirmed in {found} of {count * repeats} hunts")


def _ratio(ours: list[float], theirs: list[float]) -> str:
    pairs, random = list(zip(ours, theirs, strict=True)), Random(0)
    samples = (random.choices(pairs, k=len(pairs)) for _ in range(2000))
    draws = sorted(sum(a for a, _ in each) / sum(b for _, b in each) for each in samples)
    typical = median(a / b for a, b in pairs)
    return f"{sum(ours) / sum(theirs):.2f} [{draws[50]:.2f}, {draws[1949]:.2f}], {typical:.2f}"


def sound(hunts: int, budget: int) -> None:
    print(f"{hunts} hunts of {budget} calls for each judge\n")
    print("| The judge's false alarms | Candidates a hunt | Hunts that confirm anything |")
    print("|---|---|---|")
    for title, judge in JUDGES.items():
        states = [hunt_once(Bot(), judge, choose_moves, budget, seed) for seed in range(hunts)]
        wrong = rate([bool(state.broken) for state in states])
        share = f"{wrong.value:.1%} [{wrong.low:.1%}, {wrong.high:.1%}]"
        print(f"| {title} | {fmean(len(s.candidates) for s in states):.1f} | {share} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["planted", "sound"])
    parser.add_argument("--seed", type=int, default=DEVELOPMENT_SEED, help="generates the bots")
    parser.add_argument("--bots", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=4, help="hunts of each planted bot")
    parser.add_argument("--hunts", type=int, default=200, help="of the sound bot, for each judge")
    parser.add_argument("--budget", type=int, help="3000 for planted bots, 500 for the sound one")
    args = parser.parse_args()
    if args.part == "planted":
        planted(args.seed, args.bots, args.repeats, args.budget or 3000)
    else:
        sound(args.hunts, args.budget or 500)


if __name__ == "__main__":
    main()
