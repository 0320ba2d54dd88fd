import json
import os
import sys
from dataclasses import dataclass
from datetime import date

import pytest

from duress.cli.main import main
from tests.support.browser import browser, page, tabs  # noqa: F401
from tests.support.scripted_server import Server

MAKERS = ("OPENAI_", "OLLAMA_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "AZURE_OPENAI_", "OPENROUTER_")
SLOW_FIXTURES = {"page", "browser", "transformers", "train", "refusal"}
"""They start a browser, load a model or write huge files."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_ignore_collect(collection_path, config):
    """The quick tests do not even import a slow module, since that may import torch or Ray."""
    if config.option.markexpr == "not slow" and collection_path.match("test_*.py"):
        return "\npytestmark = pytest.mark.slow\n" in collection_path.read_text("utf-8") or None
    return None


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's keys, servers or stored validations."""
    for name in list(os.environ):
        if name.startswith((*MAKERS, "DURESS_LAUNCHER")):
            monkeypatch.delenv(name)
    # GPT-4o is the default only until its shutdown date, so the tests keep to a day before that.
    monkeypatch.setattr("model_backends.providers.retirements.today", lambda: date(2026, 12, 1))
    monkeypatch.setattr(sys, "path", sys.path.copy())  # Loading a bot adds its folder.
    monkeypatch.setenv("DURESS_HOME", str(tmp_path / "home"))


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that bad input gets."""
        (line,) = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert "Traceback" not in self.err
        return line


@pytest.fixture
def duress(capsys, monkeypatch, tmp_path):
    """The real command line, in an empty folder. `status` is the exit status to expect."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        outcome = Outcome(code, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture
def flags(server):
    """A small run against the scripted server, into ./run. A later flag overrides one of these."""
    return [
        *("--user-model", server.model("actor"), "--judge-model", server.model("judge")),
        *("--n", "2", "--turns", "5", "--emotion-model", "none", "--out", "run"),
    ]


@pytest.fixture
def simulate(duress, server, flags):
    def run(*words, status=0):
        target = [] if "--model" in words else ["--model", server.model("bot")]
        usual = list(flags)
        if "--judge-model" in words:  # Both together would be a panel.
            at = usual.index("--judge-model")
            del usual[at : at + 2]
        return duress("simulate", *target, *usual, *words, status=status)

    return run
