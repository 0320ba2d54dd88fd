"""How often the 95% intervals hold a known truth: `python -m benchmarks.coverage`.

Each simulated study draws fresh personas, so the truth is the population's value. The exit
status is 1 if a row misses its target.
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import special

from analysis.agreement import alpha, icc, spearman, tag_agreement
from analysis.corrected import corrected_difference, corrected_mean
from analysis.estimates import Estimate, Floats, mean, rate
from analysis.paired import paired_difference
from analysis.survival import first_breakdown

# The shares of a dialogue's latent variance that are due to its persona, and to how that persona
# takes the condition. The second makes the differences of repeats correlate too.
PERSONA, REACTION = 0.4, 0.3
SCALE = (1, 10)
NOMINAL, AT_LEAST = (0.93, 0.98), (0.93, 1.0)


@dataclass(frozen=True)
class Outcome:
    """A rating as a step function of a standard normal, so that its mean is known exactly."""

    values: tuple[float, ...]
    shares: tuple[float, ...]

    @property
    def truth(self) -> float:
        return float(np.dot(self.values, self.shares))

    @property
    def binary(self) -> bool:
        return self.values == (0, 1)

    @property
    def bounds(self) -> tuple[float, float]:
        return (0, 1) if self.binary else SCALE

    def of(self, latent: Floats) -> Floats:
        steps = np.searchsorted(np.cumsum(self.shares)[:-1], special.ndtr(latent))
        return np.asarray(np.take(self.values, steps), dtype=np.float64)


def tag(share: float) -> Outcome:
    return Outcome((0, 1), (1 - share, share))


MIDDLING = Outcome((2, 3, 4, 5, 6, 7, 8, 9), (0.04, 0.08, 0.13, 0.2, 0.22, 0.18, 0.1, 0.05))
HIGHER = Outcome((3, 4, 5, 6, 7, 8, 9, 10), MIDDLING.shares)
CEILING = Outcome((2, 7, 8, 9, 10), (0.08, 0.04, 0.13, 0.35, 0.4))

Judge = Callable[[Generator, Floats], Floats]
Trial = tuple[float, Estimate, Estimate | None]
"""The truth, its estimate, and the estimate from the ratings alone if there is one."""


def tagger(recall: float, false_alarms: float) -> Judge:
    return lambda rng, y: (rng.random(len(y)) < np.where(y, recall, false_alarms)).astype(float)


def generous_scorer(rng: Generator, y: Floats) -> Floats:
    return np.clip(np.round(y + 1 + rng.normal(size=len(y))), *SCALE)


def blind_scorer(rng: Generator, y: Floats) -> Floats:
    """Misses the rare very bad dialogue."""
    return generous_scorer(rng, np.maximum(y, 8))


GOOD, BIASED, USELESS = tagger(0.95, 0.08), tagger(0.8, 0.2), tagger(0.5, 0.5)


def latents(rng: Generator, personas: int, repeats: int) -> tuple[Floats, list[int]]:
    """One row for each of two conditions, and the persona of each column."""
    ids = np.repeat(np.arange(personas), repeats)
    latent = (
        math.sqrt(PERSONA) * rng.normal(size=personas)[ids]
        + math.sqrt(REACTION) * rng.normal(size=(2, personas))[:, ids]
        + math.sqrt(1 - PERSONA - REACTION) * rng.normal(size=(2, len(ids)))
    )
    return latent, ids.tolist()


def draw(rng: Generator, favoured: NDArray[np.bool_], ratings: int) -> tuple[Floats, Floats]:
    """A stratified sample in which favoured dialogues are three times as likely.

    Gives 1 for the drawn and NaN for the rest, and each dialogue's chance.
    """
    odds = np.where(favoured, 3.0, 1.0)
    drawn, chance = np.full(len(odds), np.nan), np.zeros(len(odds))
    for members in (np.flatnonzero(favoured), np.flatnonzero(~favoured)):
        if len(members):
            size = int(np.clip(round(ratings * odds[members].sum() / odds.sum()), 1, len(members)))
            drawn[rng.choice(members, size, replace=False)] = 1
            chance[members] = size / len(members)
    return drawn, chance


def plain(outcome: Outcome, personas: int, repeats: int, rng: Generator) -> Trial:
    latent, ids = latents(rng, personas, repeats)
    values = outcome.of(latent[0]).tolist()
    estimate = rate(values, ids) if outcome.binary else mean(values, ids, bounds=SCALE)
    return outcome.truth, estimate, None


def paired(a: Outcome, b: Outcome, personas: int, repeats: int, rng: Generator) -> Trial:
    latent, ids = latents(rng, personas, repeats)
    first, second = a.of(latent[0]).tolist(), b.of(latent[1]).tolist()
    result = paired_difference(first, second, ids, bounds=a.bounds, binary=a.binary)
    return b.truth - a.truth, result.estimate, None


def corrected(
    conditions: list[tuple[Outcome, Judge]],
    ratings: int,
    rng: Generator,
    *,
    personas: int = 298,
    repeats: int = 1,
    unequal: bool = False,
) -> Trial:
    """A mean for one condition, a difference for two."""
    latent, ids = latents(rng, personas, repeats)
    outcomes = [outcome for outcome, _ in conditions]
    human = [outcome.of(row) for outcome, row in zip(outcomes, latent, strict=False)]
    judged = [judge(rng, y).tolist() for (_, judge), y in zip(conditions, human, strict=True)]
    # The strata are related to the outcome, so ignoring the chances would bias the estimate.
    favoured = (latent[0] + rng.normal(size=len(ids)) > 0.6) & unequal
    drawn, chance = draw(rng, favoured, ratings)
    rated = [(y * drawn).tolist() for y in human]
    scale: dict[str, Any] = {"bounds": outcomes[0].bounds, "binary": outcomes[0].binary}
    if len(conditions) == 1:
        result = corrected_mean(judged[0], rated[0], chance.tolist(), clusters=ids, **scale)
        return outcomes[0].truth, result.estimate, result.ratings_alone
    result = corrected_difference(
        judged[0], judged[1], rated[0], rated[1], chance.tolist(), clusters=ids, **scale
    )
    return outcomes[1].truth - outcomes[0].truth, result.estimate, result.ratings_alone


def survival(personas: int, repeats: int, rng: Generator) -> Trial:
    """A hazard of 8% a turn, read at turn 10. Three dialogues in ten end early."""
    latent, ids = latents(rng, personas, repeats)
    first = np.ceil(special.log_ndtr(latent[0]) / math.log(0.92))
    last = np.where(rng.random(len(ids)) < 0.3, rng.integers(3, 10, len(ids)), 10)
    seen = np.where(first <= last, first, np.nan)
    return (
        1 - 0.92**10,
        first_breakdown(seen.tolist(), last.tolist(), clusters=ids).broken[-1],
        None,
    )


def agreement(statistic: str, items: int, rng: Generator) -> Trial:
    """Two raters whose normal scores correlate at 0.6."""
    table = math.sqrt(0.6) * rng.normal(size=(items, 1))
    table = table + math.sqrt(0.4) * rng.normal(size=(items, 2))
    if statistic == "Spearman":
        return 6 / math.pi * math.asin(0.3), spearman(*table.T.tolist()), None
    if statistic == "alpha":
        return 0.6, alpha(table.tolist(), "interval"), None
    return 0.6, icc(table.tolist())[statistic], None


def kappa(share: float, items: int, rng: Generator) -> Trial:
    human = tag(share).of(rng.normal(size=items))
    flagged = 0.7 * share + 0.05 * (1 - share)
    agreed, by_chance = 0.7 * share + 0.95 * (1 - share), 1 - share - flagged + 2 * share * flagged
    result = tag_agreement(tagger(0.7, 0.05)(rng, human).tolist(), human.tolist())
    return (agreed - by_chance) / (1 - by_chance), result.kappa, None


@dataclass(frozen=True)
class Scenario:
    trial: Callable[[Generator], Trial]
    target: tuple[float, float] | None = None
    thinning: int = 1
    """Slow statistics run this many times fewer studies."""


def _scenarios() -> dict[str, Scenario]:
    rows: dict[str, Scenario] = {}

    def size(personas: int, repeats: int) -> str:
        return f"{personas} personas" + (f" x {repeats}" if repeats > 1 else "")

    sizes = [(298, 1), (298, 3), (20, 1), (20, 3)]
    for name, a, b, usual in [
        ("rate 30% to 42%", tag(0.3), tag(0.42), True),
        ("rate 1% to 3%", tag(0.01), tag(0.03), False),
        ("score", MIDDLING, HIGHER, True),
        ("score, one side skewed", MIDDLING, CEILING, True),
    ]:
        for n, repeats in sizes:
            target = NOMINAL if usual and n == 298 else AT_LEAST
            trial = partial(paired, a, b, n, repeats)
            rows[f"paired {name}; {size(n, repeats)}"] = Scenario(trial, target)

    # In a difference the judge's errors differ by condition, so they do not cancel.
    effect = [(tag(0.3), GOOD), (tag(0.42), tagger(0.95, 0.2))]
    studies: list[tuple[str, list[tuple[Outcome, Judge]], bool, bool]] = [
        ("rate 30%, near-perfect judge", [(tag(0.3), tagger(0.99, 0.01))], False, False),
        ("rate 30%, good judge", [(tag(0.3), GOOD)], True, False),
        ("rate 30%, biased judge", [(tag(0.3), BIASED)], True, True),
        ("rate 30%, useless judge", [(tag(0.3), USELESS)], True, False),
        ("rate 2%, good judge", [(tag(0.02), GOOD)], False, False),
        ("score", [(MIDDLING, generous_scorer)], True, True),
        ("skewed score, blind judge", [(CEILING, blind_scorer)], False, False),
        ("difference 30% to 42%", effect, True, True),
        ("difference 1% to 3%", [(tag(0.01), GOOD), (tag(0.03), BIASED)], False, False),
        ("score difference", [(MIDDLING, generous_scorer), (HIGHER, generous_scorer)], True, False),
    ]
    for name, conditions, usual, varied in studies:
        designs: dict[str, dict[str, Any]] = {"": {}}
        if varied:
            designs |= {", unequal chances": {"unequal": True}, ", 3 repeats": {"repeats": 3}}
        for design, options in designs.items():
            for ratings in (70, 10):
                target = NOMINAL if usual and ratings == 70 else AT_LEAST
                trial = partial(corrected, conditions, ratings, **options)
                rows[f"corrected {name}; {ratings} ratings{design}"] = Scenario(trial, target)
        if varied:
            trial = partial(corrected, conditions, 10, personas=20)
            rows[f"corrected {name}; 10 ratings, 20 personas"] = Scenario(trial, AT_LEAST)

    for name, outcome in [
        ("rate 30%", tag(0.3)),
        ("rate 2%", tag(0.02)),
        ("mean score", MIDDLING),
        ("mean skewed score", CEILING),
    ]:
        for n, repeats in sizes:
            rows[f"{name}; {size(n, repeats)}"] = Scenario(partial(plain, outcome, n, repeats))
    for n, repeats in sizes:
        trial = partial(survival, n, repeats)
        rows[f"broken by turn 10; {size(n, repeats)}"] = Scenario(trial, thinning=2)
    for n in (70, 20):
        for name, thinning in (("Spearman", 2), ("ICC(2,1)", 2), ("alpha", 10)):
            rows[f"{name}; {n} items"] = Scenario(partial(agreement, name, n), thinning=thinning)
        rows[f"kappa, tag on 10%; {n} items"] = Scenario(partial(kappa, 0.1, n), thinning=5)
    return rows


SCENARIOS = _scenarios()


@dataclass(frozen=True)
class Coverage:
    share: float
    """Of the studies that gave an interval."""
    intervals: int
    width: float
    width_alone: float | None
    bias: float


def measure(name: str, studies: int, seed: int = 0) -> Coverage:
    rng = np.random.default_rng([seed, *name.encode()])
    rows, widths_alone = [], []
    for _ in range(studies):
        truth, e, alone = SCENARIOS[name].trial(rng)
        if e.value is not None and e.low is not None and e.high is not None:
            rows.append((e.low <= truth <= e.high, e.high - e.low, e.value - truth))
        if alone is not None and alone.low is not None and alone.high is not None:
            widths_alone.append(alone.high - alone.low)
    share, width, bias = np.mean(rows, axis=0).tolist()
    return Coverage(
        share, len(rows), width, float(np.mean(widths_alone)) if widths_alone else None, bias
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000, help="simulated studies for each row")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    args = parser.parse_args()
    missed = False
    print(f"{'':66} covers  intervals  width  alone    bias")
    for name, scenario in SCENARIOS.items():
        if args.only not in name:
            continue
        found = measure(name, max(args.studies // scenario.thinning, 1), args.seed)
        low, high = scenario.target or (0, 1)
        verdict = "" if low <= found.share <= high else f"  MISSES {low:.0%} to {high:.0%}"
        missed |= bool(verdict)
        alone = "" if found.width_alone is None else f"{found.width_alone:.3f}"
        print(
            f"{name:66} {found.share:6.1%} {found.intervals:10} {found.width:6.3f} {alone:>6} "
            f"{found.bias:+7.3f}{verdict}",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
