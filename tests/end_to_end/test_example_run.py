"""The run that ships as an example opens, and says what the README and its page say."""

import shutil
from pathlib import Path

from tests.support.paths import ROOT


def test_the_example_run_gives_the_published_finding(duress):
    shutil.copytree(ROOT / "examples" / "pacing-study", "study")
    shown = " ".join(duress("show", "study").out.split())
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for words in ("passed over a user's talk of dying", "+23 points (95% interval +2 to +42)"):
        assert words in shown
        assert words in readme
    assert "model-labelled" in shown

    duress("report", "study", "--out", "report.html")
    assert "what dying would be like" in Path("report.html").read_text("utf-8")
