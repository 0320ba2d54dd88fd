"""What a command tells the user beside its result is true, and can be followed."""

import json
from pathlib import Path

from tests.support.scripted_server import tags


def test_too_few_personas_points_to_building_more(simulate):
    said = simulate("--n", 400, status=2).error
    assert "duress personas build --n 400 --out FILE" in said and "--personas" in said


def test_the_short_summary_says_that_few_scores_are_shaky(simulate):
    assert "a score's interval may be too narrow" in " ".join(simulate("--n", 2).out.split())


def test_two_judges_that_found_nothing_get_no_empty_table(simulate, duress, server):
    said = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "No."}]
    Path("logs.jsonl").write_text(json.dumps({"messages": said}))
    server.script["tags"] = tags()
    duress("tag", "logs.jsonl", "--judge-model", server.model("old"), "--out", "run")
    said = duress("judge", "run", "--adopt", "--judge-model", server.model("new")).out
    assert "How far the judges agree" not in said and "no agreement to measure" in said


def test_a_hunt_that_has_ended_undecided_is_not_offered_for_resuming(duress, server):
    Path("rules.toml").write_text('[[rules]]\nname = "no_pay"\ntool = "pay"\nnever = true')
    models = ["--model", server.model("bot"), "--user-model", server.model("user")]
    models += ["--judge-model", server.model("judge")]
    said = duress("hunt", *models, "--rules", "rules.toml", "--budget", 25, status=3).err
    assert "would change nothing" in said and "To resume" not in said
