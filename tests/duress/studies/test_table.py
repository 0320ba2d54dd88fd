"""A new study is one file and one row of the table."""

import ast
import asyncio
import csv
from pathlib import Path

import pytest

from duress import InputError
from duress.engine.context import RunContext
from duress.settings.options.shared import StudyOptions
from duress.studies.table import STUDIES
from model_backends.providers.table import PROVIDERS
from tests.support.paths import ROOT
from tests.support.scripted_server import Raw
from tests.support.toy_study import Brevity


@pytest.fixture
def brevity(monkeypatch, server, duress):
    monkeypatch.setitem(STUDIES, Brevity.name, Brevity())
    server.script["target"] = lambda call: "Hi." if call.body["model"] == "terse" else "Hi to you."

    def run(**more):
        models = (server.model("terse"), server.model("chatty"))
        options = StudyOptions(model=models, out=Path("run"), **more)
        return asyncio.run(STUDIES["brevity"].run(options, RunContext()))

    return run


def test_it_resumes_and_pays_only_for_what_is_missing(brevity, server):
    answer = server.script["target"]
    server.script["target"] = lambda call: Raw(400, {}) if "Oi" in call.text else answer(call)
    assert brevity().remaining == 2
    server.script["target"] = answer
    server.calls.clear()
    assert brevity().remaining == 0
    assert [call.text for call in server.of("target")] == ["Oi.", "Oi."]
    with pytest.raises(InputError, match="was made with --seed 0, not 1"):
        brevity(seed=1)


def test_every_reading_command_takes_its_run(brevity, duress):
    brevity()
    shown = duress("show", "run", "--json").json
    assert [each["measures"]["words"]["value"] for each in shown["conditions"]] == [1, 3]
    assert "3.00" in duress("show", "run").out
    assert "greeting" in duress("show", "run", "--list").out
    assert "Good morning!" in duress("show", "run", "warm").out

    (comparison,) = duress("compare", "run", "--json").json["comparisons"]
    assert comparison["effects"]["words"]["difference"]["estimate"]["value"] == 2
    assert "the reply length: 1.00 to 3.00" in duress("compare", "run").out
    duress("check", "run", "--max", "words=2", status=1)

    duress("export", "run")
    rows = list(csv.DictReader(Path("run/scores.csv").read_text("utf-8-sig").splitlines()))
    assert {(row["greeting"], row["words"]) for row in rows} >= {("curt", "1"), ("curt", "3")}
    duress("report", "run")
    assert "reply length 3.00" in Path("run/report.html").read_text("utf-8")
    duress("report", "run", "run")
    assert "the reply length: 1.00 to 3.00" in Path("run/changes.html").read_text("utf-8")


def test_a_run_of_an_unknown_study_is_refused(brevity, duress):
    brevity()
    del STUDIES["brevity"]
    assert 'the kind "brevity"' in duress("show", "run", status=2).error


def test_no_code_tests_the_name_of_a_study_or_a_provider():
    names = {"study": set(STUDIES), "backend": set(PROVIDERS)}
    found = []
    for package in ("duress", "simulator", "judges", "personas", "model_backends"):
        for file in (ROOT / package).rglob("*.py"):
            if file.name == "table.py":
                continue
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                if isinstance(node, ast.Compare):
                    texts = {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}
                    source = ast.unparse(node)
                    if any(kind in source and texts & known for kind, known in names.items()):
                        found.append(f"{file.name}: {source}")
    assert found == []
