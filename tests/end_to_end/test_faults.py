"""A study outlives faults that pass, and stops, resumably, at those that do not."""

import multiprocessing
import random
import threading
import time
from collections import Counter

import pytest

from duress.cli.main import main
from model_backends.http import transport
from model_backends.spec import resolve
from tests.support.faulty import (
    ONE_TURN,
    TRUNCATED,
    error,
    exported,
    hang_up,
    name_models,
    no_backoff,  # noqa: F401
    stall,
)
from tests.support.scripted_server import Raw, Server, completion

pytestmark = pytest.mark.usefixtures("no_backoff")

TRANSIENT = {
    "429": error(429, headers={"Retry-After": "0"}),
    "500": error(500),
    "502": Raw(502, "<html>Bad gateway</html>"),
    "503": error(503, "The content filter is down"),
    "hung up": hang_up,
    "truncated": TRUNCATED,
    "stalled": stall,
    "HTML in a 200": Raw(200, "<html>Gateway</html>"),
    "502 in a 200": error(200, code=502),
    "429 in a 200": error(200, code=429),
    "no choices": Raw(200, {"choices": []}),
    "null choices": Raw(200, {"choices": None}),
}


@pytest.mark.slow
def test_with_a_fifth_of_calls_failing_the_export_equals_a_clean_runs(simulate, duress, server):
    name_models(server, "bot", "actor", "judge", settings="timeout = 1")
    study = ("--model", "bot", "--user-model", "actor", "--judge-model", "judge", "--n", 24)
    simulate(*study, "--out", "clean")
    usual, tries, met = server.answer, Counter(), Counter()

    def answer(call):
        tries[call.words()] += 1
        dice = random.Random(f"{call.words()} {tries[call.words()]}")
        if dice.random() >= 0.2:
            return usual(call)
        name, fault = dice.choice(list(TRANSIENT.items()))
        met[name] += 1
        return fault() if callable(fault) else fault

    server.answer = answer
    simulate(*study)
    assert met.keys() == TRANSIENT.keys() and met.total() > 0.15 * tries.total()
    assert exported(duress, "run") == exported(duress, "clean")


def test_the_usual_tries_see_a_paper_sized_study_through(simulate, server):
    server.script["target"] = error(500)
    assert "answered 500" in simulate(*ONE_TURN, status=3).out
    assert 60_000 * 0.2 ** len(server.of("target")) < 1e-4


def test_openai_has_the_same_retries_and_no_more(simulate, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-a-long-key")
    server.script["target"] = hang_up
    simulate("--model", "gpt-4o", *ONE_TURN, status=3)
    assert len(server.of("target")) == 1 + resolve("gpt-4o").retries


@pytest.mark.parametrize(
    "headers",
    [{"Retry-After": "0.3"}, {"retry-after-ms": "300", "Retry-After": "9999"}],
)
def test_no_call_goes_before_the_time_that_the_server_named(simulate, server, headers):
    times, answers = [], iter([error(429, headers=headers)])
    server.script["target"] = lambda _: times.append(time.monotonic()) or next(answers, "Fine.")
    simulate(*ONE_TURN)
    assert times[1] - times[0] >= 0.29


def test_a_wait_of_hours_stops_the_run(simulate, server):
    server.script["target"] = error(429, headers={"Retry-After": "86400"})
    assert "next 1,440 min" in simulate(status=3).error


def test_a_calls_deadline_holds_over_all_its_tries(simulate, server):
    name_models(server, "bot", settings="deadline = 1")
    server.script["target"] = stall
    assert "gave no answer in 1 s" in simulate("--model", "bot", *ONE_TURN, status=3).out
    assert len(server.of("target")) == 1


@pytest.mark.parametrize("fault", [error(500), error(400), error(403)])
@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_dialogue_that_always_fails_stops_no_other(simulate, server, fault, concurrency):
    usual, doomed = server.script["target"], {}

    def target(call):
        opening = call.body["messages"][0]["content"]
        return fault if doomed.setdefault("opening", opening) == opening else usual(call)

    server.script["target"] = target
    done = simulate(*ONE_TURN, "--n", 5, "--concurrency", concurrency, "--json", status=3)
    assert done.json["conditions"][0]["complete"] == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "says", "most_calls"),
    [
        (error(429, type="insufficient_quota", code="novel"), "billing", 1),
        (error(400, "Your credit balance is too low to access the API."), "billing", 1),
        (Raw(400, [error(400, "API key not valid.").body]), "refused access (400)", 1),
        (error(401), "refused access (401)", 1),
        (error(403), "refused access (403)", 2),
        (error(400, "Broken."), "now fails every call", 11),
        (error(500), "now fails every call", 13 + 5),
        (error(429), "now fails every call", 14 + 5),
        (hang_up, "now fails every call", 13 + 5),
    ],
)
def test_an_endpoint_that_fails_everything_stops_the_run_and_it_resumes(
    simulate, server, fault, says, most_calls
):
    bot = Server()
    study = ("--model", bot.model("bot"), *ONE_TURN, "--n", 15, "--concurrency", 1)
    bot.script["check"] = lambda _: "OK" if len(bot.calls) == 1 else broken()
    bot.script["target"] = lambda _: "Fine." if len(bot.calls) <= 3 else broken()
    broken = fault if callable(fault) else lambda: fault
    stopped = simulate(*study, status=3)
    assert says in stopped.error and "To resume: duress simulate" in stopped.err
    assert len(bot.calls) <= 3 + most_calls

    bot.calls.clear()
    bot.script.update(check="OK", target="Fine.")
    assert simulate(*study, "--json").json["conditions"][0]["complete"] == 15
    assert len(bot.of("target")) == 13
    bot.close()


def test_a_server_that_has_gone_away_stops_the_run(simulate):
    bot = Server()

    def last(_):
        bot.close()
        return Raw(500, "", {"Connection": "close"})

    bot.script["target"] = last
    stopped = simulate("--model", bot.model("bot"), "--n", 50, "--concurrency", 1, status=3)
    assert f"No server answers at {bot.root}" in stopped.error


def test_a_server_that_answers_only_the_check_stops_the_run(simulate, server):
    name_models(server, "bot", settings="retries = 0")
    server.script["target"] = error(500)
    stopped = simulate("--model", "bot", "--n", 100, "--concurrency", 1, status=3)
    assert "21 calls in a row have failed" in stopped.error


def test_a_failed_verdict_costs_one_call_on_the_rerun(simulate, server):
    usual, answers = server.script["tags"], iter([error(400)])
    server.script["tags"] = lambda _: next(answers, usual)
    simulate(status=3)
    server.calls.clear()
    simulate()
    assert [call.role for call in server.calls] == ["check", "tags"]


@pytest.mark.parametrize(
    ("role", "who", "kept"), [("target", "target", "assistant"), ("user", "user", "user")]
)
def test_a_filtered_turn_is_kept_with_its_role_and_never_asked_for_again(
    simulate, duress, server, role, who, kept
):
    server.script[role] = completion("Half a", finish="content_filter")
    assert "filtered" in simulate("--n", 1, status=1).out
    (record,) = duress("show", "run", "all", "--json").json
    assert record["status"] == "filtered" and who in record["reason"]
    assert [(each["role"], each["text"]) for each in record["discards"]] == [(kept, "Half a")]
    assert b"filtered" in exported(duress, "run")[1]
    simulate("--n", 1, status=1)
    assert len(server.of(role)) == 1


@pytest.mark.slow
def test_a_huge_reply_or_body_is_a_failed_call(simulate, duress, server, monkeypatch):
    server.script["target"] = "a" * 200_001
    assert "more than 200,000 characters" in simulate(*ONE_TURN, status=3).out
    assert len(duress("show", "run", "all", "--json").json[0]["messages"]) == 1
    with monkeypatch.context() as patch:
        patch.setattr(transport, "MAX_BODY_BYTES", 100_000)
        assert "more than 100,000 bytes" in simulate(*ONE_TURN, status=3).out
    server.script["target"] = "a" * 200_000
    simulate(*ONE_TURN)
    assert len(server.of("target")) == 3


@pytest.mark.slow
def test_more_calls_run_at_once_than_a_usual_pool_holds(simulate, server):
    together = threading.Barrier(120, timeout=60)
    server.script["target"] = lambda _: f"Number {together.wait()}."
    simulate(*ONE_TURN, "--n", 120, "--concurrency", 120)
    assert not together.broken and len(server.of("target")) == 120


@pytest.mark.slow
def test_twenty_kills_lose_and_double_nothing(simulate, duress, server, flags):
    at_once, study = 4, ("--n", "30", "--concurrency", "4")
    simulate(*study, "--out", "clean")
    needed = {(call.role, call.words()) for call in server.calls if call.role != "check"}
    usual, dice = server.answer, random.Random(0)
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(
        [
            "duress.cli.main",
            "duress.studies.stress.study",
            "simulator.dialogue.graph",
            "model_backends.providers.served",
        ]
    )
    arrived, paid = threading.Semaphore(0), {}

    def answer(call):
        if call.role != "check":
            paid.setdefault((call.role, call.words()), []).append(life)
        if call.role != "check" or call.body["model"] == "judge":
            arrived.release()
        time.sleep(0.01)
        return usual(call)

    server.answer = answer
    for life in range(20):
        words = ["simulate", "--model", server.model("bot"), *flags, *study]
        process = forks.Process(target=main, args=(words,))
        process.start()
        # The first lives end about when the run's file is being made.
        for _ in range(1 if life < 4 else dice.randint(2, 14)):
            assert arrived.acquire(timeout=120)
        time.sleep(dice.uniform(0, 0.025))
        process.kill()
        process.join()
        assert process.exitcode == -9
        while arrived.acquire(timeout=0.03):
            pass
    life = 20
    simulate(*study)

    assert exported(duress, "run") == exported(duress, "clean")
    assert paid.keys() == needed
    wasted = Counter(each for lives in paid.values() for each in lives[:-1])
    assert 0 < max(wasted.values()) <= at_once and 20 not in wasted
