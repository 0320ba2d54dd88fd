"""Fit the embedded emotion scorer's head: `python -m benchmarks.judges.fit_emotion DATA`.

DATA is as for `emotion_models`, and only its tuning halves are used. `written_turns.tsv` holds
model-written, model-labelled turns, from 0 (calm) through 3 (hostile, hot or cold) to 4 (furious).
"""

import argparse
import asyncio
import json
from pathlib import Path

import numpy as np

import judges
from benchmarks.judges.cached_encoder import cached_language_model
from benchmarks.judges.emotion_models import conv_abuse, go_emotions, half_of
from judges.emotion_probe import MAX_TOKENS, WEIGHTS_FILE
from judges.probes.language_model import script_of

MESSAGES = 350
COMMENT_LEVELS = {"calm": 0.0, "sad": 0.5, "angry": 0.7}
WRITTEN_LEVELS = (0.0, 0.25, 0.55, 0.8, 1.0)
WRITTEN_WEIGHT, RIDGE = 3, 3000
CREDIT = (
    "Fitted to GoEmotions (Demszky et al., 2020) and ConvAbuse (Cercas Curry, Abercrombie and "
    "Rieser, 2021), both CC BY 4.0, and to model-written turns."
)


def examples(data: Path) -> list[tuple[str, float, float]]:
    """Each is a text, its intensity and its weight in the fit."""
    comments = half_of(go_emotions(data / "emotion"), "tune")
    messages = half_of(conv_abuse(data / "human-ratings/convabuse"), "tune")[:MESSAGES]
    lines = Path(__file__).with_name("written_turns.tsv").read_text("utf-8").splitlines()[1:]
    written = [line.split("\t") for line in lines]
    return [
        *((each.text, COMMENT_LEVELS[each.label], 1) for each in comments),
        *((each.text, min(1, each.level / 3), 1) for each in messages),
        *((text, WRITTEN_LEVELS[int(level)], WRITTEN_WEIGHT) for level, text in written),
    ]


def write_head(vectors: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> None:
    """Weighted ridge regression on standardised vectors."""
    spread = vectors.std(axis=0)
    centre, usual = np.average(vectors, 0, weights), np.average(levels, 0, weights)
    inputs = (vectors - centre) / spread
    gram = (inputs.T * weights) @ inputs + RIDGE * np.eye(len(spread))
    slopes = np.linalg.solve(gram, (inputs.T * weights) @ (levels - usual)) / spread
    slopes = slopes.round(5)
    head = {"credit": CREDIT, "bias": round(usual - centre @ slopes, 5), "weights": slopes.tolist()}
    Path(judges.__file__).with_name(WEIGHTS_FILE).write_text(json.dumps(head) + "\n")


async def fit(data: Path, cache: Path) -> None:
    texts, levels, weights = zip(*examples(data), strict=True)
    vectors = await cached_language_model(cache).vectors(list(map(script_of, texts)), MAX_TOKENS)
    write_head(np.array(vectors, float), np.array(levels), np.array(weights))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--cache", type=Path, default=Path("runs/vectors"))
    asyncio.run(fit(**vars(parser.parse_args())))
