"""Whether `duress power` gives the power of `duress compare`: `python -m benchmarks.power`.

For each row it asks `power` for a size or a change, then draws that study many times and counts how
often the test, correction and rule of `compare` call the change clear. The exit status is 1 if the
two differ by more than 3 points.
"""

import argparse
import math
from itertools import product

import numpy as np

import duress
from analysis.paired import holm, paired_difference
from duress.results.comparison.compare import is_clear

TOLERANCE = 0.03
CHANGES = [(0.05, 0.1), (0.2, 0.12), (0.2, -0.12), (0.2, 0.4), (0.5, 0.2)]
GRID = [
    *(
        {"rate": rate, "change": change, "correlation": correlation, "comparisons": comparisons}
        for (rate, change), (correlation, comparisons) in product(
            CHANGES, [(0, 1), (0.35, 1), (0, 3)]
        )
    ),
    {"rate": 0.2, "change": 0.4, "correlation": 0.35, "comparisons": 6},
    {"rate": 0, "change": 0.1},
    {"rate": 0.2, "change": 0.12, "power": 0.95},
    *({"rate": 0.2, "change": 0.12, "n": n} for n in (30, 100, 298)),
    *({"rate": 0.2, "n": n} for n in (12, 30, 298)),
    {"rate": 0.2, "n": 60, "comparisons": 4},
]


def simulated_power(plan: duress.Power, trials: int, seed: int = 0) -> float:
    """One condition has the change, and the others none. Each is set against the same baseline."""
    assert plan.change is not None
    rng, personas, clear = np.random.default_rng(seed), range(plan.n), 0
    rates = [plan.rate + plan.change, *[plan.rate] * (plan.comparisons - 1)]
    for _ in range(trials):
        before = rng.random(plan.n) < plan.rate
        found = []
        for rate in rates:
            after = rng.random(plan.n) < _given(before, plan.rate, rate, plan.correlation)
            pairs = before.tolist(), after.tolist()
            found.append(paired_difference(*pairs, personas, bounds=(0, 1), binary=True))
        clear += is_clear(found[0], holm([each.p for each in found])[0])
    return clear / trials


def _given(before: np.ndarray, old: float, new: float, correlation: float) -> np.ndarray:
    """Each persona's chance of breaking down, by its regression on the baseline's outcome."""
    slope = correlation and correlation * math.sqrt(new * (1 - new) / (old * (1 - old)))
    return new + slope * (before - old)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    args = parser.parse_args()
    print("| Rate | Change | Correlation | Comparisons | Personas | `power` | Simulated |")
    print("|---" * 7 + "|")
    gaps = []
    for seed, asked in enumerate(GRID):
        plan = duress.power(**asked)
        found = simulated_power(plan, args.trials, seed)
        gaps.append(abs(found - plan.power))
        print(
            f"| {plan.rate:.0%} | {100 * (plan.change or 0):+.3g} | {plan.correlation:.2g} "
            f"| {plan.comparisons} | {plan.n} | {plan.power:.1%} | {found:.1%} |",
            flush=True,
        )
    print(f"The gap is {100 * np.mean(gaps):.1f} points on average, at most {100 * max(gaps):.1f}.")
    return int(max(gaps) > TOLERANCE)


if __name__ == "__main__":
    raise SystemExit(main())
