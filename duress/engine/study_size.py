"""Planning a study: the personas that `compare` needs to see a change in a rate."""

import math
from dataclasses import dataclass, replace

from analysis.power import MOST_PAIRS, POWER, WORTH_FINDING, RateTest
from duress.engine.plan import Plan
from duress.results.comparison.pairing import usual_pairs
from duress.results.display import Display, Result, display_of
from duress.results.formatting import counted
from duress.settings.options.reading import PowerOptions
from duress.settings.values import share
from run_store.errors import InputError
from run_store.store import Store


@dataclass(frozen=True, repr=False)
class Power(Result):
    """Of `n`, `change` and `power`, two were given and the third is worked out."""

    n: int
    """Personas, each with one dialogue in each condition."""
    rate: float
    change: float | None
    """Where it was not given, the smallest rise that is seen. None if none is."""
    power: float
    fall: float | None
    """Where `change` was not given, the smallest fall that is seen, as a negative number."""
    correlation: float
    comparisons: int
    finding: str
    assumptions: list[str]


def power(options: PowerOptions) -> Power:
    rate, wanted = share("--rate", options.rate), share("--power", options.power)
    if not 0.5 <= wanted < 1:
        raise InputError(f"--power is {options.power}. Give a share from 0.5 to under 1.")
    if not 0 <= options.correlation <= 1:
        raise InputError(f"--correlation is {options.correlation:g}. Give a number from 0 to 1.")
    test = RateTest(rate, options.correlation, options.comparisons)
    if options.change is None:
        if options.n is None:
            raise InputError("Give the --change that you want to see, your --n, or both.")
        return _smallest_change(test, options.n, wanted, "persona")

    change = _change(options.change, rate)
    seen = (
        f"a {'rise' if change > 0 else 'fall'} from {_percent(rate)} to {_percent(rate + change)}"
    )
    n = options.n or test.personas_for(change, wanted)
    if n is None:
        raise InputError(f"That takes over {MOST_PAIRS:,} personas. Give a larger --change.")
    found = test.power(n, change)
    if options.n:
        chance = _percent(min(math.floor(found * 100), 99) / 100)
        finding = f"With {counted(n, 'persona')}, the chance of seeing {seen} is {chance}."
    else:
        finding = f"It takes {n:,} personas to see {seen}, with {_percent(wanted)} power."
    correlation = test.possible_correlation(change)
    assumptions = _assumptions(test, "persona")
    if correlation < test.correlation:
        assumptions.append(f"These two rates allow no correlation above {correlation:.2f}.")
    return Power(n, rate, change, found, None, correlation, test.comparisons, finding, assumptions)


def power_of(plan: Plan, store: Store | None) -> Power | None:
    """For a dry run. None for a study whose main figure is no rate to compare."""
    rate, unit = plan.study.usual_rate, plan.study.words.item_in_words
    if rate is None:
        return None
    conditions = (store.conditions() if store else {}) | plan.conditions
    comparisons = len(usual_pairs(list(conditions.values())))
    test, n = RateTest(rate, comparisons=max(comparisons, 1)), len(plan.items)
    found = _smallest_change(test, n, POWER, unit)
    needed = test.personas_for(WORTH_FINDING, found.power)
    against = counted(comparisons, "comparison") if comparisons else "against another run"
    sentences = [
        f"Power ({against}): {found.finding}",
        f"A rise of {_points(WORTH_FINDING)} takes {needed:,} {unit}s.",
    ]
    if plan.repeats > 1 and (at_best := test.smallest_change(n * plan.repeats, 1, found.power)):
        sentences.append(f"At best, {plan.repeats} repeats show a rise of {_points(at_best)}.")
    sentences.append("For other rates and the assumptions, see `duress power`.")
    return replace(found, finding=" ".join(sentences))


def _change(typed: float | str, rate: float) -> float:
    text = str(typed).strip().replace("−", "-")
    size = share("--change", text.removeprefix("-"))
    change = -size if text.startswith("-") else size
    if not change:
        raise InputError("--change is 0. Give the change that you want to see, such as 0.12.")
    if not 0 <= round(rate + change, 12) <= 1:
        raise InputError(
            f"A rate of {_percent(rate)} cannot {'rise' if change > 0 else 'fall'} by "
            f"{_points(change)}. Give a smaller --change; a fall is negative."
        )
    return change


def _smallest_change(test: RateTest, n: int, wanted: float, unit: str) -> Power:
    rise, fall = (test.smallest_change(n, sign, wanted) for sign in (1, -1))
    seen = [
        f"a {word} of {_points(change)} (to {_percent(test.rate + change)})"
        for word, change in (("rise", rise), ("fall", fall))
        if change
    ]
    shows = f"can show {' or '.join(seen)}" if seen else "would be too few to show any change"
    finding = (
        f"{counted(n, unit)} {shows} "
        f"from a rate of {_percent(test.rate)}, with {_percent(wanted)} power."
    )
    return Power(
        n=n,
        rate=test.rate,
        change=rise,
        power=wanted,
        fall=fall,
        correlation=test.correlation,
        comparisons=test.comparisons,
        finding=finding,
        assumptions=_assumptions(test, unit),
    )


def _assumptions(test: RateTest, unit: str) -> list[str]:
    tested = "The test is that of `duress compare`: McNemar's exact test, two-sided, at 5%"
    if test.comparisons > 1:
        tested += (
            f", with Holm's correction for {test.comparisons} comparisons of which only this one "
            "has an effect"
        )
    together = (
        f"A {unit}'s two outcomes are taken to have a correlation of {test.correlation:.2g}, or "
        "the highest that the two rates allow."
    )
    if not test.correlation:
        together = (
            f"A {unit}'s two outcomes are taken to be independent, which is the cautious choice. "
            f"If the same {unit}s tend to fail both times, fewer will do: see --correlation."
        )
    return [f"{tested}.", together, f"Each {unit} gives one complete pair. Add any that you lose."]


def _percent(rate: float) -> str:
    return f"{round(100 * rate, 2):zg}%"


def _points(change: float) -> str:
    size = round(100 * abs(change), 2)
    return "1 point" if size == 1 else f"{size:g} points"


@display_of.register
def _display(result: Power, in_full: bool = False) -> Display:
    return Display([result.finding], [], result.assumptions)
