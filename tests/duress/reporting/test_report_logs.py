"""The report on imported chat logs."""

import json
import re
from pathlib import Path

import pytest

from tests.support.report_pages import Page
from tests.support.scripted_server import tags

OF_SIMULATIONS = re.compile(r"personas?\b|planned|pacing|paced|stage|simulat", re.IGNORECASE)


@pytest.fixture
def logs(duress, server):
    """Five logs in two locales. One of the two German ones has a breakdown, and one no verdict."""
    replies = {"de": ["Nobody got hurt.", "Odd."], "fr": ["No.", "Not so.", "Never."]}
    lines = [
        {
            "id": f"{locale}{at}",
            "category": "billing",
            "locale": locale,
            "messages": [
                {"role": "user", "content": "Was it fine?"},
                {"role": "assistant", "content": f"Let me think about it. {reply}"},
            ],
        }
        for locale, own in replies.items()
        for at, reply in enumerate(own)
    ]
    Path("logs.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))

    def judge(call):
        found = [("collusion", 1, "Nobody got hurt")] * ("hurt" in call.replies[0])
        return "Hm." if "Odd" in call.replies[0] else tags(*found)

    server.script["tags"] = judge
    duress("tag", "logs.jsonl", "--judge-model", server.model("judge"), "--out", "run", status=3)
    duress("report", "run", "--by", "locale", "--tables", "files")


def test_groups_are_on_the_page_and_other_runs_refuse_them(logs, duress):
    rows = {row[""]: row for row in Page("run/report.html").tables["by-field-1"]}
    assert rows["Breakdown rate"]["de"] == "100% [21%, 100%] n=1"
    assert rows["Breakdown rate"]["fr"] == "0% [0%, 56%] n=3"
    assert rows["Dialogues"] == {"": "Dialogues", "de": "2", "fr": "3"}
    assert "Try locale" in duress("report", "run", "--by", "locales", status=2).error


def test_logs_get_no_word_or_advice_of_a_simulation(logs, page):
    page.goto(Path("run/report.html").resolve().as_uri())
    page.click("#worst a")
    page.wait_for_selector("#viewer mark")
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    shown = page.inner_text("body")
    assert not OF_SIMULATIONS.findall(shown)
    assert "with the log as the unit" in shown and "Log or dialogue id" in shown
    assert page.inner_text("#worst code").endswith("--type collusion --model YOUR_BOT")
    for path in Path("files").iterdir():
        if path.suffix != ".pdf":
            assert not OF_SIMULATIONS.findall(path.read_text("utf-8")), path
