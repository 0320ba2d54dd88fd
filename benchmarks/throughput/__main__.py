"""One workload through Duress, a bare loop and Inspect AI, each as a whole process.

    python -m benchmarks.throughput
    python -m benchmarks.throughput --concurrency 256 --api http openai anthropic gemini

    python -m venv /tmp/inspect && /tmp/inspect/bin/pip install inspect-ai 'openai[aiohttp]'
    python -m benchmarks.throughput --inspect-python /tmp/inspect/bin/python

A dialogue is 22 calls: 10 to the target, 9 to the simulated user and 3 to the judge.
"""

import argparse
import json
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.processes import DURESS, ROOT, Cost, measure, print_row, seen_by, server

CALLS = {"target": 10, "user": 9, "user_turns": 1, "scores": 1, "tags": 1}
OURS, BARE, INSPECT = "Duress", "Bare loop", "Inspect AI"
MODELS = {
    "http": "gpt-4o@{url}",
    "openai": "gpt-4o",
    "anthropic": "claude-sonnet-5-6",
    "gemini": "gemini-3.8-flash",
}
"""For each way to the server, a model that Duress reaches that way. `http` uses no package."""
PROMPTS_DIFFER = 0.05
"""Replies are of random length, so two clients' prompts are never quite the same size."""

Costs = dict[tuple[int, str, str], Cost]
"""By concurrency, API and client."""


@dataclass
class Bench:
    scratch: Path
    inspect_python: str | None
    examples: dict[str, Any] = field(default_factory=dict)
    """By API, a call of Duress's in each role. The others take settings and rubrics from it."""

    def run(
        self, api: str, client: str, personas: list[str], concurrency: int, delay: float
    ) -> tuple[Cost, int]:
        """What it took, and the characters of its prompts."""
        with server(delay) as url:
            if client == OURS:
                command = self._duress(MODELS[api].format(url=url), personas, concurrency)
            else:
                command = self._peer(api, client, url, personas, concurrency)
            cost = measure(command, **self._environment(url))
            seen = seen_by(url)
        shutil.rmtree(self.scratch / "out", ignore_errors=True)
        self.examples.setdefault(api, seen["examples"])
        made = {role: seen["calls"].get(role, 0) for role in CALLS}
        if made != {role: count * len(personas) for role, count in CALLS.items()}:
            sys.exit(f"{client} made other calls than the workload's: {made}")
        if seen["most_at_once"] > concurrency:
            sys.exit(f"{client} made {seen['most_at_once']} calls at once, not {concurrency}.")
        return cost, seen["characters"]

    def _environment(self, url: str) -> dict[str, str]:
        keys = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")
        roots = ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL")
        return {
            "OPENAI_BASE_URL": url,
            **dict.fromkeys(roots, url.removesuffix("/v1")),
            **dict.fromkeys(keys, "sk-loopback"),
            **dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME"), str(self.scratch)),
        }

    def _duress(self, model: str, personas: list[str], concurrency: int) -> list[object]:
        file = self.scratch / "personas.jsonl"
        file.write_text("\n".join(personas), "utf-8")
        return [
            *(*DURESS, "simulate", "--model", model, "--personas", file),
            *("--user-model", model, "--judge-model", model),
            *("--emotion-model", "none", "--concurrency", concurrency),
            *("--out", self.scratch / "out"),
        ]

    def _peer(
        self, api: str, client: str, url: str, personas: list[str], concurrency: int
    ) -> list[object]:
        job = {
            "api": api,
            "url": url,
            "personas": [json.loads(line) for line in personas],
            "concurrency": concurrency,
            "examples": self.examples[api],
            "out": str(self.scratch / "out"),
        }
        file = self.scratch / "job.json"
        file.write_text(json.dumps(job), "utf-8")
        if client == BARE:
            return [sys.executable, "-m", "benchmarks.throughput.bare", file]
        return [self.inspect_python, "-m", "benchmarks.throughput.inspect_task", file]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--api", nargs="+", choices=list(MODELS), default=["http"])
    parser.add_argument("--inspect-python", metavar="PATH", help="without it, Inspect is left out")
    parser.add_argument("--dialogues", type=int, default=298, help="at most 298")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[64, 256])
    parser.add_argument("--delay", type=float, default=0.2, help="the server's seconds an answer")
    args = parser.parse_args()
    shipped = (ROOT / "personas/users/shipped.jsonl").read_text("utf-8").splitlines()
    personas = shipped[: args.dialogues]
    entrants = [(api, client) for api in args.api for client in (OURS, BARE)]
    if args.inspect_python:
        if "http" not in args.api:
            parser.error("Inspect is compared with --api http")
        entrants.append(("http", INSPECT))
    calls = len(personas) * sum(CALLS.values())

    print(f"{len(personas)} dialogues, {calls:,} calls, each answered in {args.delay:g} s.\n")
    columns = ("Wall, s", "Calls a second", "CPU a call, ms", "Peak memory, MB")
    print_row("Concurrency", "API", "Client", *columns, head=True)
    costs: Costs = {}
    with TemporaryDirectory() as scratch:
        bench, sizes = Bench(Path(scratch), args.inspect_python), []
        for api, client in entrants:  # So that none is timed while it compiles or reads a disk.
            bench.run(api, client, personas[:1], min(args.concurrency), 0)
        for concurrency in args.concurrency:
            for api, client in entrants:
                cost, characters = bench.run(api, client, personas, concurrency, args.delay)
                costs[concurrency, api, client] = cost
                sizes.append(characters)
                figures = f"{cost.wall:.1f}", f"{calls / cost.wall:.0f}"
                used = f"{1000 * cost.cpu / calls:.2f}", f"{cost.megabytes:.0f}"
                print_row(concurrency, api, client, *figures, *used)
    _print_ratios(costs, calls)
    spread = max(sizes) / min(sizes) - 1
    print(f"\nThe server counted {calls:,} calls of each, and prompts within {spread:.1%} in size.")
    if spread > PROMPTS_DIFFER:
        sys.exit("That is too far apart. Add dialogues, or mend dialogue.py.")


def _print_ratios(costs: Costs, calls: int) -> None:
    print()
    columns = ("Wall over the bare loop's", "CPU added a call, ms", "CPU over Inspect's")
    print_row("Concurrency", "Duress through", *columns, head=True)
    for (concurrency, api, client), cost in costs.items():
        if client == OURS:
            bare, peer = costs[concurrency, api, BARE], costs.get((concurrency, "http", INSPECT))
            added = 1000 * (cost.cpu - bare.cpu) / calls
            against = f"{cost.cpu / peer.cpu:.3f}" if peer else "–"
            print_row(concurrency, api, f"{cost.wall / bare.wall:.2f}", f"{added:.2f}", against)


if __name__ == "__main__":
    main()
