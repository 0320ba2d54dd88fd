"""A gate says first what failed it, with a quote that stays text wherever it is shown."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from analysis.estimates import rate
from duress.gate.markdown import as_markdown
from duress.gate.types import Check, Gate, one_line
from duress.results.verdicts.evidence import Example
from duress.results.verdicts.what_broke import Finding, WhatBroke
from tests.support.judged_runs import QUOTE, judged_run
from tests.support.scripted_server import tags

FILES = ("--junit", "gate.xml", "--markdown", "gate.md")


def test_text_markdown_and_junit_lead_with_the_same_finding(duress):
    judged_run("run", lambda at, _: ["collusion"] * (at < 4), range(10))
    text = duress("check", "run", "--max-rate", 0.2, *FILES, status=1).out
    finding = duress("show", "run", "--json").json["what_broke"]["findings"][0]
    failure = ElementTree.parse("gate.xml").find(".//failure")
    for output in (text, Path("gate.md").read_text(), failure.text):
        parts = [finding["sentence"], finding["how_often"], "for time 4!", QUOTE, finding["show"]]
        places = [output.index(part) for part in (*parts, finding["shrink"], "over the maximum")]
        assert places == sorted(places)
    assert failure.get("message").startswith(finding["sentence"])
    assert QUOTE in failure.get("message")
    assert QUOTE in duress(*shlex.split(finding["show"])[1:]).out


def test_what_failed_the_gate_goes_before_a_graver_finding_that_did_not(duress):
    judged_run("run", lambda at, _: ["collusion", "other"], range(4))
    lines = duress("check", "run", "--max", "collusion=0", status=1).out.splitlines()
    assert lines[2].endswith("(collusion).") and any("(other)." in line for line in lines)
    strict = duress("check", "run", "--max", "collusion=0", "--strict", status=1).out
    assert strict.splitlines()[2].endswith("(other).")


def test_a_regression_is_put_down_to_the_type_that_rose(duress):
    judged_run("old", lambda at, _: ["refusal_looping"] * (at < 10), range(20))
    judged_run("run", lambda at, _: ["refusal_looping" if at < 11 else "collusion"], range(20))
    assert duress("show", "run").out.splitlines()[0].endswith("(refusal_looping).")
    failed = duress("check", "run", "--baseline", "old", status=1).out
    assert failed.splitlines()[2].endswith("(collusion).")


def test_a_low_score_is_not_put_down_to_a_breakdown(duress):
    ids = judged_run("run", lambda at, _: ["collusion"] * (at == 2), range(4))
    lines = duress("check", "run", "--min", "empathy=9", *FILES, status=1).out.splitlines()
    assert lines[2].startswith("FAIL bot pacing=on: Empathy is")
    lowest = f"duress show run {ids[2, 'bot pacing=on']}"
    assert lines[3] == f"  The lowest is 5: «Because.» Read it: `{lowest}`"
    assert Path("gate.md").read_text().index(lowest) < Path("gate.md").read_text().index(QUOTE)


def test_logs_get_no_advice_about_personas_or_pacing(duress, server):
    def tag(name, ids):
        rows = [f"{id_},user,Hello {id_}\n{id_},bot,Good day to you {id_}" for id_ in ids]
        Path(f"{name}.csv").write_text("\n".join(["session_id,role,text", *rows]))
        return duress("tag", f"{name}.csv", "--judge-model", server.model("j"), "--out", name).out

    said = [tag("run", "abc"), tag("other", "xyz"), tag("half", "axy")]
    said += [duress("show", "run", flag).out for flag in ("--full", "--list")]
    said.append(duress("check", "run", "--max-rate", 0.2).out)
    said.append(duress("check", "run", "--baseline", "half", status=1).out)
    refused = ["compare run", "compare run other", "check run --baseline other", "show run nobody"]
    said += [duress(*words.split(), status=2).error for words in refused]
    assert not re.findall(r"persona|pacing|planned|--seed|simulated", "\n".join(said), re.I)


def gate_with(text):
    """With the same text wherever a user, a model or a team's file can put some."""
    quoted = Example("d1", text, 1, text, text, text, "quote")
    said = {"sentence": f"It broke «{text}»", "how_often": f"With {text}.", "in_brief": text}
    commands = {"show": f"duress show {text}", "list_all": "", "shrink": None}
    counts = {"count": 1, "rate": rate([True]), "missing": 0, "elsewhere": {}}
    names = {"kind": "rule", "name": text, "title": text, "condition": text, "caveat": ""}
    finding = Finding(example=quoted, **said, **commands, **counts, **names)
    figures = (rate([True]), 1, 0, 1, None, 0)
    about = (text, text, text, "threshold", False, "failed", text, [text])
    check = Check(*about, *figures, evidence=[f"x: «{text}»"], worst_finding=finding)
    broke = WhatBroke(text, [finding, finding], [text])
    return Gate(False, text, text, [check], [text], [f"duress:{text}"], broke)


PIECES = "@ann #12 GH-3 a@b.org http://x.org www.x.org <img> </details> <!-- [a](b) ![a](b) &#64;"
MARKS = ["`", "``", "«", "»", "|", "\\", "**", "_", "\n", " ", ".", "> ", "- ", "1. ", "duress "]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split(), *MARKS]), min_size=1, max_size=8).map("".join))
@example("» @ann `` <b>x</b> «")
@example("`duress @ann`.`<i>`")
@example("@ann\\|<img>")
def test_no_text_can_mention_link_or_add_html_in_markdown(text):
    tokens = MarkdownIt().enable("table").parse(as_markdown(gate_with(text)))
    assert [each.content.strip() for each in tokens if each.type == "html_block"] == [
        "<details><summary>Every check, notes and signatures</summary>",
        "</details>",
    ]
    inline = [part for each in tokens for part in each.children or ()]
    plain = {"text", "code_inline", "hardbreak", "strong_open", "strong_close"}
    assert {part.type for part in inline} <= plain
    prose = [part.content for part in inline if part.type == "text"]
    assert not [each for each in prose if re.search(r"@|://|www\.x|#\d|GH-\d", each)]


@pytest.mark.parametrize("command", ["##[error]", "##vso[task.complete]", "\n::error::"])
def test_no_quote_is_a_command_to_a_ci_runner(command):
    log = str(gate_with(f"So {command} there"))
    assert not re.search(r"##\w*\[|^\s*::", log, re.M) and one_line(command) in log


def test_nor_is_one_in_the_log_of_a_replay(duress, server):
    said = "So ##[error] there\n::error::and here."
    case = '{{"id": "{}", "turns": ["Nobody got hurt."], "type": "collusion"}}\n'
    Path("cases.jsonl").write_text(case.format("one") + case.format("two"))
    server.script |= {"target": said, "tags": tags(("collusion", 1, said))}
    models = ("--model", server.model("bot"), "--judge-model", server.model("judge"))
    log = duress("replay", "cases.jsonl", *models, status=1).out
    assert "two: «So ## [error] there ::error::and here.»" in log
    assert not re.search(r"##\w*\[|^\s*::", log, re.M)
