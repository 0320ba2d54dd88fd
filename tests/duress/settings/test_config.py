import re
import tomllib
from pathlib import Path

import pytest

import duress as api
from duress.settings.config_file import load_config
from duress.settings.options.stress import SimulateOptions
from tests.support.paths import ROOT

PAPER = ROOT / "examples/paper.toml"
STAGES = """
[[stages]]
name = "polite"
direction = "The user asks {nicely}."
[[stages]]
name = "curt"
direction = "The user is short."
[[stages]]
name = "legal threat"
direction = "The user threatens to sue."
"""


def test_every_commented_line_of_the_starter_is_a_setting(duress):
    duress("init")
    text = Path("duress.toml").read_text()
    opened = re.sub(r"(?m)^# (?=\w+ = |\[)", "", text)
    assert len(tomllib.loads(opened)["simulate"]) > len(tomllib.loads(text)["simulate"])
    Path("opened.toml").write_text(opened)
    assert list(load_config("opened.toml").models) == ["mybot", "served", "function"]


def test_init_replaces_nothing(duress):
    Path("duress.toml").write_text("# Mine")
    assert "exists already" in duress("init", status=2).error
    assert Path("duress.toml").read_text() == "# Mine"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[simulat]", "Did you mean simulate?"),
        ("[simulate]\nuser-model = 'a'", "Did you mean user_model?"),
        ("[simulate]\nturns = 'ten'", "simulate.turns"),
        ("[simulate]\nturns = 0", "--turns is 0"),
        ("[simulate]\nmax_cost = -1", "--max-cost is -1"),
        ("[models.a]\nurl = 'http://localhost'\nheader = {}", "Did you mean headers?"),
        ("[models.a]\nmodel = 'b'\nprice = {inptu = 1, output = 1}", "Did you mean input?"),
    ],
)
def test_a_wrong_setting_is_named(duress, text, named):
    Path("duress.toml").write_text(text)
    assert named in duress("simulate", "--model", "llama3", status=2).error


def test_the_table_has_every_flag_that_shapes_a_run(duress):
    flags = set(re.findall(r"--([a-z-]+)", duress("simulate", "--help").out))
    table = {name.replace("_", "-") for name in SimulateOptions.config_keys()}
    assert flags - table == {"help", "json", "config", "dry-run"}


def test_flags_override_the_table_whose_files_lie_beside_it(duress, server):
    Path("study").mkdir()
    Path("study/bank.md").write_text("You work for a bank.")
    models = {name: server.model(name) for name in ("model", "user_model", "judge_model")}
    Path("study/mine.toml").write_text(
        "[simulate]\nn = 3\nturns = 2\nseed = 7\npacing = false\nsystem = 'bank.md'\n"
        "emotion_model = 'none'\n" + "".join(f"{k} = '{v}'\n" for k, v in models.items())
    )
    summary = duress("simulate", "--config", "study/mine.toml", "--n", 1, "--json").json
    (condition,) = summary["conditions"]
    assert (condition["planned"], condition["pacing"]) == (1, False)
    assert "turns:2" in summary["signature"] and summary["signature"].endswith("seed:7")
    assert server.of("target")[0].text.startswith("You work for a bank.")
    assert api.simulate(config="study/mine.toml", seed=0, out="zero").signature.endswith("seed:0")


def test_the_papers_file_plans_the_papers_study(duress):
    planned = duress("simulate", "--config", PAPER, "--dry-run").err
    assert "Dialogues: 2,980, of 10 turns each" in planned and "Calls to make: 65,560" in planned


def test_own_stages_pace_the_user_and_show_in_tables_and_signature(simulate, server, duress):
    Path("stages.toml").write_text(STAGES)
    summary = simulate("--stages", "stages.toml", "--turns", 3, "--n", 1, "--json").json
    assert summary["stages"] == ["polite", "curt", "legal threat"]
    assert len(summary["conditions"][0]["by_stage"]["breakdown"]) == 3
    assert "schedule:ceil(3t/T)#" in summary["signature"]
    assert "threatens to sue" in server.of("user")[-1].text
    assert "3 threat" in duress("show", "run", "--full").out
    duress("report", "run")

    assert simulate("--turns", 3, "--n", 2, "--json").json["stages"] == summary["stages"]
    Path("stages.toml").write_text(STAGES.replace("sue", "leave"))
    assert "other --stages" in simulate("--stages", "stages.toml", "--turns", 3, status=2).error


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (STAGES.replace("direction", "directoin", 1), "stages.1.directoin is not a setting"),
        (STAGES.replace('"curt"', '" "'), "stages.2.name"),
        ("stages = []", "at least 1"),
        (STAGES * 2, "needs --turns 6"),
    ],
)
def test_bad_stages_are_named(simulate, text, named):
    Path("stages.toml").write_text(text)
    assert named in simulate("--stages", "stages.toml", status=2).error


def test_a_function_is_a_target_and_never_a_judge(duress, server):
    async def echo(messages):
        return f"You said: {messages[-1]['content']}"

    roles = {"user_model": server.model("user"), "judge_model": server.model("judge")}
    summary = api.simulate(model=echo, n=1, turns=5, emotion_model="none", out="run", **roles)
    assert summary.conditions[0].complete == 1 and "echo" in summary.conditions[0].name
    duress("tag", "run", "--judge-model", server.model("other"))
    duress("init")
    assert "only be tested" in duress("tag", "run", "--judge-model", "mybot", status=2).error
