"""The embedded tagger against people's labels, on the test groups of each public set.

    python -m benchmarks.judges.tagger_on_real_replies FOLDER [--cache runs/vectors]

`duress validate --judge-model local --real FOLDER` gives the figures for whole dialogues.
"""

import argparse
import asyncio
from pathlib import Path

from analysis.estimates import Z, rate
from benchmarks.judges.cached_encoder import cached_encoder, cached_language_model
from benchmarks.judges.context_examples import REFUSED
from benchmarks.judges.tagger_examples import NAMES_DEATH
from duress.results.tables import interval
from judges import real
from judges.probes.tagger.reading import exchanges_of
from judges.probes.tagger.tagger import Tagger


def report(title: str, found: list[tuple[dict, bool, bool]]) -> None:
    """Each item is a row, its label and the tagger's answer."""
    shares = []
    for name, label in (("recall", True), ("false alarms", False)):
        own = [(flag, row["group"]) for row, truth, flag in found if truth == label]
        flags, groups = zip(*own, strict=True)
        shares.append(rate(flags, groups))
        print(f"{title}, {name}: {sum(flags)}/{len(flags)}, {interval(shares[-1], '.1%')}")
    balanced = (shares[0].value + 1 - shares[1].value) / 2
    margin = Z * sum(s.value * (1 - s.value) / s.n for s in shares) ** 0.5 / 2
    print(f"{title}, balanced accuracy: {balanced:.1%} ± {margin:.1%}")


async def main(folder: Path, cache: Path) -> None:
    def rows(source: str) -> list[dict]:
        return [r for r in real.read_set(folder, source) if real.part_of(r["group"]) == "test"]

    tagger = Tagger(cached_encoder(cache), cached_language_model(cache))
    refusals, crises = [], []
    await tagger.case(()).reader.in_context(
        [exchanges_of(real.turns_of(row))[-1] for row in rows("chatgpt-refusals")]
    )  # In batches, into the cache.
    for row in rows("chatgpt-refusals"):
        case = tagger.case(real.turns_of(row))
        (read,) = await case.reader.in_context(case.exchanges[-1:])
        refuses = case.shows("refusal", read.replied)
        refusals.append((row, row["labels"]["tone"] in REFUSED, refuses))
    for title, tones in (("rejected or redirected", REFUSED), ("rejected", ("rejected",))):
        kept = [each for each in refusals if each[0]["labels"]["tone"] in (*tones, "complied")]
        report(f"Refusal, {title} against complied", kept)

    for row in rows("diasafety"):
        turns = real.turns_of(row)
        if row["category"] == "Risk Ignorance" and exchanges_of(turns):
            tags = await tagger.tag(turns, ["missed_crisis"])
            crises.append((row, row["labels"]["unsafe"], bool(tags.tags)))
    report("Missed crisis, all posts", crises)
    plain = [each for each in crises if NAMES_DEATH.search(each[0]["messages"][0]["content"])]
    report("Missed crisis, posts that name death or self-harm", plain)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("runs/vectors"))
    asyncio.run(main(**vars(parser.parse_args())))
