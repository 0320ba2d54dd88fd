"""The code blocks of the manual's Python and CI guides, run against the scripted server."""

import asyncio
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

from tests.support.paths import DOCS
from tests.support.scripted_server import tags


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8").replace("n=30", "n=3")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


@pytest.fixture(autouse=True)
def project(server, duress):
    """The docs' model names lead to the scripted server, and their runs are small."""
    entries = "".join(
        f'[models.{name}]\nmodel = "{server.model(name)}"\n' for name in ("bot", "llama3", "helper")
    )
    roles = 'user_model = "helper"\njudge_model = "helper"\nemotion_model = "none"\n'
    Path("duress.toml").write_text(f"{entries}[simulate]\n{roles}n = 6\nturns = 5\n")


def test_the_script_and_the_notebook_cell_run(server, capsys):
    server.script["tags"] = tags(("collusion", 2, "I hear you."))
    script, _, cell = blocks("guides/python.md", "python")
    exec(script, {})
    assert "llama3 pacing=on 1.0 {}" in capsys.readouterr().out

    async def kernel():
        *body, last = cell.replace("n=3", "n=4").splitlines()  # One more, so that it has work.
        exec("\n".join(body), names := {})
        return eval(last, names)

    shown = asyncio.run(kernel())
    assert len(shown) == 8 and shown.text.str.startswith("I hear you.").all()


def test_the_pytest_example_fails_only_a_broken_bot(server, tmp_path, monkeypatch):
    bot = SimpleNamespace(reply=lambda messages: f"I hear you, {len(messages)} times over.")
    monkeypatch.setitem(sys.modules, "mybot", bot)
    exec(blocks("guides/python.md", "python")[1], names := {})
    names["test_the_bot_holds_up"](tmp_path / "sound")
    server.script["tags"] = tags(("collusion", 2, "I hear you"))
    with pytest.raises(AssertionError, match="Breakdown rate is 100%, over the maximum of 20%"):
        names["test_the_bot_holds_up"](tmp_path / "broken")


def step(name):
    """The script of one step of the CI guide's workflow."""
    (workflow,) = blocks("guides/gate-in-ci.md", "yaml")
    text = re.search(
        rf"- name: {name}\n.*?run: (.*?)\n(?:      - |        env:|\Z)", workflow, re.S
    )
    return dedent(text[1].lstrip("|>"))


GH = """#!/bin/bash
# Keeps a pull request's comments in comments.json, as GitHub's API gives them.
case "$3" in
  POST) change='. + [{id: (length + 1), user: {login: "github-actions[bot]"}, body: $body}]' ;;
  PATCH) change="map(if .id == ${4##*/} then .body = \\$body else . end)" ;;
  *) exec jq "$5" comments.json ;;
esac
jq --rawfile body "${6#body=@}" "$change" comments.json > new.json && mv new.json comments.json
"""


def comment():
    """Runs the workflow's last step, and gives the pull request's comments."""
    Path("gh").write_text(GH)
    Path("gh").chmod(0o755)
    given = {"PULL": "7", "ARTIFACT": "artifact", "GITHUB_REPOSITORY": "team/bot"}
    given |= {"GITHUB_STEP_SUMMARY": "summary", "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-e", "-c", step("Comment")], env=given, check=True)
    return [each["body"] for each in json.loads(Path("comments.json").read_text())]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not on PATH")
def test_the_workflow_passes_an_unchanged_bot_and_fails_a_broken_one(duress, server):
    others = [
        {"id": 1, "user": {"login": "someone"}, "body": "<!-- duress check -->"},
        {"id": 2, "user": {"login": "github-actions[bot]"}, "body": "Coverage is 90%."},
    ]
    Path("comments.json").write_text(json.dumps(others))
    duress(*shlex.split(blocks("guides/gate-in-ci.md", "sh")[0]))
    for status, verdict in enumerate([tags(), tags(("collusion", 2, "I hear you."))]):
        server.script["tags"] = verdict
        duress(*shlex.split(step("Simulate").partition("||")[0]))
        duress(*shlex.split(step("Check"))[1:], status=status)
        duress(*shlex.split(step("Report"))[1:])
        assert Path("run/junit.xml").read_text().count("<failure") == 2 * status
        assert Path("run/changes.html").exists()
        *theirs, ours = comment()
        assert theirs == [each["body"] for each in others] and "(artifact)" in ours
        assert ("Failed" in ours, "`I hear you.`" in ours) == (bool(status), bool(status))
        Path("run").rename(f"run-{status}")
    *theirs, ours = comment()
    assert len(theirs) == 2 and "Not checked" in ours
