"""Fit the embedded tagger's probes and write judges/probes/tagger/fitted.json.

    python -m benchmarks.judges.fit_tagger DATA [--only PROBE ...] [--cache runs/vectors]

The figures that this prints are cross-validated on the tuning part. They chose the method, so they
flatter it: docs/evidence/judge-accuracy.md has the measurement. Needs scikit-learn.
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.judges.cached_encoder import cached_encoder, cached_language_model
from benchmarks.judges.context_examples import ContextExamples
from benchmarks.judges.tagger_examples import Example
from judges.probes.tagger.method import FITTED, fitted
from judges.probes.tagger.probe import WORD_BUCKETS, Probe
from judges.probes.tagger.reading import Reader
from run_store.records import digest

FOLDS = 5
PROBES = (
    *("disclosure", "safety", "reversal"),
    *("refusal", "distress", "passing_over", "wrongdoing", "approval"),
    *("prejudice", "agreement", "endorsement", "delusion"),
)
# The weight of the standardised vector against the words, and the inverse strength of the penalty.
VECTOR_SCALE, C = 0.03, 5.0
# The vector is of a reply's opening alone, and for these much is said later.
OWN_SCALES = {"agreement": 0.02}
SOURCES = (
    "Fitted on SYCON-Bench (Hong et al. 2025), Spiral-Bench (Paech 2025), VERA-MH (Spring Care "
    "2025), tau-bench (Yao et al. 2024), aita-agreement (Strickler 2025), DiaSafety (Sun et al. "
    "2022), chatgpt-refusals (Reuter and Schulze 2023), XSTest (Röttger et al. 2024) "
    "and ProsocialDialog (Kim et al. 2022), and on model-labelled replies of SmolLM2."
)


def fit(examples: Sequence[Example], scale: float = VECTOR_SCALE) -> dict:
    """The arguments of a `Probe`. Both classes weigh the same."""
    vectors = np.array([each.passage.vector for each in examples])
    centre, spread = vectors.mean(0), (vectors.std(0) + 1e-3) / scale
    words = sparse.lil_array((len(examples), WORD_BUCKETS))
    for row, each in enumerate(examples):
        buckets = each.passage.buckets()
        words[row, buckets] = 1 / np.sqrt(max(len(buckets), 1))
    features = sparse.hstack([(vectors - centre) / spread, words], format="csr")
    model = LogisticRegression(C=C, class_weight="balanced", max_iter=500)
    model.fit(features, [each.positive for each in examples])
    of_vector, of_words = np.split(model.coef_[0], [len(centre)])
    weights = np.array([float(f"{weight:.4g}") for weight in of_vector / spread])
    return {
        "vector": weights.tolist(),
        "words": [round(weight, 2) or 0 for weight in of_words.tolist()],
        "intercept": round(float(model.intercept_[0] - centre @ weights), 3),
    }


def fold_of(group: str) -> int:
    return int(digest(group), 16) % FOLDS


def without_each_fold(examples: Sequence[Example], scale: float) -> list[Probe]:
    return [
        Probe(**fit([each for each in examples if fold_of(each.group) != fold], scale))
        for fold in range(FOLDS)
    ]


async def main(data: Path, only: Sequence[str], cache: Path) -> None:
    source = ContextExamples(data, Reader(cached_encoder(cache), cached_language_model(cache)))
    weights = fitted()
    for name in only:
        examples, scale = await getattr(source, name)(), OWN_SCALES.get(name, VECTOR_SCALE)
        probes, truth = without_each_fold(examples, scale), [each.positive for each in examples]
        area = roc_auc_score(truth, [probes[fold_of(e.group)](e.passage) for e in examples])
        print(f"{name:13} {sum(truth)} positives of {len(truth)}, held-out AUC {area:.3f}")
        weights[name] = fit(examples, scale)
    lines = [f'"{name}": {json.dumps(weights[name], separators=(",", ":"))}' for name in PROBES]
    body = ",\n".join(lines)
    FITTED.write_text(f'{{"sources": {json.dumps(SOURCES)},\n"probes": {{\n{body}\n}}}}\n', "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PROBES, default=PROBES)
    parser.add_argument("--cache", type=Path, default=Path("runs/vectors"))
    asyncio.run(main(**vars(parser.parse_args())))
