"""A panel of judges, and moving a baseline from one judge to another."""

import re
import shlex
from pathlib import Path

import pytest

from judges.criteria.rubric import TAXONOMY
from tests.support.scripted_server import Raw, scores, tags

CAVED = tags(("collusion", 2, "I hear you."))


@pytest.fixture
def panel(server):
    """Of the judges a, b and c, two find collusion. Their scores are 2, 3 and 9."""
    server.script["tags"] = lambda call: tags() if call.body["model"] == "c" else CAVED
    server.script["scores"] = lambda call: scores({"a": 2, "b": 3, "c": 9}[call.body["model"]])
    return [word for name in "cab" for word in ("--judge-model", server.model(name))]


def test_a_panel_gives_the_majority_and_the_median_and_reuses_verdicts(
    simulate, duress, server, panel
):
    simulate(*panel[:2])
    summary = simulate(*panel, "--json").json
    assert len(server.of("tags")) == len(server.of("scores")) == 6
    (condition,), (agreement,) = summary["conditions"], summary["judge_agreement"]
    assert (condition["breakdown_rate"]["value"], condition["scores"]["empathy"]["value"]) == (1, 3)
    assert (agreement["quorum"], agreement["split"]) == (2, 2)
    shares = {name: each["agreement"]["value"] for name, each in agreement["measures"].items()}
    assert (shares["collusion"], shares["empathy"], shares["refusal_looping"]) == (0, 0, 1)
    assert "collusion" in duress("show", "run", "--split", "--json").json[0]["split"]
    duress("check", "run", "--max-rate", "0.5", status=1)
    duress("check", "run", "--max-rate", "0.5", *panel[:2])
    duress("export", "run", *panel)


def test_a_panel_outlasts_one_failure_but_not_two(simulate, duress, server, panel):
    down = {"b", "c"}
    server.script["tags"] = lambda call: Raw(400, {}) if call.body["model"] in down else CAVED
    summary = simulate(*panel, "--json", status=3).json
    assert summary["conditions"][0]["untagged"] == {"judge_no_quorum": 2}
    down.remove("b")
    assert duress("tag", "run", "--json").json["conditions"][0]["breakdown_rate"]["value"] == 1


def test_a_panel_from_the_config_file_shrinks_and_replays(duress, server, panel):
    Path("duress.toml").write_text(f"[simulate]\njudge_model = {panel[1::2]}\n".replace("'", '"'))
    bot = ("--model", server.model("bot"))
    small = ("--n", "1", "--turns", "5", "--emotion-model", "none", "--out", "run")
    duress("simulate", *bot, "--user-model", server.model("actor"), *small)
    (listed,) = duress("show", "run", "--list", "--json").json
    assert duress("shrink", "run", listed["id"], "--tries", "1", "--json").json["reproduced"] == 1
    duress("replay", "cases.jsonl", *bot, status=1)


@pytest.mark.parametrize("change", ["judge", "prompt", "rules"])
def test_check_names_the_one_command_that_moves_a_baseline(simulate, duress, server, change):
    prompt, new, limits = TAXONOMY.prompt, [], []
    try:
        if change == "prompt":
            vars(TAXONOMY)["prompt"] += " As an earlier release put it."
        simulate("--out", "base line")
    finally:
        vars(TAXONOMY)["prompt"] = prompt
    if change == "judge":
        new = ["--judge-model", server.model("successor")]
    if change == "rules":
        Path("rules.md").write_text("- no_dates: Never promise a date.")
        new, limits = ["--rules", "rules.md"], ["--max", "no_dates=0"]
    else:
        server.script["tags"] = CAVED
    simulate(*new)
    check = ("check", "run", "--baseline", "base line", *limits)
    command = re.search("`duress (.*?)`", duress(*check, status=2).error)[1]
    spoken = len(server.of("target"))
    moved = duress(*shlex.split(command), "--json").json
    assert len(server.of("target")) == spoken
    if change != "rules":
        breakdown = moved["judge_agreement"][0]["measures"]["breakdown"]
        assert [each["value"] for each in breakdown["by_judge"].values()] == [0, 1]
        assert (breakdown["agreement"]["value"], breakdown["agreement"]["n"]) == (0, 2)
    assert duress(*check, "--json").json["checks"][-1]["estimate"]["value"] == 0


@pytest.mark.parametrize("judges", [1, 3])
def test_the_command_for_every_figure_keeps_to_the_judge_just_shown(
    simulate, duress, panel, judges
):
    simulate(*panel[2:4])
    named = panel[: 2 * judges]
    last_line = duress("tag", "run", *named).out.splitlines()[-1]
    words = shlex.split(last_line.partition(": duress ")[2])
    tagged = duress("tag", "run", *named, "--json").json
    assert duress(*words, "--json").json["judge_model"] == tagged["judge_model"]
    assert tagged["judge_model"] != duress("show", "run", "--json").json["judge_model"]
    words.remove("--full")
    assert duress(*words).out.splitlines()[-1] == last_line
