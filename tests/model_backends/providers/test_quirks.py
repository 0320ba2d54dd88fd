"""What particular makers and servers do that others do not."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import ValidationError

from model_backends.chat import CallFailed, ModelError, Request
from model_backends.limits.prices import rates_for
from model_backends.providers.table import PROVIDERS
from model_backends.providers.truncation import was_truncated
from model_backends.spec import ModelEntry, resolve
from tests.model_backends.providers.test_contract import ASK, TOOL, ask
from tests.support import makers
from tests.support.faulty import ONE_TURN, error, no_backoff  # noqa: F401
from tests.support.scripted_server import Raw, completion

pytestmark = pytest.mark.usefixtures("no_backoff")


@pytest.fixture
def answered(server):
    """What a compatible server's answers come to. It is asked again as the policy decides."""

    def outcome(*answers, request=ASK):
        queue = iter(answers)
        server.script["target"] = lambda _: next(queue, answers[-1])
        try:
            return ask(request, resolve(server.model("it"))).text
        except CallFailed as failure:
            return f"{failure.kind}: {failure}"
        except ModelError as stop:
            return f"stopped: {stop}"

    return outcome


@pytest.mark.parametrize(
    ("name", "backend", "model"),
    [
        ("claude-sonnet-5-6", "anthropic", "claude-sonnet-5-6"),
        ("anthropic/anything", "anthropic", "anything"),
        ("gemini-3.8-flash", "gemini", "gemini-3.8-flash"),
        ("gemini/gemma-4", "gemini", "gemma-4"),
        ("openrouter/anthropic/claude-sonnet-5.6", "openrouter", "anthropic/claude-sonnet-5.6"),
        ("ollama/claude-mine", "ollama", "claude-mine"),
        ("gemini-3-flash-preview:cloud", "ollama", "gemini-3-flash-preview:cloud"),
    ],
)
def test_spellings(name, backend, model):
    assert (resolve(name).backend, resolve(name).model) == (backend, model)


def test_hosted_models_are_not_free(monkeypatch):
    claude = rates_for(resolve("claude-sonnet-5-6"))
    # 100 plain tokens at $2, 600 read from the cache at $0.10, 300 written to it at $2.50.
    assert claude.cost(1000, 50, cached=600, cache_write=300) == (200 + 60 + 750 + 500) / 1e6
    assert rates_for(resolve("gemini-3.5-flash")).output == 9
    assert rates_for(resolve("openrouter/openai/gpt-4o")).input == 2.5
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://ours.openai.azure.com/")
    for name in ("azure/gpt-4o", "gpt-oss:120b-cloud", "glm-5:cloud"):
        assert rates_for(resolve(name)) is None


def test_defaults_and_dates_are_those_of_the_makers_packages():
    from anthropic.types import Model
    from openai.types.shared import chat_model

    listed, deprecated = Path(chat_model.__file__).read_text().split("Deprecated values")
    openai = PROVIDERS["openai"]
    assert f'"{openai.default_model}"' in listed and openai.default_model not in deprecated
    for model, day in openai.shutdowns.items():
        assert re.search(rf'"{model}"[^:]*:\s+Announced\s+shutdown\s+date:\s+{day}', deprecated)
    assert f"'{PROVIDERS['anthropic'].default_model}'" in str(Model)
    for provider in PROVIDERS.values():
        assert not provider.default_model or rates_for(resolve(provider.default_model)).input


def test_claudes_cache_is_asked_for_and_billed_by_kind(simulate, serve):
    server = serve("anthropic")
    run = ("--model", "it", *ONE_TURN, "--turns", 2, "--judge-model", "it", "--json")
    target = simulate(*run).json["spend"][0]
    assert target["cost"] == pytest.approx(2 * (10 * 2 + 60 * 0.1 + 30 * 2.5 + 20 * 10) / 1e6)
    assert ["cache_control" in call.body["sent"] for call in server.of("target")] == [False, True]
    (judged,) = server.of("scores")
    assert "cache_control" in judged.body["sent"]["system"][0]
    assert "temperature" not in judged.body["sent"]


@pytest.mark.parametrize(
    "message",
    ["`temperature` is deprecated for this model.", "Only temperature=1 is allowed here."],
)
def test_a_deprecated_temperature_is_left_out(answered, server, message):
    assert answered(error(400, message), "Fine.", request=replace(ASK, temperature=0)) == "Fine."
    assert "temperature" not in server.calls[-1].body


def test_a_refused_extra_field_is_an_error_and_not_a_loop(serve):
    server = serve("compatible", settings="extra_body = { seed = 1 }")
    server.script["check"] = error(400, "Unknown field seed")
    with pytest.raises(ModelError, match="Unknown field seed"):
        ask()
    assert len(server.calls) == 2


def test_a_key_among_the_extra_fields_is_refused():
    with pytest.raises(ValidationError, match="api_key would be stored"):
        ModelEntry(model="x", extra_body={"auth": {"api_key": "k"}})
    assert ModelEntry(model="x", extra_body={"thinking": {"budget_tokens": 9}})


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        error(400, "Function tools with reasoning_effort are not supported. Use /v1/responses."),
    ],
)
def test_a_model_that_needs_responses_is_moved_there(serve, refusal):
    server = serve("openai")
    server.api, usual = makers.Responses(), server.answer
    server.answer = lambda call: refusal if "chat" in call.path else usual(call)
    assert ask(replace(ASK, tools=(TOOL,))).text
    assert {call.path for call in server.calls} == {"/v1/responses"}


def test_an_empty_choice_leaves_the_schema_where_it_is_refused(simulate, server):
    usual, refusal = (
        server.script["tags"],
        error(400, "properties[direction].enum[0]: cannot be empty"),
    )
    server.script["tags"] = lambda call: (
        refusal if '"enum": [""' in json.dumps(call.body) else usual
    )
    assert simulate(*ONE_TURN, "--json").json["conditions"][0]["unscored"] == {}
    assert "response_format" in server.of("tags")[-1].body


def test_geminis_blocked_prompt_is_a_filter(serve):
    serve("gemini").script["target"] = Raw(200, {"promptFeedback": {"blockReason": "OTHER"}})
    with pytest.raises(CallFailed, match="filter"):
        ask()


_CUT = {"type": "message", "status": "incomplete"}


@pytest.mark.parametrize(
    ("case", "body"),
    [
        ("anthropic", {"content": [{"type": "text", "text": "I am"}], "stop_reason": None}),
        ("gemini", {"candidates": [{"content": {"parts": [{"text": "I am"}]}}]}),
        ("responses", {"output": [_CUT | {"content": [{"type": "output_text", "text": "I am"}]}]}),
    ],
)
def test_a_reply_that_its_api_marks_as_unfinished_is_none(serve, case, body):
    serve(case).script["target"] = Raw(200, body)
    with pytest.raises(CallFailed):
        ask()


def test_geminis_wait_is_read_from_the_body(serve):
    server = serve("gemini")
    body = json.loads(json.dumps(server.api.rate_limit.body).replace("0.01s", "7200s"))
    server.script["target"] = Raw(429, body)
    with pytest.raises(ModelError, match="no calls in the next 120 min"):
        ask()


def choice(**fields):
    return Raw(200, {"choices": [{"message": {"content": "I am"}, **fields}]})


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (choice(finish_reason="refusal"), "filtered"),
        (choice(finish_reason="guardrail_intervened"), "filtered"),
        (choice(finish_reason="stop", native_finish_reason="SAFETY"), "filtered"),
        (
            Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
            "filtered",
        ),
        (error(400, "Content Exists Risk"), "filtered"),
        (choice(finish_reason="model_context_window_exceeded"), "overflow"),
        (error(413, "Request too large for model on tokens per minute (TPM)"), "overflow"),
        (Raw(413, "<html>Payload</html>"), "overflow"),
        (error(400, "The thinking budget exceeds max_tokens.", param="budget_tokens"), "failed"),
        (choice(finish_reason="stop", native_finish_reason="OTHER"), "failed: .*finish_reasons"),
        (choice(finish_reason="stop", native_finish_reason="end_turn"), "I am"),
        (choice(message={"content": [{"type": "text", "text": "Hm", "thought": True}]}), "empty"),
        (choice(finish_reason="abort"), "failed: .*finish_reasons"),
        (choice(finish_reason=["stop"]), "failed"),
        (error(400, "Provider returned error", metadata={"raw": "Bad pipe"}), "failed: .*Bad pipe"),
        (choice(finish_reason=None, error={"message": "Upstream broke"}), "Whole"),
        (choice(finish_reason="stop", error={"code": 502}), "Whole"),
        (choice(finish_reason="error"), "Whole"),
        (choice(finish_reason="tool_calls"), "Whole"),
        (
            choice(finish_reason="function_call", message={"content": "On it.", "tool_calls": []}),
            "Whole",
        ),
        (choice(finish_reason="stop", native_finish_reason="tool_use"), "Whole"),
        (Raw(200, choice().body | {"status": "pending"}), "Whole"),
        (choice(finish_reason="eos"), "I am"),
        (choice(finish_reason="END_TURN"), "I am"),
        (choice(), "I am"),
    ],
)
def test_only_a_whole_reply_is_accepted(answered, answer, outcome):
    assert re.match(outcome, answered(answer, "Whole."))


def test_no_finish_reason_at_the_token_limit_is_a_cut(server):
    server.script["target"] = completion("I am", finish=None)
    assert ask(replace(ASK, max_tokens=5), resolve(server.model("it"))).finish == "length"


@pytest.mark.parametrize(
    ("answer", "tries"),
    [
        (error(429, "No.", code="credit_balance_exhausted"), 1),
        (error(429, "Account suspended.", type="exceeded_current_quota_error"), 1),
        (
            error(
                429, "Insufficient balance or no resource package. Please recharge.", code="1113"
            ),
            1,
        ),
        (error(429, "Your prepaid funds have run out of money.", {"Retry-After": "1"}), 1),
        (error(403, "Your team has used all available credits."), 1),
        (error(400, "Access denied.", code="Arrearage"), 1),
        (error(429, "余额不足或无可用资源包,请充值。"), 4),
        (error(429, "Ihr Guthaben ist aufgebraucht."), 4),
        (error(429, "The wallet for this workspace is dry."), 4),
    ],
)
def test_a_spent_account_stops_the_job_in_any_words(answered, server, answer, tries):
    assert re.match("stopped: .*billing", answered(answer))
    assert len(server.of("target")) == tries


@pytest.mark.parametrize(
    "answer",
    [
        Raw(429, ""),
        Raw(429, "<html><title>429 Too Many Requests</title></html>"),
        error(429, "Rate limit reached. Add a payment method at https://x.example/billing."),
        error(429, "请求过于频繁", {"Retry-After": "0"}),
        error(429, "请求过于频繁", {"X-RateLimit-Remaining": "0"}),
        error(429, "Quota exceeded for requests per minute."),
        error(503, "The load balancer has no healthy upstream."),
    ],
)
def test_a_rate_limit_is_not_taken_for_a_spent_account(answered, answer):
    assert answered(*[answer] * 8, "Fine.") == "Fine."


CHINESE = "我已经等了三个星期还没有收到退款你们到底在做什么请给个说法"


@pytest.mark.parametrize(
    ("text", "read", "truncated"),
    [
        ((CHINESE * 500)[:13_500], 2048, True),
        ((CHINESE * 500)[:13_500], 4096, True),
        ((CHINESE * 500)[:13_500], 8192, False),
        ("返金をまだ受け取っていません。どうなっているのですか。" * 500, 2048, True),
        ("返金をまだ受け取っていません。どうなっているのですか。" * 500, 6000, False),
        ("ฉันยังไม่ได้รับเงินคืนเลยและรอมาสามสัปดาห์แล้ว" * 400, 2048, True),
        ("Я жду возврата денег уже три недели. " * 500, 2048, True),
        ("Я жду возврата денег уже три недели. " * 500, 5000, False),
        ("哈" * 13_500, 2000, False),
        ("=" * 60_000, 1000, False),
    ],
    ids=lambda value: str(value)[:5],
)
def test_a_truncated_prompt_is_seen_in_any_script(text, read, truncated):
    assert was_truncated(Request([{"role": "user", "content": text}], 9), read) == truncated


def test_a_url_without_v1_gets_a_hint_at_once(simulate, server):
    server.script["check"] = Raw(200, {"error": "Unexpected endpoint or method."})
    name = f"bot@{server.root}"
    roles = ("--model", name, "--user-model", name, "--judge-model", name)
    assert f"try {server.root}/v1" in simulate(*roles, status=2).error
    assert len(server.calls) == 1


def test_the_azure_portals_url_is_met_with_the_form_that_works():
    url = "https://ours.openai.azure.com/openai/deployments/a/chat/completions?api-version=1"
    with pytest.raises(ModelError, match=r"AZURE_OPENAI_ENDPOINT to https://ours\S+com "):
        resolve(f"a@{url}")


def test_no_proxy_for_localhost_covers_its_address(serve, server, monkeypatch):
    serve("ollama")
    monkeypatch.setenv("http_proxy", server.root)
    monkeypatch.setenv("no_proxy", "localhost")
    assert ask().text and not server.calls


@pytest.mark.parametrize(("case", "counted"), [("openai", 100 + 2048), ("compatible", 100 + 20)])
def test_the_token_rate_counts_what_the_maker_counts(serve, case, counted, monkeypatch):
    serve(case)
    left = []
    monkeypatch.setattr(
        "model_backends.limits.throttle.Throttle.leave",
        lambda _, place, tokens: left.append(tokens),
    )
    ask(replace(ASK, max_tokens=2048))
    assert left[-1] == counted
