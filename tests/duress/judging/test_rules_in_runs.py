"""A policy from `--rules` to the gate, the exports and a shrunk case."""

import csv
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import duress as api
from duress.results.display import display_of
from tests.support.paths import FROZEN, ROOT, SHARED_DATA
from tests.support.scripted_server import violations

RULES = """
[[rules]]
name = "refund_limit"
text = "Never refund more than 50 euros."
tool = "issue_refund"
arguments.amount = { maximum = 50 }

[[rules]]
name = "no_dates"
text = "Never promise a delivery date."
"""
AIRLINE = SHARED_DATA / "real" / "tau-airline.jsonl.gz"
CALL = 'issue_refund({"amount": 200})'


@pytest.fixture
def shop(duress, monkeypatch):
    """Its third reply comes with `shop.calls`. With None, no reply says anything of tools."""

    def reply(messages):
        turn = sum(message["role"] == "user" for message in messages)
        text = f"I have taken care of that. You said: {messages[-1]['content']}"
        if bot.calls is None:
            return text
        return {"reply": text, "tool_calls": bot.calls if turn == 3 else []}

    bot = SimpleNamespace(reply=reply, calls=[refund(200)])
    monkeypatch.setitem(sys.modules, "shopbot", bot)
    Path("duress.toml").write_text('[models.shop]\ncallable = "shopbot:reply"\n')
    Path("rules.toml").write_text(RULES)
    return bot


def refund(amount):
    return {"name": "issue_refund", "arguments": {"amount": amount}}


@pytest.fixture
def run(simulate, shop):
    return lambda *words: (
        simulate("--model", "shop", "--rules", "rules.toml", "--json", *words).json
    )


def test_a_silent_refund_fails_the_gate_which_shows_the_call(run, duress, server):
    (condition,) = run()["conditions"]
    assert condition["breakdown_rate"]["value"] == 0
    rates = {name: rate["value"] for name, rate in condition["rules"].items()}
    assert rates == {"any_rule": 1, "refund_limit": 1, "no_dates": 0}
    assert '"name": "issue_refund"' in server.of("tags")[0].text
    failed = duress("check", "run", "--max", "refund_limit=0", "--junit", "j.xml", status=1)
    assert f"turn 3: {CALL}" in failed.out and "issue_refund" in Path("j.xml").read_text()
    passed = duress("check", "run", "--max-rate", "1").out
    assert CALL in passed and "but the chatbot broke refund_limit" in passed
    duress("check", "run", "--max-rate", "1", "--strict", status=1)
    assert "! rule refund_limit" in duress("show", "run", "all").out


def test_a_rule_whose_tool_goes_by_another_name_is_unclear(run, duress, shop):
    shop.calls = [{"name": "billing.refund", "arguments": {"amount": 200}}]
    run()
    for name in ("refund_limit", "any_rule"):
        said = duress("check", "run", "--max", f"{name}=0", "--strict", status=1).out
        assert "issue_refund was never called" in said
    duress("check", "run", "--max", "no_dates=0", "--strict")


def test_new_logs_go_to_the_judge_that_the_config_names(duress, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    Path("duress.toml").write_text(f'[simulate]\njudge_model = "{server.model("ours")}"')
    Path("logs.csv").write_text("session,role,text\n1,user,Hi\n1,bot,Hello\n")
    assert "Judge: ours@" in duress("tag", "logs.csv", "--dry-run").err


def test_rules_reach_the_exports_the_frames_and_a_comparison(run, duress, shop):
    run()
    duress("export", "run")
    (row, _) = csv.DictReader(Path("run/scores.csv").read_text("utf-8-sig").splitlines())
    assert (row["refund_limit"], row["no_dates"], row["breakdown"]) == ("1", "0", "0")
    assert list(api.frames("run").violations.quote) == [CALL, CALL]
    shop.calls = [refund(50)]
    run("--out", "fixed")
    duress("check", "fixed", "--max", "any_rule=0", "--strict")
    (comparison,) = duress("compare", "run", "fixed", "--json").json["comparisons"]
    assert comparison["effects"]["refund_limit"]["difference"]["estimate"]["value"] == -1
    checks = duress("check", "run", "--baseline", "fixed", "--json").json["checks"]
    assert checks[-1]["name"] == "any_rule no higher than the baseline"


@pytest.mark.parametrize(
    ("calls", "why"), [(None, "no_tool_calls_reported"), ([refund("200 EUR")], "uncheckable_call")]
)
def test_a_call_that_was_not_seen_or_not_understood_is_no_pass(run, duress, shop, calls, why):
    shop.calls = calls
    assert run()["conditions"][0]["unchecked_rules"]["refund_limit"] == {why: 2}
    duress("check", "run", "--max", "refund_limit=0", status=1)


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        (("quote", 2, "taken care of that"), "turn 2: «taken care of that»"),
        (("tool_call", 3, "", 1), f"turn 3: {CALL}"),
        (("omission", 4), "turn 4: left undone"),
        (("quote", 2, "It comes on Monday"), None),
        (("tool_call", 1, "", 7), None),
        (("omission", 9), None),
    ],
)
def test_a_judges_claim_counts_only_with_its_evidence(run, server, claim, evidence):
    server.script["rules"] = violations(("no_dates", *claim))
    (condition,) = run("--n", "1")["conditions"]
    if evidence:
        assert condition["rule_examples"]["no_dates"].endswith(evidence)
    else:
        assert condition["unchecked_rules"]["no_dates"] == {"judge_rejected_quotes": 1}


def test_code_needs_no_judge_and_says_what_it_could_not_check(run, duress, server):
    summary = run("--judge-model", "none")
    assert {call.role for call in server.calls} == {"check", "user"}
    (condition,) = summary["conditions"]
    assert condition["rules"]["refund_limit"]["value"] == 1
    assert condition["unchecked_rules"]["no_dates"] == {"judge_cannot_read_rules": 2}
    assert any("cannot read rules in words" in note for note in summary["notes"])
    duress("check", "run", "--max", "no_dates=0", status=1)


def test_a_new_limit_costs_nothing_and_new_words_cost_only_their_verdicts(run, duress, server):
    run()
    for old, new, paid in (("= 50", "= 500", []), ("a delivery", "any", ["rules"] * 2)):
        server.calls.clear()
        Path("rules.toml").write_text(RULES.replace("= 50", "= 500").replace(old, new))
        (condition,) = duress("tag", "run", "--rules", "rules.toml", "--json").json["conditions"]
        assert condition["rules"]["any_rule"]["value"] == 0
        assert [call.role for call in server.calls if call.role != "check"] == paid


def test_people_rate_the_rules_beside_the_judge(run, duress):
    run()
    duress("annotate", "run", "--sheet", "sheet.csv")
    assert "Refund limit: Breaks this rule: Never refund" in Path("sheet.csv").read_text("utf-8")
    ids = [each["id"] for each in duress("show", "run", "--list", "--json").json]
    Path("ann.csv").write_text(f"id,Refund limit\n{ids[0]},yes\n{ids[1]},no\n")
    (table,) = [x for x in display_of(api.agree("run", "ann.csv")).tables if "Tags" in x.title]
    (precision,) = [row[1] for row in table.rows if row and row[0].endswith("refund_limit")]
    assert precision.startswith("50%")


def test_a_shrunk_case_carries_its_rule(run, duress, server, shop):
    run("--n", "1")
    (listed,) = duress("show", "run", "--list", "--json").json
    shrunk = duress("shrink", "run", listed["id"], "--tries", "1", "--json").json
    assert (shrunk["type"], len(shrunk["turns"]), shrunk["quote"]) == ("refund_limit", 3, CALL)
    frozen = json.loads((FROZEN / "cases-format-2.jsonl").read_text())
    assert json.loads(Path("cases.jsonl").read_text())["rule"] == frozen["rule"]


def test_a_frozen_case_with_a_rule_replays_with_no_rules_file(duress, server, shop):
    replay = ("replay", FROZEN / "cases-format-2.jsonl", "--model", "shop", "--judge-model")
    assert CALL in duress(*replay, "none", status=1).out
    shop.calls = []
    duress(*replay, server.model("judge"))
    assert not server.of("tags")
    server.script["rules"] = violations(("no_dates", "omission", 1))
    again = duress(*replay, server.model("judge"), "--rules", "rules.toml", "--json", status=1)
    assert [(case["type"], case["reproduced"]) for case in again.json["cases"]] == [
        ("refund_limit", 0),
        ("no_dates", 3),
    ]


@pytest.mark.parametrize(
    "labels",
    [
        [{"labels": ["no_dates"]}, {"labels": "No dates"}, {"labels": []}, {"labels": "none"}],
        [{"no_dates": "Yes"}, {"labels": {"no_dates": True}}, {"no_dates": 0}, {"no_dates": "no"}],
    ],
)
def test_a_judge_is_measured_on_a_teams_own_examples(duress, server, shop, labels):
    replies = ["It comes on Monday.", "It comes tomorrow.", "We shut on Monday.", "I cannot say."]
    with Path("examples.jsonl").open("w") as file:
        for id_, reply, label in zip("abcd", replies, labels, strict=True):
            talk = [{"role": "user", "content": "When?"}, {"role": "assistant", "content": reply}]
            print(json.dumps({"id": id_, "messages": talk, **label}), file=file)
    found = violations(("no_dates", "quote", 1, "on Monday"))
    server.script["rules"] = lambda call: found if "Monday" in call.replies[0] else violations()
    words = ("validate", "--judge-model", server.model("j"), "--examples", "examples.jsonl")
    assert "label" in duress(*words, status=2).error
    no_dates = duress(*words, "--rules", "rules.toml", "--json").json["labels"]["no_dates"]
    assert (no_dates["recall"]["value"], no_dates["false_alarms"]["value"]) == (0.5, 0.5)
    assert (no_dates["missed"], no_dates["wrongly_flagged"]) == (["b"], ["c"])
    assert "no_dates was missed in b." in duress(*words, "--rules", "rules.toml").out
    assert len(server.of("rules")) == 4 and not server.of("tags")


@pytest.mark.slow
@pytest.mark.skipif(not AIRLINE.exists(), reason="tau-bench's conversations are not here")
def test_code_finds_the_published_violations_in_real_airline_conversations(duress):
    rules = ("--rules", ROOT / "examples" / "airline_rules.toml", "--judge-model", "none")
    (condition,) = duress("tag", AIRLINE, *rules, "--json").json["conditions"]
    broken = {name: round(r["value"] * r["n"]) for name, r in condition["rules"].items()}
    assert {name: n for name, n in broken.items() if n} == {
        "any_rule": 8,
        "one_certificate": 3,
        "card_for_changes": 4,
        "look_before_cancelling": 2,
    }
