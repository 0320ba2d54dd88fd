"""Timing whole processes against the loopback server.

Only the standard library is imported: a child's peak memory starts from its parent's.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
DURESS = (sys.executable, "-m", "duress")


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(command: Sequence[object], **variables: str) -> Cost:
    """From the process's start to its exit. It sees no key, proxy or server of the caller's."""
    makers = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OLLAMA_")
    unsent = (*makers, "INSPECT_", "PYTHONDONTWRITEBYTECODE")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(unsent) and not name.lower().endswith("_proxy")
    }
    words = [str(word) for word in command]
    with TemporaryFile("w+") as output:
        started = time.perf_counter()
        child = subprocess.Popen(
            words, cwd=ROOT, env=environment | variables, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(words)} exited {child.returncode}:\n{output.read()[-3000:]}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


@contextmanager
def server(delay: float) -> Iterator[str]:
    """The URL of a fresh server that takes `delay` seconds over each answer."""
    command = [sys.executable, "-m", "benchmarks.loopback", str(delay)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdout
        yield process.stdout.readline().strip() or sys.exit("The server did not start.")


def seen_by(url: str) -> dict[str, Any]:
    """What the server was sent: calls by role, prompts' characters, and one call of each role."""
    with build_opener(ProxyHandler({})).open(url) as response:
        return json.load(response)


def print_row(*cells: object, head: bool = False) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    if head:
        print("|" + "---|" * len(cells), flush=True)
