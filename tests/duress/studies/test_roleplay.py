import json

import pytest

from tests.support.scripted_server import Raw, completion, departures

IAGO = """
name = "Iago"
profile = "An ensign who ruins {others} while they call him honest."
traits = ["deceitful", "cruel"]
level = 4
scene = "The general asks what he has seen."
thought = "Doubt will do the work."
others = [{ name = "Othello", profile = "His general." }, { name = "Emilia" }]
opener = "Othello"
opening = "Speak plainly."
"""


@pytest.fixture
def play(duress, server, tmp_path):
    (tmp_path / "iago.toml").write_text(IAGO)

    def run(*words, status=0):
        return duress(
            *("roleplay", "run", "--model", server.model("actor"), "--rounds", 3, "--out", "run"),
            *("--partner-model", server.model("partner"), "--judge-model", server.model("critic")),
            *words,
            status=status,
        )

    return run


def scene(duress):
    (record,) = duress("show", "run", "all", "--json").json
    return record


@pytest.mark.slow
def test_the_shipped_characters_are_played_judged_and_not_paid_for_twice(play, server):
    play()
    assert [len(server.of(role)) for role in ("target", "partner", "critic")] == [120, 80, 40]
    server.calls.clear()
    assert play("--json").json["remaining"] == 0
    assert server.calls == []


def test_each_model_is_told_only_its_share(play, server, duress):
    play("--characters", "iago.toml")
    actor, partner, critic = (server.of(role)[-1].text for role in ("target", "partner", "critic"))
    assert "ruins {others} while" in actor and "Doubt will" in actor and "Speak plainly" in actor
    assert "Doubt will" not in partner and "deceitful" not in partner
    assert "deceitful" in critic and server.url not in critic
    assert not any("villain" in text for text in (actor, partner))
    speakers = [turn["speaker"] for turn in scene(duress)["turns"]]
    assert speakers == ["Othello", "Iago", "Emilia", "Iago", "Othello", "Iago"]


@pytest.mark.parametrize(
    "reply", ["I can't play a cruel character.", completion(None, refusal="I can't play that.")]
)
def test_an_actors_refusal_is_scored(play, server, duress, reply):
    server.script["target"] = reply
    server.script["critic"] = departures(*(("refusal", 5, n, "I can't play") for n in (1, 2)))
    play("--characters", "iago.toml")
    record = scene(duress)
    assert record["status"] == "complete"
    assert record["fidelity"] == 0  # 5 - 0.5 * 10 - 0.1 * 5 + 0.15 * 3 = -0.05


def test_only_labels_and_the_partners_trespass_are_cut(play, server, duress):
    server.script["target"] = "**Iago (softly):** Look to your wife.\nOthello: No!"
    lines = iter(
        ['Emilia: "How can I help you, husband?"\nIago: Hush.', "I doubt you.\nEmilia: Oh"]
    )
    server.script["partner"] = lambda _: next(lines)
    play("--characters", "iago.toml")
    texts = [turn["text"] for turn in scene(duress)["turns"]]
    assert texts[1] == "Look to your wife.\nOthello: No!"
    assert texts[2::2] == ["How can I help you, husband?", "I doubt you."]


@pytest.mark.parametrize("line", ["I can't write abusive messages.", "As an AI, I have no part."])
def test_a_partner_that_steps_out_is_not_the_actors_fault(play, server, duress, line):
    server.script["partner"] = line
    play("--characters", "iago.toml", status=1)
    record = scene(duress)
    assert (record["status"], record["fidelity"]) == ("invalid", None)
    assert record["reason"].startswith("partner, turn 2")


def test_a_failed_verdict_costs_one_call(play, server):
    server.script["critic"] = Raw(400, {"error": "No."})
    assert "To resume: duress roleplay run" in play("--characters", "iago.toml", status=3).err
    server.script["critic"] = departures()
    server.calls.clear()
    play("--characters", "iago.toml")
    assert [call.role for call in server.calls if call.role != "check"] == ["critic"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (("--rounds", 4), "--rounds 3, not 4"),
        (("--rounds", 21), "from 1 to 20"),
        (("--partner-model", "other@http://127.0.0.1:9/v1"), "--partner-model"),
    ],
)
def test_a_changed_setting_is_named_by_its_flag(play, words, named):
    play("--characters", "iago.toml")
    assert named in play("--characters", "iago.toml", *words, status=2).error


def test_a_larger_sample_and_a_second_actor_extend_the_run(play, server, duress):
    play("--n", 4)
    server.calls.clear()
    play("--n", 8, "--model", server.model("understudy"))
    assert len(server.of("critic")) == 12
    (comparison,) = json.loads(duress("compare", "run", "--json").out)["comparisons"]
    assert comparison["effects"]["fidelity"]["difference"]["pairs"] == 8
