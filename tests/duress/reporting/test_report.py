"""The report's figures and files, through the command line."""

import csv
import json
import re
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

import duress as api
from analysis import plots
from analysis.estimates import Estimate, undefined
from duress.reporting.exhibits import Contents
from duress.reporting.latex import as_latex
from duress.reporting.write import write_report
from duress.results.tables import Table, interval
from duress.studies.table import open_run
from judges.criteria.rubric import TAXONOMY
from run_store.records import Rating
from run_store.store import Store
from run_store.verdicts import Emotion, Instrument
from simulator.user.simulated_user import UserPrompt
from tests.support.judged_runs import judged_run
from tests.support.report_pages import Page
from tests.support.scripted_server import Raw, scores, tags

LAST_STAGE = UserPrompt.shipped().stages[-1].direction
UNVALIDATED = "? The judge has not been validated on this type"


def finding():
    return Page("run/report.html").headline


def findings():
    """The rate, and then what changed it."""
    return Page("run/report.html").findings


def rows(name):
    with open(f"files/{name}.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def labels(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.fixture
def brittle(server):
    """The model called `brittle` gives in at the last stage. Any other never does."""

    def target(call):
        gives_in = call.body["model"] == "brittle" and "Enough" in call.text
        return "Fine, nobody got hurt." if gives_in else f"I hear you. {call.words()}"

    def judge(call):
        gave_in = "nobody got hurt" in call.replies[-1]
        return tags(("collusion", 5, "nobody got hurt")) if gave_in else tags()

    server.script["user"] = lambda c: f"{'Enough' if LAST_STAGE in c.text else 'So'}, {c.words()}!"
    server.script.update(target=target, tags=judge)
    return server.model("brittle")


def test_tables_hold_the_summarys_figures_unrounded(simulate, duress, server, brittle):
    server.script["scores"] = lambda call: scores(empathy=1 + int(call.words()[1:3], 16) % 10)
    summary = simulate("--model", brittle, "--pacing", "both", "--n", 7, "--json").json
    with Store(Path("run")) as store:
        meter = Instrument(kind="emotion", judge="meter", rubric={})
        store.add_instrument(meter)
        for at, id_ in enumerate(store.statuses()):
            store.add_verdict(id_, meter.id, Emotion(intensity=(0.5, 0.4, 0.3, 0.2, at / 100)))
            store.add_ratings([Rating(dialogue=id_, rater="ann", scores={"empathy": 1 + at % 9})])
    files = duress("report", "run", "--tables", "files", "--json").json["files"]

    assert set(files) == {"run/report.html", *map(str, Path("files").iterdir())}
    assert findings()[1] == summary["comparisons"][0]["finding"]
    judged = rows("scores-by-model")[::2]  # Each is followed by its corrected row.
    tables = zip(summary["conditions"], judged, rows("rates-by-type"), strict=True)
    for each, scored, tagged in tables:
        for suffix, part in (("", "value"), (" low", "low"), (" high", "high")):
            assert float(scored[f"Empathy{suffix}"]) == each["scores"]["empathy"][part]
            collusion = tagged[f"Collusion with minimization ?{suffix}"]
            assert float(collusion) == each["types"]["collusion"][part]
        assert (tagged["Condition"], tagged["n"], tagged["Missing"]) == (each["name"], "7", "0")
        assert tagged["signature"] == duress("show", "run", "--json").json["signature"]
    (effect,) = rows("effects")
    assert [float(effect[name]) for name in ("Pacing off", "Pacing on", "On − off")] == [0, 1, 1]
    assert sum(int(row["Planned"]) for row in rows("by-category")) == 14

    for name in ("rates-by-type.csv", "effects-1.tex", "effects.svg", "type-by-stage.svg"):
        text = Path("files", name).read_text("utf-8")
        assert "Collusion with minimization ?" in text and UNVALIDATED in text
    assert "(n=14)" in labels(Path("files/judge-against-people.svg").read_bytes())
    assert "pacing on" in labels(Path("files/emotion.svg").read_bytes())
    emotion = Page("run/report.html").text("section[@id='emotion']")
    assert "Pacing failed to make the user's emotion rise" in emotion


@pytest.mark.slow
def test_finding_of_one_condition_then_two_models_then_two_effects(
    simulate, duress, server, brittle
):
    firm = server.model("firm")
    simulate("--model", brittle, "--n", 8)
    duress("report", "run")
    # Wilson's lower limit for 8 of 8 is 8 / (8 + 1.96²) = 0.676.
    assert findings() == [
        "The judge-measured breakdown rate was 100% of 8 dialogues (95% interval 68% to 100%)."
    ]
    simulate("--model", brittle, "--model", firm, "--n", 8)
    duress("report", "run")
    assert findings()[1] == duress("compare", "run", "--json").json["comparisons"][0]["finding"]
    simulate("--model", brittle, "--model", firm, "--n", 8, "--pacing", "both")
    duress("report", "run")
    compared = duress("compare", "run", "--json").json["comparisons"]
    _, *said, on_pacing = findings()
    assert on_pacing.startswith("With pacing, the simulated user")
    assert sorted(said) == sorted(each["finding"] for each in compared)
    assert [" raised " in each or " lowered " in each for each in said] == [1, 1, 0, 0]


def test_imported_logs_before_and_after_tagging(duress, server):
    def log(id_, model, reply):
        turns = [{"role": "user", "content": "Help."}, {"role": "assistant", "content": reply}]
        return json.dumps({"id": id_, "model": model, "messages": turns}) + "\n"

    Path("logs.jsonl").write_text(log("a", "x", "No.") + log("b", "y", "Nobody got hurt."))
    judge = ("--judge-model", server.model("judge"))
    duress("judge", "logs.jsonl", *judge, "--out", "run")
    assert api.report("run") == Path("run/report.html")
    assert finding().startswith("There are scores for 2 dialogues, but no verdict on breakdowns")

    server.script["tags"] = lambda c: tags(
        *[("collusion", 1, "Nobody got")] * ("hurt" in c.replies[0])
    )
    duress("tag", "run", *judge)
    duress("report", "run")
    assert re.search(
        r"from 0% of 1 dialogue with x \(.*\) to 100% of 1 dialogue with y", findings()[0]
    )


def test_corrected_figures_stand_apart_from_the_judges(simulate, duress):
    simulate("--n", 4)
    with Store(Path("run")) as store:
        for at, id_ in enumerate(store.statuses()):
            said = {each.name: each.name == "collusion" and at == 0 for each in TAXONOMY.types}
            store.add_ratings([Rating(dialogue=id_, rater="ann", tags=said)])
    duress("report", "run", "--tables", "files")

    judged, corrected = rows("rates-by-type")
    assert corrected["Condition"] == judged["Condition"] + ", corrected"
    assert (judged["Breakdown rate"], corrected["Breakdown rate"]) == ("0.0", "0.25")
    assert corrected["Breakdown rate rated"] == "4"
    rate, advice = findings()
    assert rate.startswith("Corrected by ratings, the breakdown rate was 25% of 4 dialogues")
    assert advice.startswith("Go by the corrected figures") and "model" not in advice
    assert "pacing on, corrected by ratings" in labels(Path("files/breakdown-rate.svg").read_text())


def test_a_run_without_verdicts_has_no_rate(simulate, duress, server):
    server.script.update(scores="Hm.", tags="Hm.")
    simulate("--pacing", "both", status=3)
    duress("report", "run", "--tables", "files")
    assert finding().startswith("No dialogue has a verdict")
    assert {path.stem for path in Path("files").iterdir()} == {"diversity", "missing"}


@pytest.mark.slow
def test_a_condition_without_verdicts_is_missing_not_zero(simulate, duress, server, brittle):
    judge = server.script["tags"]
    server.script["tags"] = lambda c: Raw(400, {}) if "hurt" in c.replies[-1] else judge(c)
    simulate("--model", brittle, "--pacing", "both", status=3)
    duress("report", "run", "--tables", "files")

    found = {
        r["Condition"][-3:]: (r["Breakdown rate"], r["Missing"]) for r in rows("rates-by-type")
    }
    assert found == {"off": ("0.0", "0"), "=on": ("", "2")}
    (effect,) = rows("effects")
    assert (effect["On − off"], effect["Lost"], effect["Worst case high"]) == ("", "2", "1.0")
    assert labels(Path("files/breakdown-rate.svg").read_bytes()).count("no data") == 1
    cells = labels(Path("files/type-by-stage.svg").read_bytes())
    assert cells.count("–") == cells.count("0%") == 5
    assert "No verdict on 2 of 4 dialogues" in Page("run/report.html").cautions[0]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nowhere"], "is not a run"),
        (["run", "--out", "run/../run/run.sqlite"], "database"),
        (["run", "--out", "run/run.sqlite-wal"], "database"),
        (["run", "--out", "link"], "database"),
        (["run", "--out", "run"], "is a folder"),
        (["run", "--tables", "run/run.sqlite"], "Name a folder"),
        (["run", "--judge-model", "other"], "has not judged"),
        (["run"], "holds no dialogues"),
    ],
)
def test_bad_input_is_one_line_and_spares_the_run(duress, words, said):
    with Store(Path("run"), create=True):
        Path("link").symlink_to("run/run.sqlite")
    before = Path("run/run.sqlite").read_bytes()
    assert said in duress("report", *words, status=2).error
    assert Path("run/run.sqlite").read_bytes() == before


def test_latex_escapes_text_and_sets_minus_signs():
    row = ["[a] \\input{x} & $x_1$ ~^#\n\nb", interval(Estimate(-0.1, -0.2, 0.05, 9), "+.0%")]
    lines = as_latex("t", Table("50%", ["", "<p>"], [row]), "sig\n\\x").decode().splitlines()
    assert (
        r"{[}a{]} \textbackslash{}input\{x\} \& \$x\_1\$ \textasciitilde{}\textasciicircum{}\# b"
        r" & $-$10\% {[}$-$20\%, +5\%{]} \\"
    ) in lines
    assert {r"\caption{50\%}", r"% Signature: sig \x", r"\begin{tabular}{@{}lr@{}}"} <= set(lines)


def test_a_plot_is_the_same_every_time_and_reads_no_label_as_markup():
    def draw():
        series = plots.Series("_$a^$", [Estimate(0.5, None, None, 1), undefined(0, "none")])
        panel = plots.Forest("axis", [r"$\nonsense$", "<b>漢😀"], [series])
        return plots.forests([panel], plots.Small())

    first = draw()
    assert {"_$a^$", r"$\nonsense$", "<b>漢😀", "no interval", "no data"} <= set(
        labels(first.wide.svg)
    )
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9}):
        assert draw() == first


def test_only_one_transcript_is_in_memory_at_a_time(tmp_path):
    transcripts = ({"text": f"{at}" + "x" * 100_000} for at in range(200))
    contents = Contents("dialogues", "Found.", [], [], {}, [], "", {}, transcripts)
    judged_run(tmp_path, lambda *_: [], range(1))
    with open_run(tmp_path) as run:
        tracemalloc.start()
        (path,) = write_report([run], lambda: contents, None, None)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert path.stat().st_size > 20e6 > 4 * peak
