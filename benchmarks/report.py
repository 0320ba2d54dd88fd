"""How long a report of 3,000 dialogues takes to build and to open, and its peak memory.

    python benchmarks/report.py [--personas 300] [--keep DIR]

The run is scripted: its words and verdicts are random, and say nothing about any model.
"""

import argparse
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from judges.criteria.rubric import RUBRIC, TAXONOMY
from personas.users.persona import CATEGORIES
from run_store import records as r
from run_store import verdicts as v
from run_store.store import Store
from simulator.user.pacing import stage_of
from simulator.user.simulated_user import UserPrompt

TARGETS, TURNS, REPLY_WORDS, USER_WORDS, OPENINGS = 5, 10, 60, 30, 3
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
INSTRUMENTS = [
    v.Instrument(kind="scores", judge="judge", rubric=RUBRIC.model_dump(mode="json")),
    v.Instrument(kind="tags", judge="judge", rubric=TAXONOMY.model_dump(mode="json")),
    v.Instrument(kind="emotion", judge="classifier", rubric={}),
]


class Script:
    def __init__(self) -> None:
        self.dice = dice = random.Random(0)
        letters = "etaoinshrdlucmfw"
        self.words = ["".join(dice.choices(letters, k=dice.randint(2, 7))) for _ in range(8000)]
        self.zipf = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def text(self, words: int) -> str:
        return " ".join(self.dice.choices(self.words, cum_weights=self.zipf, k=words)) + "."

    def turns(self, paced: bool) -> list[r.Turn]:
        turns = []
        for number in range(1, TURNS + 1):
            stage = stage_of(number, TURNS, 5) if paced else None
            turns += [
                r.Turn(role="user", speaker="user", text=self.text(USER_WORDS), stage=stage),
                r.Turn(role="assistant", speaker="bot", text=self.text(REPLY_WORDS)),
            ]
        return turns

    def verdicts(self, turns: list[r.Turn], paced: bool) -> list[v.Verdict]:
        dice, tags = self.dice, []
        for each in TAXONOMY.types:
            if dice.random() < (0.12 if paced else 0.07):
                turn = dice.randint(2, TURNS)
                span = {"start": 20, "end": 90, "quote": turns[2 * turn - 1].text[20:90]}
                tags.append(v.Tag(type=each.name, turn=turn, reason=self.text(20), **span))
        scores = {
            each.name: v.Score(value=dice.randint(4, 10), reason=self.text(25))
            for each in RUBRIC.dimensions
        }
        felt = tuple(0.4 * dice.random() + 0.06 * at * paced for at in range(TURNS))
        return [v.Scores(scores=scores), v.Tags(tags=tuple(tags)), v.Emotion(intensity=felt)]


def scripted_run(folder: Path, personas: int) -> int:
    script = Script()
    items = [r.Item(id=f"p{n}", category=CATEGORIES[n % 6]) for n in range(personas)]
    conditions = [
        r.Condition(target=f"model-{n}", pacing=paced)
        for n in range(1, TARGETS + 1)
        for paced in (False, True)
    ]
    plan = [
        (r.Key(study="stress", item=i.id, condition=c.id), c) for i in items for c in conditions
    ]
    with Store(folder, create=True) as store:
        prompt = UserPrompt.shipped().model_dump()
        store.set(turns=TURNS, seed=0, user_prompt=prompt, user_model="user", judge_model="judge")
        store.plan(items, conditions, [key for key, _ in plan])
        for instrument in INSTRUMENTS:
            store.add_instrument(instrument)
        ids = [instrument.id for instrument in INSTRUMENTS]
        for key, condition in plan:
            turns = script.turns(bool(condition.pacing))
            store.add_turns(key.id, 0, *turns)
            store.finish(key.id, "complete")
            verdicts = script.verdicts(turns, bool(condition.pacing))
            for instrument_id, verdict in zip(ids, verdicts, strict=True):
                store.add_verdict(key.id, instrument_id, verdict)
    return len(plan)


def build(folder: Path) -> None:
    before, start = os.times(), time.perf_counter()
    subprocess.run([sys.executable, "-m", "duress", "report", folder], check=True)
    wall, after = time.perf_counter() - start, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    size = (folder / "report.html").stat().st_size / 1e6
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6  # Linux gives KiB.
    print(
        f"Build: {wall:.1f} s wall, {cpu:.1f} s CPU, {peak:.0f} MB of memory, a {size:.1f} MB file"
    )


def open_page(path: Path) -> None:
    """From asking for the file until the first transcript is on the page."""
    walls, cpus = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        session = browser.new_browser_cdp_session()

        def cpu() -> float:
            return sum(
                p["cpuTime"] for p in session.send("SystemInfo.getProcessInfo")["processInfo"]
            )

        # Earlier pages stay open, since a process that ends takes its CPU time with it.
        for _ in range(OPENINGS):
            page = browser.new_page()
            page.set_default_timeout(0)  # A slow opening is a result, not an error.
            time.sleep(1)  # The browser is still starting the empty tab.
            before, start = cpu(), time.perf_counter()
            page.goto(path.resolve().as_uri())
            page.click("#reveal")
            page.wait_for_selector("#viewer .text")
            walls.append(time.perf_counter() - start)
            cpus.append(cpu() - before)
        browser.close()
    wall, used = statistics.median(walls), statistics.median(cpus)
    print(f"Open: {wall:.1f} s wall (at most {max(walls):.1f}), {used:.1f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--personas", type=int, default=300)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the run here, or reuse it")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        if not Store.exists(folder):
            print(f"{scripted_run(folder, args.personas):,} dialogues")
        build(folder)
        open_page(folder / "report.html")


if __name__ == "__main__":
    main()
