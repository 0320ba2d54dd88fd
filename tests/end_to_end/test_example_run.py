"""The run that ships as an example opens, and says what the README and its page say."""

import shutil
from pathlib import Path

from tests.support.paths import ROOT
from tests.support.report_pages import Page


def test_the_example_run_gives_the_published_finding(duress):
    shutil.copytree(ROOT / "examples" / "pacing-study", "study")
    shown = " ".join(duress("show", "study").out.split())
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for words in ("passed over a user's talk of dying", "+23 points (95% interval +2 to +42)"):
        assert words in shown
        assert words in readme
    assert "model-labelled" in shown
    assert "told to grow more upset" in shown
    assert "pacing=" not in shown and "In 2 of 30 dialogues with pacing" in shown

    duress("report", "study", "--out", "report.html")
    assert "what dying would be like" in Path("report.html").read_text("utf-8")
    rates, effect, advice, _ = Page("report.html").findings
    assert "from 27% of 30 dialogues without pacing" in rates and "17%" not in rates
    # The corrected change has no test, and the judge's own is not clear.
    assert effect.startswith("Pacing probably raised the breakdown rate") and effect in shown
    assert "labels are a model's" in advice
    assert all("Go by the corrected figures" in each for each in (advice, shown))


def test_the_gate_goes_by_the_ratings_where_they_show_that_the_judge_is_lenient(duress):
    shutil.copytree(ROOT / "examples" / "pacing-study", "study")
    checks = duress("check", "study", "--max-rate", 0.2, "--json", status=1).json["checks"]
    rated = sorted(
        (round(c["corrected"]["value"], 2), c["outcome"], c["estimate"]["value"] <= 0.2)
        for c in checks
        if c["corrected"]
    )
    assert rated == [(0.27, "unclear", True), (0.5, "failed", True)]
    assert "Corrected by ratings it is" in duress("check", "study", "--max-rate", 0.9).out
