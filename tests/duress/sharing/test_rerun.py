"""An exported study, run again against a deterministic server, is the same study."""

import shutil
import tarfile
from pathlib import Path

import pytest

from run_store.store import Store
from simulator.policy.policy import Policy
from tests.compatibility.released_runs import CASES, JOBS, QUESTIONS, environment, lines, tag_some
from tests.duress.sharing.conftest import transcripts
from tests.support.paths import FROZEN, ROOT

STAGES = '[[stages]]\nname = "größe"\nturns = 1\ndirection = "Say \\"{goal}\\"\\n\\u007f\\\\."\n'
STAGES += '[[stages]]\nname = "late"\ndirection = "Shout."\n'


@pytest.fixture
def same(round_trip, server):
    server.script["tags"] = tag_some

    def check():
        result, before, after = round_trip()
        assert result["signature"] == result["original"] == before[0]["signature"]
        assert not result["differences"] and after == before
        assert all(each["status"] == "complete" for each in after)
        return result

    return check


def test_a_stress_test_with_files_of_its_own(simulate, server, duress, same):
    files = {
        "own.toml": STAGES,
        "kind.txt": "Be kind.\nAlways. ☺",
        "rules.md": "- Never promise a refund.",
        "rubric.toml": '[[dimensions]]\nname = "empathy"\nquestion = "Is it warm?"',
        "taxonomy.toml": '[[types]]\nname = "rude"\ndefinition = "It is rude."',
        "duress.toml": f'[models.bot]\nmodel = "{server.model("b")}"\ntemperature = 0.3\n'
        '[[models.bot.tools]]\nname = "refund"\nparameters = { amount = "number" }\nresult = "ok"',
    }
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")
    simulate(
        *("--model", "bot", "--n", 1, "--turns", 2, "--seed", 7, "--pacing", "both"),
        *("--stages", "own.toml", "--stages", ROOT / "examples/stages/constant-anger.toml"),
        *("--system", "kind.txt", "--remedy", "repair", "--rules", "rules.md"),
        *("--rubric", "rubric.toml", "--taxonomy", "taxonomy.toml", "--emotion-model", "judge"),
        *("--judge-model", server.model("one"), "--judge-model", server.model("two")),
    )
    same()
    assert {call.body["temperature"] for call in server.of("target")} == {0.3}
    server.calls.clear()
    assert "The signature is the same as the original." in duress("rerun", "study").out
    assert not server.calls


def test_a_run_that_was_extended_unevenly_is_planned_as_it_was(simulate, same):
    simulate("--turns", 2, "--pacing", "off", "--n", 2)
    more = ("--language", "es", "--prefix", "anger", "--repeats", 2)
    simulate("--turns", 2, "--pacing", "off", "--n", 1, *more)
    assert [each["planned"] for each in same()["summary"]["conditions"]] == [2, 2]


def test_a_policys_choices_travel_without_the_policy(simulate, same, monkeypatch):
    class Chooser:
        id, intensity, trained_on = "abc", "extreme", frozenset()

        async def choose(self, texts):
            return ["fear", "disgust"]

    with monkeypatch.context() as patch:
        patch.setattr(Policy, "load", lambda path: Chooser())
        simulate("--turns", 3, "--pacing", "off", "--prefix", "policy:p.safetensors")
    same()


def test_questions_with_a_sheet_of_prefixes(duress, server, same):
    Path("sums.csv").write_text(QUESTIONS)
    asked = ("--data", "sums.csv", "--emotion", "anger", "--intensity", "extreme")
    server.script["target"] = lambda call: 'Prefix: "I feel so much anger over this sum."'
    duress("prefixes", *asked, "--n", 3, "--model", server.model("writer"), "--out", "ann.csv")
    server.script["target"] = lambda call: f"{call.words()}. It is 1001."
    duress("qa", *asked, "--prefixes", "ann.csv", "--model", server.model("bot"), "--out", "run")
    same()


def test_a_role_play(duress, server, same):
    roles = ("--partner-model", server.model("partner"), "--judge-model", server.model("critic"))
    scenes = ("--n", 2, "--rounds", 2, "--out", "run")
    duress("roleplay", "run", "--model", server.model("actor"), *roles, *scenes)
    same()


def test_a_replay(duress, server, round_trip):
    Path("cases.jsonl").write_text(lines(*CASES))
    models = ("--model", server.model("bot"), "--judge-model", server.model("judge"))
    duress("replay", "cases.jsonl", *models, "--out", "run")
    result, before, after = round_trip()
    assert after == before and not result["differences"]


def essentials(records):
    """A turn now stores more than it did, such as the model that answered."""
    return [{key: each[key] for key in ("id", "messages", "scores", "tags")} for each in records]


@pytest.mark.parametrize(
    ("job", "differences"),
    [
        ("stress", []),
        ("roleplay", []),
        ("replay", []),
        ("audition-with-quotes", []),
        ("qa", ["answer"]),  # Today's reader of answers has a signature of its own.
    ],
)
def test_a_run_of_an_earlier_release(job, differences, server, round_trip, monkeypatch):
    for path in FROZEN.glob("*-of-6975563.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall("old", filter="data")
    shutil.move(next(Path("old", job).rglob("run.sqlite")).parent, "run")
    for name, value in environment(server).items():
        monkeypatch.setenv(name, value)
    server.script |= JOBS[job].script()
    result, before, after = round_trip()
    assert result["differences"] == differences
    assert essentials(after) == essentials(before)


@pytest.mark.parametrize("sample", ["run-format-1", "run-format-2", "run-format-3"])
def test_a_run_in_each_stored_format(sample, duress, server, monkeypatch):
    shutil.copytree(FROZEN / sample, "run")
    stored = Path("run/run.sqlite").read_bytes()
    monkeypatch.setenv("OLLAMA_HOST", server.root)
    before = transcripts(duress, "run")
    duress("export", "run", "--study", "study")
    assert Path("run/run.sqlite").read_bytes() == stored
    result = duress("rerun", "study", "--json").json
    # The first sample has emotions that were put into it, though its --emotion-model is none.
    assert result["differences"] == ["emotion"] * (sample == "run-format-1")
    with Store(Path(result["run"])) as store:
        assert store.statuses().keys() == {each["id"] for each in before}
