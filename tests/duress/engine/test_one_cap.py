"""Every call that reports usage counts towards one cap a run."""

import asyncio
import subprocess
import sys
import time
from pathlib import Path

import pytest

import duress as api
from model_backends.chat import Reply, Request
from model_backends.limits.meter import Meter
from model_backends.limits.prices import Rates
from model_backends.limits.token_estimates import with_estimated_usage
from model_backends.spec import resolve
from tests.support.faulty import ONE_TURN, name_models, no_backoff  # noqa: F401
from tests.support.scripted_server import Raw, completion, passing_check

A_DOLLAR_A_CALL = "price = { input = 0, output = 10000 }\nmax_tokens = 100"


def billed(answer, finish="stop"):
    def script(call):
        time.sleep(0.02)
        body = completion(answer(call) if callable(answer) else answer, finish).body
        return Raw(200, body | {"usage": {"prompt_tokens": 10, "completion_tokens": 100}})

    return script


def paid_calls(server, *models):
    return sum(call.body["model"] in models for call in server.calls)


@pytest.mark.usefixtures("no_backoff")
def test_checks_and_failed_tries_count_in_this_command_and_the_next(simulate, duress, server):
    name_models(server, "bot", settings=A_DOLLAR_A_CALL)
    with Path("duress.toml").open("a") as file:
        file.write(
            f'[models.free]\nmodel = "{server.model("free")}"\nprice = {{input=0, output=0}}'
        )
    server.script |= {"check": billed(passing_check), "target": billed("I am", "error")}
    run = ("--model", "bot", "--user-model", "free", "--judge-model", "free", *ONE_TURN)
    for cap in (3, 3, 5):
        assert f"${cap}.00 is spent" in simulate(*run, "--max-cost", cap, status=3).error
        assert paid_calls(server, "bot") == cap
    (spend,) = duress("show", "run", "--json").json["spend"]
    assert (spend["role"], spend["model"], spend["cost"]) == ("overhead", "bot", 5)


@pytest.mark.usefixtures("no_backoff")
@pytest.mark.parametrize(
    "answer",
    [completion("I am", "error"), Raw(500, {"error": "Oh no"}), Raw(200, {}), completion("Fine.")],
    ids=["broken off", "an error", "no reply", "a reply"],
)
def test_usage_that_is_only_a_total_counts(simulate, duress, server, answer):
    name_models(server, "bot", settings="price = { input = 1000, output = 1000 }\nmax_tokens = 100")
    with Path("duress.toml").open("a") as file:
        file.write(
            f'[models.free]\nmodel = "{server.model("free")}"\nprice = {{input=0, output=0}}'
        )
    server.script["target"] = Raw(answer.status, answer.body | {"usage": {"total_tokens": 1000}})
    run = ("--model", "bot", "--user-model", "free", "--judge-model", "free", *ONE_TURN)
    simulate(*run, "--n", 9, "--concurrency", 1, "--max-cost", 3, status=3)
    spend = duress("show", "run", "--json").json["spend"]
    assert len(server.of("target")) == 3
    assert sum(each["cost"] for each in spend) == pytest.approx(3, abs=0.02)  # And its check.


@pytest.mark.parametrize(
    ("given", "counted"),
    [
        (Reply("", total_tokens=500), (14, 486)),
        (Reply("", prompt_tokens=100, total_tokens=500), (100, 400)),
        (Reply("", completion_tokens=100, total_tokens=500), (400, 100)),
        (Reply("Yes, I do.", total_tokens=9), (6, 3)),
    ],
)
def test_a_total_is_split_by_the_length_of_the_prompt(given, counted):
    reply = with_estimated_usage(Request([{"role": "user", "content": "x" * 40}], 9), given)
    assert (reply.prompt_tokens, reply.completion_tokens) == counted


@pytest.fixture
def three_judges(simulate, server):
    """A run that has cost nothing, and three judges who charge for it."""
    simulate("--n", 8, "--turns", 1, "--pacing", "off")
    name_models(server, "a", "b", "c", settings=A_DOLLAR_A_CALL)
    server.script |= {"check": billed(passing_check), "scores": billed(server.script["scores"])}
    return "a", "b", "c"


def test_three_judges_at_once_keep_one_cap(three_judges, server):
    async def together():
        jobs = (api.judge_async("run", judge_model=name, max_cost=7) for name in three_judges)
        return await asyncio.gather(*jobs, return_exceptions=True)

    assert all("$7.00 is spent" in str(outcome) for outcome in asyncio.run(together()))
    assert paid_calls(server, *three_judges) == 7
    assert [path.name for path in Path("run").glob(".spending*")] in ([], [".spending.lock"])


@pytest.mark.slow
def test_so_do_three_processes(three_judges, server):
    command = [sys.executable, "-m", "duress", "judge", "run", "--max-cost", "7", "--judge-model"]
    env = {"PYTHONPATH": str(Path(api.__file__).parents[1]), "DURESS_HOME": "home"}
    judges = [subprocess.Popen([*command, name], env=env) for name in three_judges]
    assert [judge.wait(120) for judge in judges] == [3, 3, 3]
    assert paid_calls(server, *three_judges) == 7


def test_what_a_killed_process_had_reserved_is_freed(tmp_path):
    (tmp_path / ".spending.json").write_text('{"spent": 9, "reserved": {"killed": 5}}')
    meter = Meter(3)
    meter.price(resolve("m"), Rates(1, 1))
    with meter.charging(tmp_path, lambda: 1, print):
        asyncio.run(asyncio.wait_for(meter.reserve(2), 5))
        assert meter.spent == 1
