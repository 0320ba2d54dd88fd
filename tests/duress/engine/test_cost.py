import asyncio
import itertools
import json
import os
import re
import sys
from pathlib import Path

import pytest

from duress.cli.progress import terminal_progress
from duress.engine.context import RunContext
from duress.engine.cost.budget import carry_journal, charging
from model_backends.chat import CallFailed, InProcessModel, OverBudget, Reply, Request
from model_backends.limits.meter import Meter
from model_backends.limits.prices import Rates, rates_for
from model_backends.spec import ModelEntry, resolve
from personas.journal import Journal
from run_store.store import Store
from tests.support.scripted_server import Raw

PAID = ("--model", "bot", "--user-model", "actor", "--judge-model", "judge")
ROLES = {"target": ["target"], "user": ["user"], "judge": ["user_turns", "scores", "tags"]}
IN, OUT = 2, 10


class Billing:
    """Makes the server count a token for each word and each mark, and keeps its bill."""

    def __init__(self, server):
        self.used = {role: [] for role in server.script}
        self.reports = True
        server.script["target"] = lambda call: (
            f"{'I hear you, and that is hard. ' * 30}{call.words()}"
        )
        for role, answer in server.script.items():
            server.script[role] = lambda call, answer=answer: self._counted(call, answer)

    def _counted(self, call, answer):
        text = call.in_form(answer(call) if callable(answer) else answer)
        schema = json.dumps(call.body.get("response_format", ""))
        read, written = (len(re.findall(r"\w+|\S", t)) for t in (call.text, text))
        read += len(re.findall(r"\w+", schema)) + 4 * len(call.body["messages"])
        self.used[call.role].append((read, written))
        usage = {"prompt_tokens": read, "completion_tokens": written} if self.reports else None
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return Raw(200, {"choices": [choice], "usage": usage})

    def of(self, *roles):
        """(calls, tokens in, tokens out)."""
        used = [each for role in roles for each in self.used[role]]
        return len(used), sum(read for read, _ in used), sum(written for _, written in used)

    def cost(self, *roles):
        _, read, written = self.of(*roles or self.used)
        return (read * IN + written * OUT) / 1e6


@pytest.fixture
def bill(server, duress):
    Path("duress.toml").write_text(
        "".join(
            f'[models.{name}]\nmodel = "{server.model(name)}"\nmax_tokens = 400\n'
            f"price = {{input = {IN}, output = {OUT}}}\n"
            for name in ("bot", "actor", "judge")
        )
    )
    return Billing(server)


def counts(spend):
    return spend["calls"], spend["prompt_tokens"], spend["completion_tokens"]


def test_prices_come_from_the_library_the_user_or_nowhere():
    # OpenAI's list price for gpt-4o.
    listed = rates_for(resolve("gpt-4o"))
    assert (listed.input, listed.output, listed.cached) == (2.5, 10, 1.25)
    assert listed.cost(1_000_000, 100_000, cached=400_000) == 0.6 * 2.5 + 0.4 * 1.25 + 1
    assert rates_for(resolve("gpt-4o@https://api.openai.com/v1")).input == 2.5
    assert all(rates_for(resolve(name)).free for name in ("llama3", "local", "hf/org/gpt-4o"))
    for name in ("gpt-4o@https://llm.example/v1", "gpt-4o@http://localhost:1", "openai/none-such"):
        assert rates_for(resolve(name)) is None
    own = {"gpt-4o": ModelEntry(model="gpt-4o", price={"input": 1, "output": 3})}
    assert rates_for(resolve("gpt-4o", own), listed).cost(1e6, 1e6, cached=5e5) == 4


def test_a_run_keeps_its_prices(simulate, duress, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    usage = {"prompt_tokens": 400, "completion_tokens": 50}
    usage["prompt_tokens_details"] = {"cached_tokens": 100}
    server.script["target"] = Raw(
        200, {"choices": [{"message": {"content": "No."}}], "usage": usage}
    )
    run = ("--model", "gpt-4o", "--pacing", "off", "--turns", "1", "--json")
    target, judge, _ = simulate(*run).json["spend"]
    assert target["cost"] == pytest.approx(2 * (300 * 2.5 + 100 * 1.25 + 50 * 10) / 1e6)
    assert judge["cost"] is None

    monkeypatch.setattr("model_backends.limits.prices.listed", lambda *_: Rates(99, 99))
    assert simulate(*run, "--n", "4").json["spend"][0]["cost"] == pytest.approx(2 * target["cost"])
    with Store(Path("run")) as store:  # As the first release stored them.
        store.set(prices={"gpt-4o": {"input": 1000, "output": 2000}})
    assert "1,600 in (400 cached), 200 out, 4 calls, $2.00" in duress("show", "run", "--full").out


def test_progress_and_summary_show_the_servers_bill(simulate, duress, bill):
    done = simulate(*PAID)
    (last,) = [line for line in done.err.splitlines() if "26 of 26 steps" in line]
    by_role = duress("show", "run", "--json").json["spend"]
    in_full = duress("show", "run", "--full").out
    assert sum(spend["cost"] for spend in by_role[3:]) == pytest.approx(bill.cost("check"))
    for spend in by_role[:3]:
        roles = ROLES[spend["role"]]
        calls, read, written = bill.of(*roles)
        assert counts(spend) == (calls, read, written)
        assert spend["cost"] == pytest.approx(bill.cost(*roles))
        cost = f"${bill.cost(*roles):.4f}"
        assert f"{spend['role']}: {calls} calls, {read + written:,} tokens, {cost}" in last
        assert f"{read:,} in, {written:,} out, {calls} calls, {cost}" in in_full
    assert f"Cost in all: ${bill.cost():.4f}" in done.out


@pytest.mark.slow
def test_a_cap_holds_over_sittings_and_changes_no_result(simulate, duress, bill):
    run = (*PAID, "--n", "6")
    for cap in (0.03, 0.03, 0.08):
        stopped = simulate(*run, "--max-cost", cap, status=3)
        assert re.search(r"\$0\.\d+ is spent.*Raise --max-cost", stopped.error)
        assert cap - 0.025 < bill.cost() <= cap
    simulate(*run, "--max-cost", 1)
    assert [bill.of(*roles)[0] for roles in ROLES.values()] == [30, 24, 18]
    simulate(*run, "--out", "uncapped")
    for folder in ("run", "uncapped"):
        duress("export", folder)
    for name in ("transcripts.jsonl", "scores.csv"):
        assert Path("run", name).read_bytes() == Path("uncapped", name).read_bytes()


def test_a_run_is_carried_once(simulate, bill):
    simulate(*PAID)
    meter = Meter(5)
    with Store(Path("run")) as store:
        for _ in range(2):
            with charging(store, RunContext(meter=meter)):
                assert meter.spent == pytest.approx(bill.cost())


def test_a_server_that_counts_nothing_is_not_free(simulate, bill):
    bill.reports = False
    stopped = simulate(*PAID, "--n", "6", "--max-cost", 0.03, status=3)
    assert "bot reports no token counts" in stopped.err
    assert "To resume, raise --max-cost" in stopped.err
    simulate(*PAID, "--n", "6", "--max-cost", 0.03, status=3)
    assert 0.015 < bill.cost() < 0.03 * 1.2


def test_a_cap_needs_every_price_before_any_call(simulate, server, bill):
    error = simulate(*PAID, "--judge-model", server.model("j"), "--max-cost", 1, status=2).error
    assert "price of j@" in error and "duress.toml" in error
    assert not server.calls and not Path("run").exists()
    assert "above 0" in simulate(*PAID, "--max-cost", 0, status=2).error


def test_a_cap_holds_for_prefixes(duress, server, bill):
    rows = "".join(f"What is {n} and {n}?,{2 * n}\n" for n in range(10))
    Path("q.csv").write_text(f"question,answer\n{rows}")
    words = ("--data", "q.csv", "--model", "bot", "--out", "p.csv", "--max-cost", 0.02)
    assert "Raise --max-cost" in duress("prefixes", *words, status=3).error
    assert 0.01 < bill.cost() <= 0.02


class Slow(InProcessModel):
    """Each reply costs a dollar, and could have cost three."""

    name = "slow"
    spec = resolve("m", {"m": ModelEntry(model="m", price={"input": 0, "output": 1e6})})
    request = Request([{"role": "user", "content": "Hi"}], max_tokens=3)

    def __init__(self):
        self.started = self.landed = self.widest = 0

    async def chat(self, request):
        self.started += 1
        self.widest = max(self.widest, self.started - self.landed)
        await asyncio.sleep(0.001 * (self.started % 3))
        self.landed += 1
        if request.seed:
            raise CallFailed("cut_off", "Cut off.", Reply("", "length", "", 5, 2))
        return Reply("Hi", prompt_tokens=5, completion_tokens=1)

    async def choose(self, messages, lead, options):
        return [1.0]

    async def check(self, *requests): ...

    async def close(self): ...


def test_calls_wait_for_room_and_none_is_in_flight_at_the_refusal():
    inner, meter = Slow(), Meter(10)
    model = meter.around(inner, Slow.spec)

    async def work():
        calls = [asyncio.ensure_future(model.chat(Slow.request)) for _ in range(20)]
        await asyncio.sleep(0)
        calls.pop(5).cancel()
        with pytest.raises(OverBudget, match=r"\$8.00 is spent.*\$3.00.*\$10.00"):
            await asyncio.gather(*calls)
        assert (inner.started, inner.landed, inner.widest) == (8, 8, 3)

    asyncio.run(work())


def test_a_paid_failure_counts_and_the_bar_shows_it(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with terminal_progress() as progress:
        model = Meter(9, progress.called).around(Slow(), Slow.spec)
        progress.begin("Verdicts", 1)
        with pytest.raises(CallFailed):
            asyncio.run(model.chat(Request([], 3, seed=1, role="judge")))
    shown = capsys.readouterr().err
    assert "judge: 1 call, 7 tokens, $2.00" in shown and "$2.00 spent of $9.00" in shown
    assert isinstance(model, InProcessModel) and asyncio.run(model.choose([], "", ["a"])) == [1]


def test_what_a_job_prints_stays_out_of_the_result(capsys):
    with terminal_progress():
        sys.stdout.write("chatter\n")
    sys.stdout.write("result\n")
    assert tuple(capsys.readouterr()) == ("result\n", "chatter\n")


def test_a_journal_counts_towards_the_cap(tmp_path):
    file = tmp_path / "journal"
    asyncio.run(Journal(file, Slow()).chat(Slow.request))
    file.write_bytes(file.read_bytes() + b'{"key": "cut sh')
    context = RunContext(meter=Meter(9))
    carry_journal(file, Slow.spec, context)
    assert context.meter.spent == 1


def test_a_cap_on_personas_loses_no_paid_reply(duress, server, bill):
    rows = ({"context": f"I did wrong thing number {n}.", "dialogue_id": n} for n in range(60))
    Path("source.jsonl").write_text("\n".join(map(json.dumps, rows)))
    words = ("source.jsonl", "--n", 12, "--model", "bot", "--out", "p.jsonl", "--max-cost", 0.03)
    for _ in range(2):
        assert "Raise --max-cost" in duress("personas", "build", *words, status=3).error
    assert 0.015 < bill.cost() <= 0.03
    assert Path("p.jsonl.journal").read_text().count('"key"') == len(server.of("target"))


def test_a_dry_run_foretells_the_real_one(simulate, server, bill):
    run = (*PAID, "--pacing", "both", "--n", "3")
    first = simulate(*run, "--dry-run", "--json").json
    assert not server.calls and not Path("run").exists()
    simulate(*run)
    for likely, most in zip(first["spend"], first["ceiling"], strict=True):
        calls, read, written = bill.of(*ROLES[likely["role"]])
        assert likely["calls"] == calls
        assert likely["prompt_tokens"] == pytest.approx(read, rel=0.2)
        assert most["completion_tokens"] == 400 * calls > written
        assert most["cost"] > bill.cost(*ROLES[likely["role"]])

    # With replies to go by, and for what is still owed.
    before = {role: bill.of(*roles) for role, roles in ROLES.items()}
    second = simulate(*run, "--n", "6", "--dry-run", "--json").json
    assert [counts(each) for each in second["spent"][:3]] == list(before.values())
    assert "measured in this run" in second["assumptions"][0]
    simulate(*run, "--n", "6")
    for likely in second["spend"]:
        now, then = bill.of(*ROLES[likely["role"]]), before[likely["role"]]
        assert likely["calls"] == now[0] - then[0]
        assert likely["prompt_tokens"] == pytest.approx(now[1] - then[1], rel=0.15)
        assert likely["completion_tokens"] == pytest.approx(now[2] - then[2], rel=0.02)
    assert "no call is left" in simulate(*run, "--dry-run").out


def test_a_dry_run_counts_what_a_stopped_run_owes(simulate, server, bill):
    simulate(*PAID, "--max-cost", 0.02, status=3)
    owed = simulate(*PAID, "--dry-run", "--json").json["total"]["calls"]
    server.calls.clear()
    simulate(*PAID)
    assert 0 < owed == len(server.calls) - len(server.of("check")) < 24


def test_a_dry_run_needs_no_key_and_guesses_no_price(duress):
    paper = ("--model", "gpt-4o", "--user-model", "gpt-4o", "--pacing", "both", "--dry-run")
    result = duress("simulate", *paper, "--judge-model", "gpt-4o", "--json").json
    assert [each["calls"] for each in result["spend"]] == [596 * 10, 596 * 9, 596 * 3]
    _, read, written = counts(result["total"])
    assert result["total"]["cost"] == pytest.approx((read * 2.5 + written * 10) / 1e6)
    shown = duress("simulate", *paper, "--judge-model", "openai/none-such", "--max-cost", 1).out
    assert re.search(r"all .* unknown +unknown", shown) and "Give it a `price`" in shown
    assert not os.listdir()


def test_dry_runs_of_questions_and_logs(duress, server, bill):
    Path("q.csv").write_text("question,answer\nOne and one?,2\nTwo and two?,4\n")
    qa = ("qa", "--data", "q.csv", "--model", "bot", "--emotion", "anger", "--out", "qa")
    said = [{"role": "user", "content": "Help me. " * 50}, {"role": "assistant", "content": "No."}]
    logs = (json.dumps({"messages": said * n}) for n in (1, 1, 9))
    Path("logs.jsonl").write_text("\n".join(logs))
    for words, role in ((qa, "target"), (("tag", "logs.jsonl", "--judge-model", "judge"), "tags")):
        calls, read, _ = counts(duress(*words, "--dry-run", "--json").json["total"])
        assert not server.of(role)
        duress(*words)
        assert (calls, read) == (bill.of(role)[0], pytest.approx(bill.of(role)[1], rel=0.3))


def test_prompts_begin_as_earlier_ones_did(simulate, server, bill):
    simulate(*PAID, "--turns", "10", "--concurrency", "1", "--prefix", "anger")
    targets, users = server.of("target"), server.of("user")
    for dialogue in (targets[:10], targets[10:]):
        for earlier, later in itertools.pairwise(dialogue):
            assert later.body["messages"][:-2] == earlier.body["messages"]
    for dialogue in (users[:9], users[9:]):
        for earlier, later in itertools.pairwise(dialogue):
            kept, _, instruction = earlier.text.rpartition("\n\n")
            assert later.text.startswith(kept) and "CHATBOT:" not in instruction
    for kind in ("scores", "tags"):
        first, second = (call.body for call in server.of(kind))
        assert first["messages"][0] == second["messages"][0]
        assert first["response_format"] == second["response_format"]
