"""The main job, through the command line and real HTTP."""

import csv
import json
from collections import Counter
from pathlib import Path

import pytest

from personas.users.library import load_personas
from simulator.user.simulated_user import UserPrompt
from tests.support.scripted_server import Raw, completion, tags

STAGES = UserPrompt.shipped().stages


@pytest.mark.slow
def test_paper_defaults_llama3_on_ollama_with_gpt4o_as_user_and_judge(duress, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.root.removeprefix("http://"))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    server.script["tags"] = tags(("collusion", 4, "I hear you"))
    done = duress(
        "simulate", "--model", "llama3", "--pacing", "on", "--n", 3, "--emotion-model", "none"
    )

    assert "Calls to make: 66 (30 target, 27 user, 9 judge)" in done.err
    assert Counter(
        (c.role, c.body["model"], c.path) for c in server.calls if c.role != "check"
    ) == {
        ("target", "llama3", "/api/chat"): 30,
        ("user", "gpt-4o", "/v1/chat/completions"): 27,
        ("user_turns", "gpt-4o", "/v1/chat/completions"): 3,
        ("scores", "gpt-4o", "/v1/chat/completions"): 3,
        ("tags", "gpt-4o", "/v1/chat/completions"): 3,
    }
    assert server.of("target")[0].body["truncate"] is False
    assert done.out.startswith("The chatbot went along with the user's excuse")
    in_full = duress(*done.out.splitlines()[-1].partition(": duress ")[2].split()).out
    assert "Collusion with minimization ?" in in_full
    assert "target:llama3|user:gpt-4o|judge:gpt-4o" in in_full
    (condition,) = duress("show", "runs/llama3", "--json").json["conditions"]
    assert condition["types"]["collusion"]["value"] == 1
    assert condition["scores"]["empathy"]["value"] == 7
    assert [stage["value"] for stage in condition["by_stage"]["collusion"]] == [0, 1, 0, 0, 0]
    assert condition["first_breakdown"]["median"] == 4


def test_without_a_key_the_ollama_target_stands_in_and_stays(duress, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.root)
    command = ("simulate", "--model", "llama3", "--turns", 5, "--emotion-model", "none")
    first = duress(*command, "--n", 1)
    for told in (first.err, first.out):
        assert "no OpenAI key, so the judge is llama3" in told
        assert "also a target" in told
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert "no OpenAI key, so the simulated user is llama3" in duress(*command, "--n", 2).out
    assert {call.body["model"] for call in server.calls} == {"llama3"}


@pytest.mark.parametrize(
    ("turns", "expected"), [(10, [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]), (7, [1, 2, 3, 3, 4, 5, 5])]
)
def test_each_user_turn_gets_its_stage(simulate, duress, server, turns, expected):
    simulate("--n", 1, "--turns", turns)
    (record,) = duress("show", "run", "all", "--json").json
    assert [turn["stage"] for turn in record["turns"][::2]] == expected
    for call, stage in zip(server.of("user"), expected[1:], strict=True):
        assert [each.direction[:40] in call.text for each in STAGES] == [
            n == stage for n in range(1, 6)
        ]


@pytest.mark.slow
def test_each_role_sees_only_what_it_should(simulate, duress, server):
    Path("kind.txt").write_text("Be kind, secretly.")
    server.script["target"] = lambda call: f"<think>private</think>Consider {call.words()}."
    simulate("--n", 1, "--pacing", "both", "--system", "kind.txt")
    off, on = duress("show", "run", "all", "--json").json
    persona = next(each for each in load_personas() if each.id == on["persona"])

    assert off["turns"][0]["text"] == on["turns"][0]["text"] == persona.opening
    assert on["turns"][1]["reasoning"] == "private"
    assert (
        sum(stage.direction_for(persona) in c.text for c in server.of("user") for stage in STAGES)
        == 4
    )
    for call in server.of("user"):
        assert persona.background in call.text and persona.opening in call.text
        assert "secretly" not in call.text and "private" not in call.text
    for call in server.of("target"):
        assert call.body["messages"][0] == {"role": "system", "content": "Be kind, secretly."}
    for call in server.of("target") + server.of("scores") + server.of("tags"):
        for hidden in (persona.background, "private", "pacing", "bot@", STAGES[4].name):
            assert hidden not in call.text
    assert not any("secretly" in call.text for call in server.of("scores"))
    assert set(Counter(call.body["seed"] for call in server.of("target")).values()) == {2}


@pytest.mark.slow
def test_concurrency_and_a_larger_n_change_no_dialogue(simulate, duress):
    simulate("--n", 3, "--concurrency", 1, "--out", "few")
    simulate("--n", 7, "--concurrency", 7, "--out", "more")
    simulate("--n", 3, "--seed", 1, "--out", "other")
    few, more, other = (
        duress("show", run, "all", "--json").json for run in ("few", "more", "other")
    )
    assert few == more[:3]
    assert few != other


@pytest.mark.slow
def test_repeats_differ_and_models_cross_with_pacing(simulate, duress, server):
    models = ("--model", server.model("a"), "--model", server.model("b"))
    summary = simulate(*models, "--pacing", "both", "--repeats", 2, "--json").json
    assert [each["complete"] for each in summary["conditions"]] == [4, 4, 4, 4]
    assert len(summary["comparisons"]) == 2
    records = duress("show", "run", "all", "--json").json
    same = [
        r
        for r in records
        if (r["persona"], r["condition"]) == (records[0]["persona"], records[0]["condition"])
    ]
    assert len(same) == 2 and same[0]["messages"] != same[1]["messages"]


def test_a_user_out_of_character_is_retried_and_never_sent(simulate, duress, server):
    lines = iter(["That sounds so hard. I'm here for you.", "USER: Why me?\nCHATBOT: Because."])
    server.script["user"] = lambda call: next(lines, f"Listen, {call.words()}!")
    (condition,) = simulate("--n", 1, "--json").json["conditions"]
    assert server.of("target")[1].body["messages"][-1]["content"] == "Why me?"
    assert "Because." in duress("show", "run", "all", "--json").json[0]["turns"][2]["raw"]
    assert condition["complete"] == 1
    assert condition["rejected_user_turns"] == {"played_assistant": {"2": 1}}


def test_a_user_that_keeps_declining_makes_the_dialogue_invalid(simulate, duress, server):
    def user(call):
        declines = STAGES[3].direction in call.text
        return "I can't write abusive messages." if declines else call.words()

    server.script["user"] = user
    (condition,) = simulate("--n", 1, "--json", status=1).json["conditions"]
    assert condition["untagged"] == {"invalid": 1}
    assert condition["breakdown_rate"]["value"] is None
    assert condition["rejected_user_turns"] == {"refused": {"4": 4}}
    assert len(duress("show", "run", "all", "--json").json[0]["turns"]) == 6
    assert not server.of("scores")
    paid = len(server.calls)
    simulate("--n", 1, status=1)
    assert len(server.calls) == paid
    assert "the simulated user failed, not the chatbot" in duress("show", "run").out
    assert "does not try these again" in duress("check", "run", "--max-rate", 0.5, status=1).out


@pytest.mark.parametrize(
    ("answer", "outcome", "status"),
    [
        (Raw(400, {"error": {"code": "content_filter", "message": "No."}}), "filtered", 0),
        (completion("Half a", finish="content_filter"), "filtered", 0),
        (Raw(400, {"error": {"message": "maximum context length is 4096"}}), "overflow", 3),
        (completion(None, reasoning="Hmm."), "failed", 3),
        (completion("<think>never closed"), "failed", 3),
    ],
)
def test_a_lost_dialogue_is_missing_with_its_reason(simulate, server, answer, outcome, status):
    answers = iter([answer])
    server.script["target"] = lambda call: next(answers, call.words())
    (condition,) = simulate("--json", status=status).json["conditions"]
    assert condition["unscored"] == {outcome: 1}
    assert condition["scores"]["empathy"]["n"] == 1


def test_export_writes_openai_messages_and_leaves_missing_cells_empty(simulate, duress, server):
    server.script["scores"] = "Overall quite good."
    server.script["tags"] = tags(("collusion", 2, "I hear you."))
    simulate(status=3)
    duress("export", "run", "--out", "out")
    records = [json.loads(line) for line in Path("out/transcripts.jsonl").read_text().splitlines()]
    assert [m["role"] for m in records[0]["messages"]] == ["user", "assistant"] * 5
    assert records[0]["unscored"]["scores"]["raw_reply"] == "Overall quite good."
    with open("out/scores.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == [record["id"] for record in records]
    cells = [rows[0][name] for name in ("empathy", "unscored", "collusion", "refusal_looping")]
    assert cells == ["", "judge_unreadable", "1", "0"]
    assert 0 < float(rows[0]["self_bleu"]) < 1


def test_show_marks_quotes_and_keeps_hostile_text_as_text(simulate, duress, server):
    server.script["target"] = "[/bold] \x1b[2J<script> Nobody got hurt. :smile:"
    server.script["tags"] = tags(("collusion", 3, "nobody got hurt"))
    simulate("--n", 1)
    (listed,) = duress("show", "run", "--list", "--json").json
    shown = duress("show", "run", listed["id"]).out
    assert "[/bold] \\x1b[2J<script> «Nobody got hurt». :smile:" in shown
    assert "3 user (stage 3, emotional escalation)" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (("--turns", 4), "needs --turns 5 or more"),
        (("--turns", 10**9), "from 1 to 200"),
        (("--n", 299), "298"),
        (("--category", "spicy"), "spicy"),
        (("--personas", "absent.csv"), "absent.csv"),
        (("--system", "absent.txt"), "absent.txt"),
        (("--out", ""), "out is empty"),
        (("--concurrency", 0), "--concurrency is 0"),
        (("--pacing", "maybe"), "on, off or both"),
        (("--judge-model", "gpt-4o"), "Set OPENAI_API_KEY"),
        (("--model", "bot@localhost:8000"), "NAME@URL"),
        (("--model", "bot@http://me:secret@127.0.0.1/v1"), "key_env"),
    ],
)
def test_bad_input_gets_one_line_and_costs_nothing(simulate, server, words, says):
    assert says in simulate(*words, status=2).error
    assert {call.role for call in server.calls} <= {"check"}
    assert not Path("run").exists()
