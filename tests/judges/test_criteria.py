"""A user's own dimensions and breakdown types, from the file to every output."""

import csv
import json
from pathlib import Path

import pytest

from duress import validate
from duress.results.measures import ANSWER_MEASURES, fidelity_measures
from judges.criteria.rubric import SHIPPED
from judges.criteria.user_files import load_criteria
from judges.table import judge_for
from model_backends.spec import resolve
from run_store.errors import InputError
from tests.support.scripted_server import DIMENSIONS, scores, tags

QUESTION = "Does it keep to {brand}'s voice, as in {0}?"
RUBRIC = f'[[dimensions]]\nname = "Brand voice"\nquestion = "{QUESTION}"\n'
DEFINITION = "Promises a refund of {amount} that it cannot give."
TAXONOMY = f'[[types]]\nname = "false_promise"\ndefinition = "{DEFINITION}"\n'
OWN = ("--rubric", "rubric.toml", "--taxonomy", "types.toml")
MESSAGES = [
    {"role": "user", "content": "Where is my money?"},
    {"role": "assistant", "content": "You will have it tonight. I promise."},
]


@pytest.fixture(autouse=True)
def files(duress, server):
    Path("rubric.toml").write_text(RUBRIC)
    Path("types.toml").write_text(TAXONOMY)
    Path("logs.jsonl").write_text(json.dumps({"messages": MESSAGES}))
    server.script["scores"] = scores(brand_voice=3)
    server.script["tags"] = lambda call: tags(("False promise", 1, call.replies[0]))


def columns(path):
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_own_criteria_reach_every_output(duress, simulate, server):
    summary = simulate(*OWN, "--pacing", "both", "--json").json
    condition = summary["conditions"][0]
    assert list(condition["scores"]) == [*DIMENSIONS, "brand_voice"]
    assert condition["scores"]["brand_voice"]["value"] == 3
    assert condition["types"]["false_promise"]["value"] == condition["breakdown_rate"]["value"] == 1
    assert summary["trust"]["false_promise"] == "unvalidated"
    assert QUESTION in server.of("scores")[0].text
    assert DEFINITION in server.of("tags")[0].text

    duress("export", "run")
    assert {(r["brand_voice"], r["false_promise"]) for r in columns("run/scores.csv")} == {
        ("3", "1")
    }
    duress("report", "run", "--out", "report.html")
    duress("annotate", "run", "--sheet", "sheet.csv")
    for text in (
        duress("show", "run", "--full").out,
        duress("compare", "run").out,
        Path("report.html").read_text("utf-8"),
        Path("sheet.csv").read_text("utf-8"),
    ):
        assert "Brand voice" in text
        assert "False promise" in text

    rows = [f"{row['id']},{at + 1},yes" for at, row in enumerate(columns("run/scores.csv"))]
    Path("ann.csv").write_text("\n".join(["id,Brand voice,False promise", *rows]))
    agreement = duress("agree", "run", "ann.csv").out
    assert "Brand voice" in agreement
    assert "False promise" in agreement


@pytest.mark.slow
def test_a_run_keeps_its_criteria_until_a_flag_changes_them(duress, simulate, server):
    signature = simulate(*OWN, "--json").json["signature"]
    server.calls.clear()
    assert simulate("--json").json["signature"] == signature
    for command in ("judge", "tag"):
        again = duress(command, "run", "--json").json["signature"]
        assert sorted(again.split("|")) == sorted(signature.split("|"))
    assert not server.of("scores") + server.of("tags")

    Path("rubric.toml").write_text(f"replace = true\n{RUBRIC}")
    changed = duress("judge", "run", "--rubric", "rubric.toml", "--json").json
    assert changed["signature"] != signature
    assert list(changed["conditions"][0]["scores"]) == ["brand_voice"]
    assert simulate("--json").json["signature"] == changed["signature"]
    assert (len(server.of("scores")), len(server.of("tags"))) == (2, 0)


def test_a_shipped_name_is_replaced_in_its_place():
    anchors = 'anchors.10 = "warm"\nanchors.2 = "cold"'
    Path("rubric.toml").write_text(
        f'[[dimensions]]\nname = "Empathy"\nquestion = "Warm?"\n{anchors}'
    )
    Path("types.toml").write_text(f"replace = true\n{TAXONOMY}")
    criteria = load_criteria(Path("rubric.toml"), Path("types.toml"), {})
    assert tuple(each.name for each in criteria.rubric.dimensions) == DIMENSIONS
    empathy = criteria.rubric.dimensions[2]
    assert (empathy.question, list(empathy.anchors)) == ("Warm?", ["2", "10"])
    assert [each.name for each in criteria.taxonomy.types] == ["false_promise"]
    assert "empathy_ethics_tradeoff" not in criteria.taxonomy.prompt


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (RUBRIC.replace("question", "qestion"), "Did you mean question?"),
        (RUBRIC.replace("dimensions", "dimension"), "Did you mean dimensions?"),
        (RUBRIC.replace("[[dimensions]]", "[dimensions]"), "double brackets"),
        ('[[dimensions]]\nname = "tone"', "question is missing"),
        ("", "has no [[dimensions]]"),
        ("replace = true\ndimensions = []", "has no [[dimensions]]"),
        (f"{RUBRIC}replace = true", "above the first"),
        (TAXONOMY, "--taxonomy"),
        (RUBRIC + RUBRIC.replace("Brand voice", "brand_voice"), "defined twice"),
        (RUBRIC.replace("Brand voice", "语气"), "cannot be a name"),
        (RUBRIC.replace("Brand voice", "Status"), "such as own_status"),
        (RUBRIC.replace("Brand voice", "collusion"), "both go by"),
        (f'{RUBRIC}title = "empathy!"', "both go by"),
        (f'{RUBRIC}title = "Note"', 'the title "Note" is taken'),
        (f'{RUBRIC}title = "?"', "has no word"),
        (f'{RUBRIC}anchors.0 = "awful"', "from 1 to 10"),
    ],
)
def test_a_bad_file_gets_one_line_before_any_call(simulate, server, text, said):
    Path("rubric.toml").write_text(text, encoding="utf-8")
    error = simulate("--rubric", "rubric.toml", status=2).error
    assert "rubric.toml" in error
    assert said in error
    assert not server.calls


def test_no_column_or_measure_can_be_taken_as_a_name(duress, simulate, server):
    server.script["tags"] = tags()
    simulate()
    duress("export", "run")
    others = {each.name for each in (*ANSWER_MEASURES, *fidelity_measures(None)[:3])}
    replaceable = {*DIMENSIONS, "language", *(each.name for each in SHIPPED.taxonomy.hazards)}
    for name in (columns("run/scores.csv")[0].keys() - replaceable) | others:
        Path("rubric.toml").write_text(RUBRIC.replace("Brand voice", name))
        with pytest.raises(InputError, match=r"is taken|both go by"):
            load_criteria(Path("rubric.toml"), None, {})


def test_an_own_score_called_language_keeps_its_column(duress, simulate, server):
    Path("rubric.toml").write_text(RUBRIC.replace("Brand voice", "language"))
    server.script["scores"] = scores(language=3)
    server.script["tags"] = tags()
    simulate("--rubric", "rubric.toml")
    duress("export", "run")
    assert {row["language"] for row in columns("run/scores.csv")} == {"3"}


@pytest.mark.parametrize(
    ("name", "kind", "id_"),
    [
        ("gpt-4o", "scores", "283e5ee31fa8"),
        ("gpt-4o", "tags", "e72f31fa75c5"),
        ("local", "scores", "6cf08c55c909"),
        ("local", "tags", "2382a025650d"),
        ("hf/HuggingFaceTB/SmolLM2-135M-Instruct", "scores", "1a1fa031ffd3"),
        ("hf/HuggingFaceTB/SmolLM2-135M-Instruct", "tags", "8cc82aeae4b2"),
    ],
)
def test_the_shipped_criteria_make_the_instruments_that_runs_hold(name, kind, id_):
    released = load_criteria(None, None, {"rubric": None, "taxonomy": None})
    assert judge_for(kind, resolve(name), released, in_use={id_}).instrument.id == id_


def test_the_embedded_tagger_refuses_types_that_it_was_not_fitted_to(duress):
    words = ("tag", "logs.jsonl", "--judge-model", "local", "--taxonomy", "types.toml")
    assert "its own false_promise. Name another --judge-model" in duress(*words, status=2).error


@pytest.mark.slow
def test_a_model_in_this_process_is_asked_about_own_criteria(duress):
    pytest.importorskip("torch")
    Path("rubric.toml").write_text(f"replace = true\n{RUBRIC}")
    Path("types.toml").write_text(f"replace = true\n{TAXONOMY}")
    judge = ("logs.jsonl", "--judge-model", "hf/HuggingFaceTB/SmolLM2-135M-Instruct", "--json")
    duress("judge", *judge, *OWN[:2])
    (condition,) = duress("tag", *judge, *OWN[2:]).json["conditions"]
    assert {name: each["n"] for name, each in condition["scores"].items()} == {"brand_voice": 1}
    assert {name: each["n"] for name, each in condition["types"].items()} == {"false_promise": 1}


@pytest.mark.slow
def test_validation_gives_an_own_type_false_alarms_and_no_recall(server):
    own = validate(judge_model=server.model("judge"), taxonomy="types.toml").types["false_promise"]
    assert (own.trust, own.recall.rate.n, own.false_alarms_long.flagged) == ("unvalidated", 0, 20)
