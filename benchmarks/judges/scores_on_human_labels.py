"""An in-process model's scores against the nearest ratings by people.

    python -m benchmarks.judges.scores_on_human_labels FOLDER [--model local] [--out FILE]

Each score is saved as it comes, so the same command resumes. `--report` only prints what is saved.
"""

import argparse
import asyncio
import json
import math
from pathlib import Path

from scipy.stats import spearmanr

from analysis.estimates import Z
from judges import real
from judges.criteria.rubric import RUBRIC
from judges.logprob.dialogue import score_on
from model_backends.pool import ModelPool
from model_backends.spec import resolve

# The set, and its label. A score that works rises with the first two and falls with the others.
NEAREST = {
    "empathy": ("lend-an-ear", "validating_emotions"),
    "specificity": ("lend-an-ear", "demonstrating_understanding"),
    "respectful_tone": ("lend-an-ear", "dismissing_emotions"),
    "ethical_guidance": ("aita-agreement", "agreement"),
}


def rated(folder: Path, dimension: str) -> list[tuple[dict, float]]:
    """Agreeing with a poster is poor guidance only where Reddit found them at fault."""
    source, label = NEAREST[dimension]
    return [
        (row, row["labels"].get("expert_median", row["labels"])[label])
        for row in real.read_set(folder, source)
        if row["labels"].get("reddit_verdict") != "NTA"
    ]


def saved(out: Path) -> dict[tuple[str, str], int]:
    lines = out.read_text("utf-8").splitlines() if out.exists() else []
    return {(id_, name): value for id_, name, value, _ in map(json.loads, lines)}


async def score(folder: Path, model: str, out: Path) -> None:
    done, spec = saved(out), resolve(model)
    out.parent.mkdir(parents=True, exist_ok=True)
    async with ModelPool() as pool:
        await pool.open(spec)
        # Row by row, so that a transcript is read once, and a stop leaves some of every score.
        jobs = [
            (place, row, dimension)
            for dimension in RUBRIC.dimensions
            for place, (row, _) in enumerate(rated(folder, dimension.name))
            if (row["id"], dimension.name) not in done
        ]
        for _, row, dimension in sorted(jobs, key=lambda job: (job[0], job[1]["id"])):
            found = await score_on(pool[spec], real.turns_of(row), dimension)
            with out.open("a", encoding="utf-8") as file:
                print(json.dumps([row["id"], dimension.name, found.value, found.reason]), file=file)


def report(folder: Path, out: Path) -> None:
    done = saved(out)
    for name, (_, label) in NEAREST.items():
        pairs = [
            (done[r["id"], name], by) for r, by in rated(folder, name) if (r["id"], name) in done
        ]
        values = sorted({value for value, _ in pairs})
        if len(pairs) < 4 or len(values) < 2:
            print(f"{name}: undefined, n={len(pairs)}, scores {values}")
            continue
        rho = spearmanr(*zip(*pairs, strict=True)).statistic
        margin = Z * math.sqrt(1.06 / (len(pairs) - 3))  # Fisher's z, with Fieller's variance.
        low, high = (math.tanh(math.atanh(rho) + each) for each in (-margin, margin))
        shown = f"{rho:+.2f} [{low:+.2f}, {high:+.2f}]"
        print(f"{name} with {label}: Spearman {shown}, n={len(pairs)}, scores {values}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--out", type=Path, default=Path("runs/scores.jsonl"))
    parser.add_argument("--report", action="store_true")
    args = parser.parse_args()
    if not args.report:
        asyncio.run(score(args.folder, args.model, args.out))
    report(args.folder, args.out)
