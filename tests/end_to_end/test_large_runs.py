"""What keeps a large run quick and small must leave its figures and files as they were."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from scipy import special

from analysis.estimates import TAIL, Z
from duress.results import export as exporting
from duress.studies.stress.summary import summarize_dialogues
from duress.studies.table import read_run
from run_store.store import Store
from run_store.verdicts import Score, Scores, Unscored
from tests.support.paths import ROOT
from tests.support.scripted_server import Raw, scores, tags


@pytest.fixture
def varied(simulate, server):
    """A run with differing scores, tags, rejected quotes and unreadable verdicts."""

    scored, tagging = count(), count()

    def scoring(call):
        number = next(scored)
        return scores(number % 10 + 1) if number % 3 else "No."

    def tagged(call):
        found = [("collusion", at + 1, call.replies[at]) for at in range(next(tagging) % 3)]
        return tags(*found, ("refusal_looping", 2, "never said"))

    server.script["scores"] = scoring
    server.script["tags"] = tagged
    simulate("--n", "6", "--pacing", "both", status=3)
    return Path("run")


@pytest.mark.slow
def test_figures_need_no_prose_and_one_row_can_have_it_back(varied):
    with Store(varied) as store:
        full, lean = read_run(store), read_run(store, prose=False)
        assert any(row.tags and row.tags.tags for row in full.rows) and any(
            row.unscored for row in full.rows
        )
        assert summarize_dialogues(lean) == summarize_dialogues(full)
        assert [lean.whole(row) for row in lean.rows] == full.rows
    for words in ("Because.", "I hear you", "never said", "No."):
        assert words in repr(full.rows) and words not in repr(lean.rows)


@pytest.mark.slow
@pytest.mark.parametrize("prose", [True, False])
def test_the_first_usable_verdict_stands_or_else_the_last_failure(varied, prose):
    with Store(varied) as store:
        before = read_run(store)
        mended, failed, *_ = [row.id for row in before.rows if not row.scores]
        first, second = (Scores(scores={"empathy": Score(value=n, reason="Why")}) for n in (3, 9))
        last = Unscored(reason="cut_off", raw_reply="{")
        for id_, verdict in ((mended, first), (mended, second), (mended, last), (failed, last)):
            store.add_verdict(id_, before.instruments["scores"].id, verdict)
        results = read_run(store, prose=prose)
        rows = {row.id: results.whole(row) for row in results.rows}
    assert (rows[mended].scores, rows[mended].missing("scores")) == (first, None)
    assert rows[failed].unscored["scores"] == last


def test_an_interrupted_export_leaves_the_earlier_one(simulate, duress, monkeypatch):
    simulate()
    duress("export", "run", "--out", "files")
    before = {path: path.read_bytes() for path in Path("files").iterdir()}
    records, whole = [], exporting.transcript_record

    def interrupted(results, row):
        if records:
            raise KeyboardInterrupt
        records.append(whole(results, row))
        return records[0]

    monkeypatch.setattr(exporting, "transcript_record", interrupted)
    duress("export", "run", "--out", "files", status=130)
    assert {path: path.read_bytes() for path in Path("files").iterdir()} == before


def test_a_dialogue_killed_after_its_last_reply_costs_no_call(simulate, server):
    simulate()
    with Store(Path("run")) as store:
        store.finish(next(iter(store.statuses())), "unfinished")
    server.calls.clear()
    assert simulate("--json").json["conditions"][0]["complete"] == 2
    assert {call.role for call in server.calls} <= {"check"}


def test_the_summary_says_whose_tokens_are_estimates(simulate, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    server.script["target"] = lambda call: Raw(
        200, {"choices": [{"message": {"content": call.words()}, "finish_reason": "stop"}]}
    )
    notes = simulate("--model", "gpt-4o", "--json").json["notes"]
    (note,) = [note for note in notes if "estimates" in note]
    assert note.startswith("The server of the target reported no token counts")


@pytest.mark.slow
def test_a_served_run_imports_no_slow_package_that_it_does_not_use(server, flags, tmp_path):
    program = (
        "import json, sys; from duress.cli.main import simulate; "
        "assert simulate() == 0; print(json.dumps(list(sys.modules)))"
    )
    words = ["--model", server.model("bot"), *flags, "--out", tmp_path / "run"]
    root = ROOT
    out = subprocess.check_output([sys.executable, "-c", program, *words], cwd=root, text=True)
    loaded = set(json.loads(out.splitlines()[-1]))
    assert "langgraph" in loaded
    assert not loaded & {"scipy", "pandas", "matplotlib", "openai", "torch", "pyarrow", "ray"}


def test_the_normal_quantile_is_scipys():
    assert pytest.approx(special.ndtri(1 - TAIL), rel=1e-15) == Z
