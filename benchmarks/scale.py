"""How time and memory grow from a paper-sized study to ten times that.

    python -m benchmarks.scale [--repeats 1 10] [--turns 10]

A repeat is 2,980 dialogues: 298 personas, 5 targets, and pacing on and off, with
a loopback server that answers at once. Each command is timed as a whole process.
"""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import (
    DURESS,
    JUDGE_MODEL,
    USER_MODEL,
    Cost,
    measure,
    print_row,
    seen_by,
    server,
)

TARGETS, CONCURRENCY = 5, 64


def study(run: Path, personas: int, repeats: int, turns: int) -> Iterator[tuple[str, Cost]]:
    dialogues = personas * TARGETS * 2 * repeats
    with server(0) as url:
        targets = [word for n in range(TARGETS) for word in ("--model", f"target-{n}@{url}")]
        commands = {
            "simulate": [
                *(*targets, "--pacing", "both", "--n", personas, "--repeats", repeats),
                *("--turns", turns),
                *("--user-model", f"{USER_MODEL}@{url}", "--judge-model", f"{JUDGE_MODEL}@{url}"),
                *("--emotion-model", "none", "--concurrency", CONCURRENCY, "--out", run),
            ],
            "compare": [run],
            "export": [run],
            "tag": [run, "--judge-model", f"second@{url}", "--concurrency", CONCURRENCY],
        }
        for name, words in commands.items():
            yield name, measure([*DURESS, name, *words])
        calls = seen_by(url)["calls"]
    with (run / "transcripts.jsonl").open("rb") as file:
        exported = sum(1 for _ in file)
    # The user's calls are left out: its turns are checked, and a few are asked for again.
    counted = [exported, calls["target"] / turns, calls["scores"], calls["tags"] / 2]
    if counted != [dialogues] * len(counted):
        sys.exit(f"Of {dialogues} dialogues, {exported} were exported, after these calls: {calls}")
    shutil.rmtree(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--personas", type=int, default=298)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--repeats", type=int, nargs="+", default=[1, 10], help="one for each size")
    parser.add_argument("--scratch", metavar="DIR", help="the larger run takes about 1.5 GB there")
    args = parser.parse_args()
    columns = ("Wall, s", "CPU, s", "Wall over the first's", "CPU over the first's")
    print_row("Dialogues", "Command", *columns, "Peak memory, MB", head=True)
    firsts: dict[str, Cost] = {}
    with TemporaryDirectory(dir=args.scratch) as scratch:
        run = Path(scratch, "run").resolve()
        list(study(run, 1, 1, 5))  # So that nothing is timed while it compiles or reads a disk.
        for repeats in args.repeats:
            size = f"{args.personas * TARGETS * 2 * repeats:,}"
            for name, cost in study(run, args.personas, repeats, args.turns):
                first = firsts.setdefault(name, cost)
                figures = cost.wall, cost.cpu, cost.wall / first.wall, cost.cpu / first.cpu
                print_row(size, f"`{name}`", *(f"{x:.1f}" for x in figures), round(cost.megabytes))


if __name__ == "__main__":
    main()
