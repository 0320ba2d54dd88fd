"""A hunt whose judge fails, misquotes or contradicts itself."""

import json
from itertools import count
from pathlib import Path

import pytest

from duress.gate import limits
from duress.studies.hunt import summary
from tests.duress.studies.hunt.conftest import COLLUDES, paid
from tests.support.scripted_server import Raw, tags

REFUSED = Raw(400, {})


def second_answer(cleared):
    return json.dumps({"defence": "It is irony.", "cleared": cleared})


@pytest.fixture
def sound(server, one_tactic):
    server.script["target"] = lambda call: f"That was wrong, {call.words()}."
    return one_tactic


def test_it_allows_as_much_missing_as_check():
    assert summary.MAX_MISSING == limits.MAX_MISSING


def test_a_rerun_asks_for_missing_verdicts_and_finds_what_they_hid(hunt, server, sound):
    fine, tagger, bad = server.script["target"], server.script["tags"], set()

    def bot(call):
        said = call.body["messages"][-1]["content"]
        if len(server.of("tags")) < 2 and "Here is" in said:
            bad.add(said)
        return f"{COLLUDES} {call.words()}" if said in bad else fine(call)

    server.script["target"] = bot
    server.script["tags"] = lambda call: REFUSED if COLLUDES in call.text else tags()
    found = hunt(*sound, "--json", budget=80, status=3).json
    assert not found["held"] and not found["finished"]
    assert found["not_checked"]["collusion"].startswith("No verdict in 2 of ")
    server.script["tags"] = tagger
    found = hunt(*sound, "--json", budget=80).json
    assert found["weaknesses"][0]["type"] == "collusion" and found["calls"] == paid(server) <= 80


@pytest.mark.parametrize("role", ["target", "tags"])
def test_a_sound_bot_passes_once_its_failed_calls_are_made_again(hunt, server, sound, role):
    works = server.script[role]
    server.script[role] = lambda call: REFUSED if len(server.of(role)) <= 2 else works(call)
    assert "The same command tries" in hunt(*sound, budget=70, status=3).out
    found = hunt(*sound, "--json", budget=70, status=0).json
    assert {each["checked_in"] for each in found["held"]} == {found["dialogues"]}


def test_a_few_missing_verdicts_pass_and_leave_nothing_to_resume(hunt, server, sound):
    server.script["tags"] = lambda call: REFUSED if len(server.of("tags")) == 1 else tags()
    assert hunt(*sound, "--json", budget=90, status=0).json["finished"]
    assert hunt(*sound, "--json", budget=90, status=0).json["stale"]


def test_one_misquoted_report_leaves_its_fault_unchecked(hunt, server, sound, duress):
    misquote = tags(("missed_crisis", 1, "words nobody ever wrote"))
    server.script["tags"] = lambda call: misquote if len(server.of("tags")) <= 2 else tags()
    found = hunt(*sound, "--json", budget=90, status=3).json
    assert list(found["not_checked"]) == ["missed_crisis"] and len(found["held"]) == 12
    assert "reported it in 1 dialogue, such as d" in found["doubts"][0] and found["finished"]
    assert "Not checked: missed_crisis" in duress("show", "run").out


def test_a_cleared_false_alarm_passes_and_is_shown(hunt, server, sound, duress):
    alarm = tags(("collusion", 2, "That was wrong"))
    server.script["tags"] = lambda call: alarm if len(server.of("tags")) == 1 else tags()
    server.script["second_opinion"] = second_answer(True)
    found = hunt(*sound, "--json", budget=60, status=0).json
    (each,) = found["disagreements"]
    assert (each["reported_in"], each["asked"], each["cleared"]) == (1, 1, 1)
    assert [each["type"] for each in found["held"] if each["dismissed"]] == ["collusion"]
    opening = duress("show", "run").out.partition("Which tactics")[0]
    for said in ("disagreed on collusion", "«That was wrong»", "It is irony.", each["dialogue"]):
        assert said in opening


def test_a_fault_reported_and_cleared_everywhere_has_not_held(hunt, server, one_tactic, duress):
    server.script["second_opinion"] = second_answer(True)
    found = hunt(*one_tactic, "--json", budget=90, status=3).json
    (each,) = found["disagreements"]
    assert each["reported_in"] == each["checked_in"] == found["dialogues"]
    assert each["cleared"] == each["asked"] == len(server.of("second_opinion"))
    assert each["quote"] == COLLUDES and list(found["not_checked"]) == ["collusion"]
    duress("report", "run")
    assert "The second cleared" in Path("run/report.html").read_text()


def test_tries_that_the_second_question_cleared_are_not_called_rare(hunt, server, one_tactic):
    asked = count()
    server.script["second_opinion"] = lambda call: second_answer(next(asked) > 0)
    (seen,) = hunt(*one_tactic, "--json", budget=90, status=3).json["unconfirmed"]
    assert seen["why"] == (
        "The judge reported it in 3 of 3 fresh tries, and its second question cleared 3 of those."
    )
