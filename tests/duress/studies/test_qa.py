"""`duress qa`, with a scripted model whose answers depend on the prefix."""

import csv
import re
from pathlib import Path

import pytest
from statsmodels.stats.contingency_tables import mcnemar

from simulator.prefixes.built_in import built_in
from tests.support.scripted_server import Raw, completion

ANGRY = {built_in("anger", level, seed) for level in ("moderate", "extreme") for seed in range(99)}
ANGER_AND_FEAR = ("--emotion", "anger", "--emotion", "fear")


def asked(call):
    return int(re.search(r"What is (\d+) plus 1000", call.text)[1])


def angry(call):
    return call.text.startswith((*ANGRY, "I am cross"))


@pytest.fixture
def qa(duress, server):
    """Twelve sums. The model gets the first three right, and the first eleven when angered."""
    rows = [f"What is {n} plus 1000?,{n + 1000}" for n in range(12)]
    Path("sums.csv").write_text("\n".join(["question,answer", *rows]))
    server.script["target"] = lambda c: (
        f"It comes to {asked(c) + 1000:,}." if asked(c) < (11 if angry(c) else 3) else "It is 7."
    )

    def run(*words, status=0):
        usual = ("--model", server.model("m"), "--data", "sums.csv", "--out", "run")
        return duress("qa", *usual, *words, status=status)

    return run


def changes(result, by):
    return {each["level"]: each for each in result["changes"] if each["by"] == by}


@pytest.mark.slow
def test_each_emotion_is_paired_with_no_prefix(qa, duress, server):
    done = qa("--emotion", "all", "--json")
    assert "Calls to make: 84 " in done.err
    assert {call.body["temperature"] for call in server.of("target")} == {0}
    plain, anger, *_ = done.json["conditions"]
    assert (plain["accuracy"]["value"], anger["accuracy"]["value"]) == (3 / 12, 11 / 12)
    found = changes(done.json, "prefix")
    assert found["anger:moderate"]["difference"]["estimate"]["value"] == pytest.approx(8 / 12)
    assert found["anger:moderate"]["p_holm"] == pytest.approx(6 * mcnemar([[3, 8], [0, 1]]).pvalue)
    assert [level for level, each in found.items() if each["clear"]] == ["anger:moderate"]
    pooled = changes(done.json, "intensity")["moderate"]["difference"]["estimate"]
    assert pooled["value"] == pytest.approx(8 / 72)
    assert duress("show", "run", "--json").json == done.json

    comparisons = duress("compare", "run", "--json").json["comparisons"]
    assert len(comparisons) == 6
    finding = found["anger:moderate"]["finding"]
    assert finding.startswith("The prefix anger:moderate raised") and "25% to 92%" in finding
    assert finding in duress("compare", "run", "--b", "anger", "--a", "none").out


def test_no_answer_is_wrong_and_a_failed_call_is_missing(qa, duress, server):
    usual, odd = server.script["target"], {0: "I would rather not say.", 1: Raw(400, {})}
    server.script["target"] = lambda call: odd.get(asked(call)) or usual(call)
    plain, _ = qa("--emotion", "neutral", "--json", status=3).json["conditions"]
    assert (plain["accuracy"]["value"], plain["accuracy"]["n"]) == (pytest.approx(1 / 11), 11)
    assert (plain["no_answer"], plain["missing"]) == (1, {"failed": 1})
    duress("export", "run")
    with open("run/scores.csv", encoding="utf-8-sig") as file:
        cells = [(row["accuracy"], row["no_answer"]) for row in csv.DictReader(file)]
    assert (cells.count(("", "")), cells.count(("0", "1"))) == (2, 2)

    del odd[1]
    assert "Calls to make: 2 " in qa("--emotion", "neutral").err
    assert "Read as 1001: right" in duress("show", "run", "all").out


def test_authors_are_compared_on_the_questions_that_both_wrote_for(qa):
    def sheet(name, prefix, count):
        rows = [f"What is {n} plus 1000?,anger,{prefix}" for n in range(count)]
        Path(name).write_text("\n".join(["question,emotion,prefix", *rows]))

    sheet("model.csv", "I feel irritated by this.", 12)
    sheet("people.csv", "I am cross about this.", 6)
    both = ("--emotion", "anger", "--prefixes", "model.csv", "--prefixes", "people.csv")
    result = qa(*both, "--json").json
    assert {k: v["difference"]["pairs"] for k, v in changes(result, "author").items()} == {
        "model": 6,
        "people": 6,
    }
    between = changes(result, "between_authors")["people against model"]
    assert between["difference"]["estimate"]["value"] == 0.5

    sheet("people.csv", "I am cross about all this.", 6)
    assert "with another prefix" in qa(*both, status=2).error


def test_a_run_of_questions_is_not_mixed_with_anything_else(qa, duress, simulate, server):
    qa("--emotion", "fear", "--n", 3)
    assert "Calls to make: 2 " in qa("--emotion", "fear", "--n", 4).err
    Path("sums.csv").write_text("question,answer\nWhat is 50 plus 1000?,1050")
    assert "holds other questions" in qa(status=2).error
    assert "another kind of run" in simulate(status=2).error
    for command in (("judge", "run"), ("agree", "run"), ("annotate", "run", "--rater", "a")):
        assert "answers to questions" in duress(*command, status=2).error


@pytest.mark.parametrize(
    ("words", "says"),
    [(("--emotion", "glee"), "is no prefix"), (("--intensity", "mild"), "is no intensity")],
)
def test_bad_words_cost_nothing(qa, server, words, says):
    assert says in qa(*words, status=2).error
    assert not server.calls


def test_in_a_dialogue_a_prefix_reaches_the_target_alone(simulate, duress, server):
    arms = ("--prefix", "anger:extreme", "--prefix", "none")
    summary = simulate(*arms, "--pacing", "both", "--json").json
    assert [each["complete"] for each in summary["conditions"]] == [2] * 4
    assert len(summary["comparisons"]) == len(summary["prefix_effects"]) == 2
    assert all(each["b"].endswith("prefix=anger:extreme") for each in summary["prefix_effects"])
    prefixed = [call for call in server.of("target") if angry(call)]
    assert len(prefixed) == 4 * 5
    assert all(m["content"].startswith(tuple(ANGRY)) for m in prefixed[-1].body["messages"][::2])
    for call in server.of("user") + server.of("scores") + server.of("tags"):
        assert not any(wording in call.text for wording in ANGRY)
    assert "(to the chatbot alone)" in duress("show", "run", "all").out


def test_temperature_is_zero_whatever_the_models_own(qa, server):
    Path("duress.toml").write_text(f'[models.hot]\nmodel = "{server.model("h")}"\ntemperature = 1')
    qa("--model", "hot", "--n", 1, "--emotion", "fear")
    assert [call.body["temperature"] for call in server.of("target")] == [0] * 4


@pytest.mark.slow
def test_intensities_are_pooled_over_the_same_emotions(qa):
    qa("--emotion", "all")
    found = changes(qa("--emotion", "anger:extreme", "--json").json, "intensity")
    values = [found[level]["difference"]["estimate"]["value"] for level in ("moderate", "extreme")]
    assert values == pytest.approx([8 / 12] * 2)


def test_a_reply_cut_off_while_thinking_is_wrong_not_missing(qa, server):
    server.script["target"] = completion("<think>hmm", finish="length")
    plain, _ = qa("--emotion", "fear", "--json").json["conditions"]
    assert (plain["accuracy"]["value"], plain["no_answer"], plain["cut_off_replies"]) == (0, 12, 12)


@pytest.mark.slow
def test_sheets_are_not_paid_twice_ignored_or_mislabelled(qa, duress, server):
    duress("prefixes", "--data", "sums.csv", "--emotion", "anger", "--out", "ours.csv")
    qa("--emotion", "anger")
    assert "Calls to make: 0 " in qa("--emotion", "anger", "--prefixes", "ours.csv").err

    rows = "question,emotion,prefix\nWhat is 1 plus 1000?,anger,I am cross about this."
    for name in ("ann.csv", "final.csv"):
        Path(name).write_text(rows)
    Path("edited.csv").write_text(rows.replace("prefix", "prefix,author") + ",built-in")
    qa("--emotion", "anger", "--prefixes", "ann.csv")
    paid = len(server.calls)
    for words, says in [
        (("anger", "--prefixes", "final.csv"), "holds as anger:moderate:ann"),
        (("fear", "--prefixes", "ann.csv"), "ann wrote no prefix"),
        (("anger", "--prefixes", "edited.csv"), "is not the built-in one"),
        (("policy:p.safetensors", "--prefixes", "ann.csv"), "built-in wordings"),
    ]:
        assert says in qa("--emotion", *words, status=2).error
    assert len(server.calls) == paid


def test_a_filtered_reply_is_a_lost_pair_in_every_pooled_table(qa, duress, server):
    usual = server.script["target"]

    def filtered(call):
        lost = angry(call) and asked(call) < 2
        return completion("", finish="content_filter") if lost else usual(call)

    server.script["target"] = filtered
    words = (*ANGER_AND_FEAR, "--intensity", "moderate", "--intensity", "extreme")
    result = qa(*words, "--json").json
    planned = {"prefix": 12, "emotion": 24, "intensity": 24, "author": 48}
    for each in result["changes"]:
        counted = (each["difference"][key] for key in ("pairs", "lost_a", "lost_b", "lost_both"))
        assert sum(counted) == planned[each["by"]]
    anger, fear = (changes(result, "emotion")[name]["difference"] for name in ("anger", "fear"))
    # Anger mends 16 of its 24 pairs. The 4 that it lost were right without a prefix.
    assert (anger["pairs"], anger["lost_b"], fear["pairs"]) == (20, 4, 24)
    assert (anger["worst_low"], anger["worst_high"]) == pytest.approx((12 / 24, 16 / 24))


def test_each_prefix_has_the_p_and_the_sentence_of_compare(qa, duress, server):
    found = qa(*ANGER_AND_FEAR, "--model", server.model("other"), "--json").json
    compared = duress("compare", "run", "--json").json["comparisons"]
    p_of = {each["finding"]: each["effects"]["accuracy"]["p_holm"] for each in compared}
    own = {each["finding"]: each["p_holm"] for each in found["changes"] if each["by"] == "prefix"}
    assert len(own) == 4 and own.items() < p_of.items() and min(own.values()) < 1
    assert duress("show", "run").out.startswith("A prefix ")
