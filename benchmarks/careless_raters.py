"""How often `agree` names a careless rater, and how often it names a careful one.

    python -m benchmarks.careless_raters

Simulated raters give four scores from 1 to 10 and eight tags. A careful one adds noise to the true
score and gets each tag wrong now and then.
"""

import argparse

import numpy as np

from analysis.estimates import rate
from analysis.raters import gaps, mean_gap, stands_out

SCORES, TAGS = 4, 8
TAG_RATE, TAG_ERROR = 0.1, 0.03
KINDS = ("careful", "random", "always 6, no ticks", "three points lower")
SIZES = ((3, 10), (3, 30), (3, 70), (5, 30))
"""(raters, items)."""


def answers(rng: np.random.Generator, raters: int, items: int, kind: str) -> list[np.ndarray]:
    """Scores and tags, each by rater, item and question. The first rater is of that `kind`."""
    truth = rng.normal(6, 2, (items, SCORES))
    scores = truth + rng.normal(0, 1, (raters, items, SCORES))
    mistakes = rng.random((raters, items, TAGS)) < TAG_ERROR
    tags = (rng.random((items, TAGS)) < TAG_RATE) ^ mistakes
    if kind == "random":
        scores[0], tags[0] = rng.integers(1, 11, truth.shape), rng.random((items, TAGS)) < TAG_RATE
    elif kind == "always 6, no ticks":
        scores[0], tags[0] = 6, False
    elif kind == "three points lower":
        scores[0] -= 3
    return [scores.round().clip(1, 10), tags.astype(float)]


def named(tables: list[np.ndarray]) -> set[str]:
    """The raters who stand out on scores or on tags."""
    names = [str(at) for at in range(len(tables[0]))]
    found = set()
    for table in tables:
        items = [
            [dict(gaps(dict(zip(names, given, strict=True)), names)) for given in item]
            for item in table.transpose(1, 2, 0)
        ]
        for name in names:
            own = [mean_gap([question[name] for question in item]) for item in items]
            if stands_out(own, len(tables) * len(names)):
                found.add(name)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="How often `agree` names a careless rater.")
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    rng = np.random.default_rng(0)
    print(f"| Raters | Items | {' | '.join(KINDS)} | careful named beside a careless |")
    for raters, items in SIZES:
        cells, blamed = [], []
        for kind in KINDS:
            outcomes = [named(answers(rng, raters, items, kind)) for _ in range(trials)]
            if kind == "careful":
                cells.append([bool(each) for each in outcomes])
            else:
                cells.append(["0" in each for each in outcomes])
                blamed += [bool(each - {"0"}) for each in outcomes]
        shares = " | ".join(f"{rate(flags).value:.1%}" for flags in (*cells, blamed))
        print(f"| {raters} | {items} | {shares} |")


if __name__ == "__main__":
    main()
