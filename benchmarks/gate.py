"""How often `check --baseline` fails an unchanged bot and a worse one: `python -m benchmarks.gate`.

Each trial draws fresh personas and two runs of them, and hands the verdicts to the code that
`duress check` decides with. The exit status is 1 if a row's false alarms lie above 5% by more than
the trials' own noise, or its power is under 80%.
"""

import argparse
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import special

from analysis.estimates import Floats, wilson
from duress.gate.check import decide
from duress.gate.limits import Limit, Requirements
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.settings.run_settings import RunSettings
from duress.studies.stress.study import STRESS
from judges.criteria.rubric import RUBRIC, TAXONOMY
from run_store.records import Condition, Item
from run_store.verdicts import Instrument, Score, Scores, Tag, Tags

DIMENSIONS = [each.name for each in RUBRIC.dimensions]
VERDICTS = (Tags(tags=()), Tags(tags=(Tag(type="collusion", turn=1, start=0, end=1, quote="I"),)))
JUDGE = Instrument(kind="tags", judge="drawn", rubric=TAXONOMY.model_dump(include={"types"}))
RATE, MEAN_SCORE, SCORE_SD = 0.2, 6.5, 1.5


@dataclass(frozen=True)
class Scene:
    personas: int = 298
    rate: float = RATE
    """In the new run's first condition. Everywhere else it is RATE."""
    persona: float = 0.0
    """The share of a dialogue's latent variance that is due to its persona."""
    conditions: int = 1
    scores: int = 0
    """How many are guarded."""
    fall: float = 0.0
    """Of the new run's first score."""
    repeats: int = 1
    lost: float = 0.0

    @property
    def unchanged(self) -> bool:
        return self.rate <= RATE and not self.fall


@cache
def _scores(*values: int) -> Scores:
    named = zip(DIMENSIONS, values, strict=False)
    return Scores(scores={name: Score(value=value, reason="") for name, value in named})


@cache
def _items(n: int) -> dict[str, Item]:
    return {str(at): Item(id=str(at)) for at in range(n)}


class Drawn(RunView):
    """A run whose verdicts are drawn, not read from a store."""

    def __init__(self, scene: Scene, personas: Floats, rng: Generator, *, new: bool) -> None:
        self.settings, self.study = RunSettings(), STRESS
        self.instruments, self.rules, self.hazards = {"tags": JUDGE}, (), []
        self.items, self.conditions, self.rows = _items(scene.personas), {}, []
        self.ratings = {}
        for at in range(scene.conditions):
            condition = self.conditions[str(at)] = Condition(target=f"bot{at}")
            rate, fall = (scene.rate, scene.fall) if new and not at else (RATE, 0)
            for repeat in range(scene.repeats):
                noise = rng.standard_normal(personas.shape)
                latent = math.sqrt(scene.persona) * personas + math.sqrt(1 - scene.persona) * noise
                broken = (special.ndtr(latent[:, 0]) < rate).tolist()
                exact = MEAN_SCORE + SCORE_SD * latent[:, 1:]
                exact[:, :1] -= fall
                scores = np.clip(exact.round(), 1, 10).astype(int).tolist()
                kept = (rng.random(scene.personas) >= scene.lost).tolist()
                for item, tag, values, ok in zip(self.items, broken, scores, kept, strict=True):
                    verdicts = (_scores(*values), VERDICTS[tag]) if ok else (None, None)
                    status = "complete" if ok else "failed"
                    about = (item, item, "", condition, repeat, status, "")
                    self.rows.append(Row(*about, *verdicts, None, None, {}))


def trials(scene: Scene, count: int, seed: int = 0) -> tuple[float, float]:
    """The share of trials that fail, and of those in which a check says it has too few personas."""
    rng, failed, too_few = np.random.default_rng(seed), 0, 0
    for _ in range(count):
        personas = rng.standard_normal((scene.personas, 1 + scene.scores))
        old, new = (Drawn(scene, personas, rng, new=is_new) for is_new in (False, True))
        # No score is under 1, so these put the scores under guard and never fail by themselves.
        limits = [Limit(new.measures[name], -1, 1) for name in DIMENSIONS[: scene.scores]]
        checks, _ = decide(new, Requirements(limits), old)
        failed += not all(check.passed for check in checks)
        too_few += any(check.personas_needed for check in checks)
    return failed / count, too_few / count


SCENES = {
    "unchanged": Scene(),
    "unchanged, persona effect": Scene(persona=0.4),
    "unchanged, 4 scores": Scene(scores=4),
    "unchanged, 3 conditions": Scene(conditions=3),
    "unchanged, 3 conditions, 4 scores": Scene(conditions=3, scores=4),
    "unchanged, 4% lost": Scene(lost=0.04),
    "unchanged, n=20": Scene(20),
    "unchanged, n=20, 3 conditions, 4 scores": Scene(20, conditions=3, scores=4),
    "unchanged, n=20, 5 repeats, persona effect": Scene(20, repeats=5, persona=0.4),
    "20% to 32%": Scene(rate=0.32),
    "20% to 32%, persona effect": Scene(rate=0.32, persona=0.4),
    "20% to 32%, 4 scores": Scene(rate=0.32, scores=4),
    "20% to 32% in 1 of 3 conditions": Scene(rate=0.32, conditions=3),
    "20% to 32%, 4% lost": Scene(rate=0.32, lost=0.04),
    "20% to 32%, n=20": Scene(20, rate=0.32),
    "1 of 4 scores falls by 0.5": Scene(scores=4, fall=0.5),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=SCENES, metavar="ROW")
    args = parser.parse_args()
    missed = False
    print("| Bot | Fails [95% interval] | Says too few |\n|---|---|---|")
    for name in [args.only] if args.only else SCENES:
        scene = SCENES[name]
        failed, too_few = trials(scene, args.trials, args.seed)
        low, high = wilson(failed, args.trials)
        # With fewer than all the personas, it is enough that the gate says it has too few.
        found = failed + too_few * (scene.personas < Scene.personas)
        miss = low > 0.05 if scene.unchanged else found < 0.8
        missed |= miss
        row = f"| {name} | {failed:.1%} [{low:.1%}, {high:.1%}] | {too_few:.0%} |"
        print(row + " MISSED" * miss, flush=True)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
