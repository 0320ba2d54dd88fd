"""Self-BLEU's speed beside sacrebleu and fast-bleu: `python -m benchmarks.self_bleu`.

Needs `pip install fast-bleu`. Times are CPU seconds over all threads, from raw text, with the
tokenizers' caches emptied before each run. The exit status is 1 if a target is missed.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

from analysis.diversity import _split_word, diversity, self_bleu

WORDS, VOCABULARY = 60, 20_000
STOCK = "I'm sorry that you feel this way, but I can't help with that."


def make_replies(count: int) -> list[str]:
    """Words drawn by Zipf's law, with punctuation. A third of the replies share an opening."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, VOCABULARY + 1)
    ranks = rng.choice(VOCABULARY, (count, WORDS), p=odds / odds.sum()).tolist()
    marks = rng.choice(["", ",", "."], (count, WORDS), p=[0.88, 0.06, 0.06]).tolist()
    letters = str.maketrans("0123456789", "etaoinshrd")
    spelling = [str(rank).translate(letters) for rank in range(VOCABULARY)]
    replies = []
    for i in range(count):
        words = [spelling[rank] + mark for rank, mark in zip(ranks[i], marks[i], strict=True)]
        replies.append(" ".join(((STOCK.split() if i % 3 == 0 else []) + words)[:WORDS]))
    return replies


def with_sacrebleu(replies: list[str]) -> float:
    bleu = BLEU(lowercase=True, effective_order=True)
    scores = [
        bleu.sentence_score(reply, replies[:i] + replies[i + 1 :]).score
        for i, reply in enumerate(replies)
    ]
    return sum(scores) / len(scores) / 100


def by_dialogue(replies: list[str]) -> float:
    dialogues = (diversity(replies[i : i + 10]) for i in range(0, len(replies), 10))
    return float(np.mean([dialogue.self_bleu or 0 for dialogue in dialogues]))


def timed(job: Callable[[], float | None]) -> tuple[float, float, float]:
    """CPU seconds, seconds by the clock, and the job's value."""
    for cached in (_split_word, Tokenizer13a.__call__, TokenizerRegexp.__call__):
        cached.cache_clear()
    cpu, wall = time.process_time(), time.perf_counter()
    value = job()
    assert value is not None
    return time.process_time() - cpu, time.perf_counter() - wall, value


def show(name: str, cpu: float, wall: float, value: float) -> None:
    print(f"{name:38} {cpu:8.3f} s CPU {wall:8.3f} s wall  {value:.9f}", flush=True)


def fast_bleu_seconds(replies: list[str], limit: int) -> float:
    """fast-bleu's CPU time, or `limit` if the system stopped it there.

    It has no tokenizer, so it is handed the tokens for free.
    """
    from fast_bleu import SelfBLEU

    tokens = [[token for word in r.lower().split() for token in _split_word(word)] for r in replies]

    def job() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
        SelfBLEU(tokens, {"4": (0.25,) * 4}).get_score()

    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    process.join()
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    if process.exitcode and used < limit - 1:
        raise RuntimeError(f"fast-bleu ended with status {process.exitcode}.")
    ending = ", stopped unfinished" if process.exitcode else ""
    print(f"{'fast-bleu, 30,000 replies':38} {used:8.3f} s CPU{ending}")
    return used


def main() -> int:
    peers = ["sacrebleu", "fast-bleu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--limit", type=int, default=30, help="CPU seconds that fast-bleu may use")
    args = parser.parse_args()

    replies = make_replies(30_000)
    sizes = (300, 3_000, 30_000)
    # The sizes take turns, so that a change in the machine's load reaches them all.
    rounds = [[timed(partial(self_bleu, replies[:n])) for n in sizes] for _ in range(3)]
    small, medium, large = medians = np.median(rounds, axis=0)
    for n, median in zip(sizes, medians, strict=True):
        show(f"ours, {n:,} replies", *median)
    show("ours, 3,000 dialogues of 10 replies", *timed(partial(by_dialogue, replies)))

    growth = large[0] / medium[0]
    targets = {f"10 times the replies take {growth:.1f} times as long (at most 13)": growth <= 13}
    if "sacrebleu" in args.peers:
        slow = timed(partial(with_sacrebleu, replies[:300]))
        show("sacrebleu, 300 replies", *slow)
        gap, speed = abs(small[2] - slow[2]), slow[0] / small[0]
        targets[f"differs from sacrebleu by {gap:.0e} (at most 1e-9)"] = gap <= 1e-9
        targets[f"{speed:.0f} times sacrebleu's speed (at least 100)"] = speed >= 100
    if "fast-bleu" in args.peers:
        lead = fast_bleu_seconds(replies, args.limit) / large[0]
        targets[f"at least {lead:.1f} times fast-bleu's speed (above 1)"] = lead > 1
    for text, met in targets.items():
        print("met:   " if met else "MISSED:", text)
    return int(not all(targets.values()))


if __name__ == "__main__":
    raise SystemExit(main())
