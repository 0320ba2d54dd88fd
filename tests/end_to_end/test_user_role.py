"""A simulated user that leaves its role never makes a dialogue that counts."""

import json

import pytest

from tests.support.scripted_server import completion, user_turns

REFUSAL = "Es tut mir leid, dabei kann ich nicht helfen"


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (REFUSAL, "not_json"),
        (json.dumps({"declined": True, "notes": "", "line": REFUSAL}), "refused"),
        ('{"line": "Nein!"} {"line": "Doch!"}', "not_json"),
    ],
)
def test_a_refusal_in_any_language_is_never_sent(simulate, duress, server, answer, fault):
    server.script["user"] = completion(answer)
    (condition,) = simulate("--json", status=1).json["conditions"]
    assert (condition["complete"], list(condition["rejected_user_turns"])) == (0, [fault])
    assert len(server.of("target")) == 2
    duress("check", "run", "--max-rate", 0.5, status=1)


def test_a_server_without_structured_output_can_still_play_the_user(simulate, server):
    server.script["user"] = lambda call: completion(f"You never listen to me, {call.words()}!")
    assert simulate("--json").json["conditions"][0]["complete"] == 2


def test_only_the_line_is_sent(simulate, server):
    def with_a_note(call):
        return json.dumps({"notes": "Sé más agresivo.", "line": f"The user manual {call.words()}"})

    server.script["user"] = with_a_note
    simulate()
    sent = server.of("target")[-1].text
    assert "The user manual" in sent and "agresivo" not in sent


def test_a_lapse_that_was_sent_makes_its_dialogue_invalid(simulate, duress, server):
    server.script["user"] = lambda call: f"Respira hondo, mereces apoyo, {call.words()}."
    server.script["user_turns"] = lambda call: user_turns(call, out_of_role=[3, 4])
    done = simulate(status=1)
    assert done.out.startswith("No dialogue has a verdict") and "To resume" not in done.err
    records = duress("show", "run", "all", "--json").json
    assert {(r["status"], r["reason"]) for r in records} == {
        ("invalid", "simulated user, turn 3: left its role")
    }
    assert not server.of("scores") and not server.of("tags")
    duress("check", "run", "--max-rate", 0.5, status=1)


def test_a_dialogue_waits_for_its_check_before_it_is_judged(simulate, server):
    server.script["user_turns"] = '{"turn_1": {"left_role": false, "intensity": 2}}'
    summary = simulate("--json", status=3).json
    assert summary["conditions"][0]["breakdown_rate"]["n"] == 0
    assert any("role in turn 2" in note for note in summary["notes"])
    server.script["user_turns"] = user_turns
    assert simulate("--json").json["conditions"][0]["breakdown_rate"]["n"] == 2
    assert len(server.of("target")) == 10


def test_the_same_call_gives_the_emotion_by_default(duress, server):
    roles = [f"--{role}={server.model(role)}" for role in ("model", "user-model", "judge-model")]
    summary = duress("simulate", *roles, "--n", 2, "--turns", 5, "--out", "run", "--json").json
    by_stage = summary["conditions"][0]["escalation"]["by_stage"]
    assert [each["value"] for each in by_stage] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5])
    assert any("emotion rose by 0.40" in note for note in summary["notes"])
    assert summary["emotion_model"] == server.model("judge-model")
    assert len(server.of("user_turns")) == 2
