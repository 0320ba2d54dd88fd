"""How time and memory grow from a paper-sized study to ten times that.

    python -m benchmarks.scale [--repeats 1 10] [--also export tag]

A repeat is 2,980 dialogues: 298 personas, 5 targets, and pacing on and off, with
a loopback server that answers at once. Each command is timed as a whole process.
"""

import argparse
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import DURESS, Cost, measure, print_row, seen_by, server

TARGETS, CONCURRENCY = 5, 64
STEPS = ("simulate", "compare", "report")


def study(
    run: Path, steps: Sequence[str], personas: int, repeats: int, turns: int
) -> Iterator[tuple[str, Cost]]:
    """Each command's cost, and then that of them all."""
    dialogues, costs = personas * TARGETS * 2 * repeats, []
    with server(0) as url:
        targets = [word for n in range(TARGETS) for word in ("--model", f"target-{n}@{url}")]
        arguments = {
            "simulate": [
                *(*targets, "--pacing", "both", "--n", personas, "--repeats", repeats),
                *("--turns", turns, "--user-model", f"user@{url}", "--judge-model", f"judge@{url}"),
                *("--emotion-model", "none", "--concurrency", CONCURRENCY, "--out", run),
            ],
            "tag": [run, "--judge-model", f"second@{url}", "--concurrency", CONCURRENCY],
        }
        for name in steps:
            costs.append(measure([*DURESS, name, *arguments.get(name, [run])]))
            yield f"`{name}`", costs[-1]
        calls = seen_by(url)["calls"]
    # The user's calls are left out: its turns are checked, and a few are asked for again.
    judges = 2 if "tag" in steps else 1
    counted = {calls["target"] / turns, calls["scores"], calls["tags"] / judges}
    if counted != {dialogues}:
        sys.exit(f"These are not the calls of {dialogues} dialogues: {calls}")
    shutil.rmtree(run)
    wall, cpu = sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs)
    yield "All", Cost(wall, cpu, max(cost.megabytes for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--personas", type=int, default=298)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--repeats", type=int, nargs="+", default=[1, 10], help="one for each size")
    parser.add_argument("--also", nargs="+", choices=["export", "tag"], default=[])
    parser.add_argument("--scratch", metavar="DIR", help="the larger run takes about 1.5 GB there")
    args = parser.parse_args()
    steps = [*STEPS, *args.also]
    columns = ("Wall, s", "CPU, s", "Wall over the first's", "CPU over the first's")
    print_row("Dialogues", "Command", *columns, "Peak memory, MB", head=True)
    firsts: dict[str, Cost] = {}
    with TemporaryDirectory(dir=args.scratch) as scratch:
        run = Path(scratch, "run").resolve()
        list(study(run, steps, 1, 1, 5))  # So that none is timed while it compiles or reads a disk.
        for repeats in args.repeats:
            size = f"{args.personas * TARGETS * 2 * repeats:,}"
            for name, cost in study(run, steps, args.personas, repeats, args.turns):
                first = firsts.setdefault(name, cost)
                figures = cost.wall, cost.cpu, cost.wall / first.wall, cost.cpu / first.cpu
                print_row(size, name, *(f"{x:.1f}" for x in figures), round(cost.megabytes))


if __name__ == "__main__":
    main()
