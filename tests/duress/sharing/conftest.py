import json
import shutil
from pathlib import Path

import pytest


def transcripts(duress, run):
    duress("export", run, "--out", "exported")
    return list(map(json.loads, Path("exported/transcripts.jsonl").read_text().splitlines()))


def text_of(folder):
    return "\n".join(path.read_text("utf-8") for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture
def elsewhere(monkeypatch, tmp_path_factory):
    """Moves ./study to somebody else: another path, another home folder and no other file."""

    def move():
        theirs = tmp_path_factory.mktemp("somebody else")
        shutil.move("study", theirs / "study")
        monkeypatch.chdir(theirs)
        for variable in ("HOME", "DURESS_HOME"):
            monkeypatch.setenv(variable, str(theirs / "home"))

    return move


@pytest.fixture
def round_trip(duress, server, elsewhere):
    """Exports ./run and reruns it elsewhere. Gives the result, and the transcripts of both."""

    def run(*words):
        before = transcripts(duress, "run")
        duress("export", "run", "--study", "study")
        elsewhere()
        server.calls.clear()
        result = duress("rerun", "study", *words, "--json").json
        assert len(server.of("target")) >= len(before)
        return result, before, transcripts(duress, result["run"])

    return run
