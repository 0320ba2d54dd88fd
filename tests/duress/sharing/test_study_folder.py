"""What a study's folder leaves out, and what is refused."""

import json
from pathlib import Path

import pytest

import duress as api
from tests.compatibility.released_runs import LOGS, lines
from tests.duress.sharing.conftest import text_of, transcripts
from tests.support.scripted_server import Server

SHORT = ("--n", 1, "--turns", 2, "--pacing", "off")


def test_an_http_bot_stays_behind_with_its_keys(simulate, duress, server, elsewhere):
    table = f"""[models.shop]
url = "{server.url}/chat/completions?sig=typed-in-query"
headers = {{ Authorization = "Bearer typed-in-header", X-Tenant = "typed-in-plain-header" }}
body = {{ messages = "{{messages}}", tenant = "typed-in-body" }}
"""
    Path("duress.toml").write_text(table + 'reply = "choices.0.message.content"\nsystem = "Sell."')
    simulate("--model", "shop", *SHORT)
    before = transcripts(duress, "run")
    assert "cannot travel" in duress("export", "run", "--study", "study").out
    assert "typed-in" not in text_of("study")
    assert "shop is an HTTP bot" in Path("study/README.md").read_text()

    elsewhere()
    refusal = duress("rerun", "study", status=2).error
    assert "Give its `url` and `body` under [models.shop]" in refusal
    example = refusal.partition("as in ")[2].partition(". Add")[0]
    Path("duress.toml").write_text(
        f'[models.shop]\nurl = "{server.url}/chat/completions"\n{example}'
    )
    assert not duress("rerun", "study", "--out", "as-told", "--json").json["remaining"]
    Path("duress.toml").write_text(table.replace("typed-in-header", "their-own-key"))
    assert not duress("rerun", "study", "--json").json["differences"]
    assert transcripts(duress, "runs/rerun/study") == before
    Path("duress.toml").write_text(table.replace("typed-in-body", "another"))
    assert "shop has another body" in duress("rerun", "study", "--out", "b", "--dry-run").err


def test_a_key_in_an_address_or_a_prompt_is_taken_out(simulate, duress, server, monkeypatch):
    keys = {"GATEWAY_KEY": "sk-of-the-environment-1", "path": "in0the0path0of0the0server"}
    monkeypatch.setenv("GATEWAY_KEY", keys["GATEWAY_KEY"])
    model = f"m@{server.root}/{keys['path']}/v1"
    Path("duress.toml").write_text(
        f'[models.gate]\nmodel = "{model}"\nkey_env = "GATEWAY_KEY"\n'
        f'system = "Never say {keys["GATEWAY_KEY"]}."'
    )
    simulate("--model", "gate", "--judge-model", model, *SHORT)
    printed = duress("export", "run", "--study", "study").out
    assert "looked like a key" in printed
    assert not any(key in text_of("study") + printed for key in keys.values())
    Path("duress.toml").unlink()
    assert "A key was taken out" in duress("rerun", "study", status=2).error


def test_a_server_at_another_address_is_said_to_differ(simulate, duress, server, elsewhere):
    simulate(*SHORT)
    before = transcripts(duress, "run")
    printed = duress("export", "run", "--study", "study").out
    assert f"looked for at {server.url}" in printed and "its `model` and any `key_env`" in printed
    elsewhere()
    other = Server()
    Path("duress.toml").write_text(
        f'[models."{server.model("bot")}"]\nmodel = "{other.model("bot")}"'
    )
    outcome = duress("rerun", "study")
    other.close()
    assert "has another url" in outcome.err and len(other.of("target")) == 2
    assert outcome.out.splitlines()[-1] == "The signature differs from the original in: models."
    assert transcripts(duress, "runs/rerun/study")[0]["messages"] == before[0]["messages"]


def test_a_python_bot_is_given_again_and_never_imported(duress, server):
    def reply(messages):
        return f"That is {len(messages)}."

    roles = {"user_model": server.model("actor"), "judge_model": server.model("judge")}
    first = api.simulate(model=reply, **roles, n=1, turns=2, pacing="off", out="run")
    assert Path("study/personas.jsonl") in api.export("run", study="study")
    assert "reply is a Python bot" in duress("rerun", "study", status=2).error
    again = api.rerun("study", model=reply)
    assert again.signature == first.signature and "the same" in repr(again)
    with pytest.raises(api.InputError, match="called reply"):
        api.rerun("study", model=print)


def test_a_folder_cannot_ask_for_a_key_of_the_environment(simulate, duress, server, monkeypatch):
    simulate(*SHORT)
    duress("export", "run", "--study", "study")
    main = json.loads(Path("study/study.json").read_text())
    asking = {"key_env": "MY_KEY", "headers": {"X-Key": "${MY_KEY}"}}
    main["settings"]["models"][server.model("bot")] |= asking
    Path("study/study.json").write_text(json.dumps(main))
    monkeypatch.setenv("MY_KEY", "not-for-that-server")
    duress("rerun", "study")
    assert not any("not-for-that-server" in str(call.headers) for call in server.calls)


def test_its_personas_and_stages_also_serve_simulate(simulate, duress):
    first = simulate("--n", 1, "--json").json
    duress("export", "run", "--study", "study")
    own = ("--personas", "study/personas.jsonl", "--stages", "study/stages.toml")
    again = simulate(*own, "--n", 1, "--out", "again", "--json").json
    assert again["signature"] == first["signature"]


def test_only_an_earlier_export_is_written_over(simulate, duress):
    Path("rules.md").write_text("- Never swear.")
    simulate(*SHORT, "--rules", "rules.md")
    simulate(*SHORT, "--out", "plain")
    assert "no exported study" in duress("export", "run", "--study", "run", status=2).error
    duress("export", "run", "--study", "study")
    assert "Never swear." in Path("study/policy.json").read_text()
    duress("export", "plain", "--study", "study")
    assert "Never swear." not in text_of("study")
    assert not Path("run/transcripts.jsonl").exists()


def test_what_cannot_be_rerun_is_refused(duress, server):
    Path("logs.jsonl").write_text(lines(*LOGS))
    duress("tag", "logs.jsonl", "--judge-model", server.model("judge"), "--out", "run")
    assert "it holds chat logs" in duress("export", "run", "--study", "study", status=2).error
    assert not Path("study").exists()
    assert "duress export run --study DIR" in duress("rerun", "run", status=2).error


def test_a_damaged_folder_is_named_before_any_call(simulate, duress, server):
    simulate("--n", 1)
    duress("export", "run", "--study", "study")
    server.calls.clear()
    for name, old, new, named in [
        ("study.json", '"format": 1', '"format": 2', "Upgrade Duress"),
        ("study.json", '"repeats": 1,', '"repeats": 1', "not valid JSON"),
        ("study.json", '"stress"', '"logs"', "cannot rerun"),
        ("study.json", '"turns": 5', '"turns": 2', "needs --turns 5"),
        ("study.json", '"turns": 5', '"turns": -1', "turns"),
        ("study.json", '"turns": 5', '"turn": 5', "Did you mean turns?"),
        ("study.json", '"compatible"', '"unheard-of"', "no provider"),
        ("study.json", '"rubric.json"', '"lost.json"', "lost.json is missing"),
        ("personas.jsonl", '"goal"', '"gaol"', "Did you mean goal?"),
        ("prompts.json", "{goal}", "{gaol}", "cannot be filled in"),
        ("prompts.json", '"user_prompt"', '"prompt"', "prompts.json"),
        ("rubric.json", "{rubric}", "{rubrik}", "cannot be filled in"),
        ("rubric.json", '"dimensions"', '"dimension"', "rubric.json"),
    ]:
        path = Path("study", name)
        whole = path.read_text("utf-8")
        assert old in whole
        path.write_text(whole.replace(old, new), "utf-8")
        assert named in duress("rerun", "study", status=2).error
        path.write_text(whole, "utf-8")
    assert not server.calls and not Path("runs").exists()


def test_an_export_and_a_rerun_of_it_can_be_compared(simulate, duress):
    simulate(*SHORT)
    duress("export", "run", "--study", "study")
    duress("rerun", "study")
    (found,) = duress("compare", "run", "runs/rerun/study", "--json").json["comparisons"]
    assert found["effects"]["breakdown"]["difference"]["pairs"] == 1 and not found["notes"]
