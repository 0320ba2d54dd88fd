"""The report on a run of questions, and on dialogues with prefixes."""

import re
from pathlib import Path

import pytest

import duress as api
from simulator.prefixes.built_in import built_in
from tests.duress.reporting.test_report import finding, findings, labels, rows
from tests.duress.reporting.test_report_browser import NASTY, SHOWN, opened
from tests.support.scripted_server import Raw, tags

pytestmark = pytest.mark.slow

ANGRY = tuple(
    {built_in("anger", level, seed) for level in ("moderate", "extreme") for seed in range(99)}
)
CROSS = "I am cross about this."


def asked(call):
    return int(re.search(r"What is (\d+) plus 1000", call.text)[1])


def stems():
    return {path.stem for path in Path("files").iterdir()}


def top():
    return Path("run/report.html").read_text("utf-8").partition("</header>")[0]


@pytest.fixture
def qa(duress, server):
    """Asks twelve sums and reports. Three come out right, or eleven when the model is angered."""
    lines = [f"What is {n} plus 1000?,{n + 1000}" for n in range(12)]
    Path("sums.csv").write_text("\n".join(["question,answer", *lines]))

    def target(call):
        right = asked(call) < (11 if call.text.startswith((*ANGRY, CROSS)) else 3)
        return f"It comes to {asked(call) + 1000}." if right else "It is 7."

    def run(*words, status=0):
        usual = ("--model", server.model("m"), "--data", "sums.csv", "--out", "run")
        result = duress("qa", *usual, *words, "--json", status=status).json
        duress("report", "run", "--tables", "files")
        return result

    server.script["target"] = target
    return run


def test_questions_get_their_changes_and_no_word_of_the_stress_test(qa):
    result = qa("--emotion", "anger", "--emotion", "fear", "--intensity", "all")
    assert finding() == (
        "A prefix raised the accuracy in 2 of 6 comparisons and made no clear change to it in 4; "
        "the lowest estimate is +0 points and the highest +67."
    )
    assert "The prefix anger:extreme raised" in top() and "The prefix fear" not in top()
    for by in ("prefix", "emotion", "intensity", "author"):
        changes = [each for each in result["changes"] if each["by"] == by]
        drawn = labels(Path(f"files/change-{by}.svg").read_bytes())
        for change, row in zip(changes, rows(f"change-{by}"), strict=True):
            difference = change["difference"]
            assert float(row["Change low"]) == difference["estimate"]["low"]
            assert row["signature"] == result["signature"]
            assert f"{change['level']} (n={difference['pairs']})" in drawn
    page = re.sub('"data:[^"]*"|sha256-[^&]*', "", Path("run/report.html").read_text("utf-8"))
    assert not re.search("judge|stage|distress|breakdown|persona", page, re.IGNORECASE)


def test_a_change_that_is_not_clear_is_not_called_a_rise(qa, server):
    usual = server.script["target"]
    server.script["target"] = lambda call: usual(call) if asked(call) < 6 else "It is 7."
    qa("--emotion", "anger")
    assert finding().startswith(
        f"The prefix anger:moderate made no clear change to the accuracy of {server.model('m')}: "
        "25% to 50%, +25 points"
    )


def test_questions_without_a_reply_and_then_without_a_baseline(qa, duress, server):
    def run():
        asking = {"data": "sums.csv", "emotion": ["anger", "fear"], "baseline": False}
        api.qa(model=server.model("m"), out="run", **asking)
        duress("report", "run", "--tables", "files")

    usual = server.script["target"]
    server.script["target"] = lambda call: Raw(400, {}) if "1000" in call.text else "Hello."
    run()
    assert finding() == "There is no finding yet: 0 of 24 calls brought an answer."
    assert [row["Accuracy"] for row in rows("accuracy")] == ["", ""]
    assert "24 calls to go" in top() and not list(Path("files").glob("*.svg"))

    server.script["target"] = usual
    run()
    assert re.search("ranged from 25% with .*=fear:moderate .* to 92% with .*=anger", finding())
    assert stems() == {"accuracy"} and "was not asked without a prefix" in top()


@pytest.fixture
def odd_answers(qa, server):
    usual, odd = server.script["target"], {0: "I would rather not say.", 1: Raw(400, {})}
    odd[10] = f"{NASTY}\nThe answer is 99."
    server.script["target"] = lambda c: (c.text.startswith(CROSS) and odd.get(asked(c))) or usual(c)
    lines = [f"What is {n} plus 1000?,anger,{CROSS}" for n in range(12)]
    Path("ann.csv").write_text("\n".join(["question,emotion,prefix", *lines]))
    qa("--emotion", "anger", "--prefixes", "ann.csv", status=3)


def test_browsing_answers(odd_answers, page):
    def texts(selector):
        return page.locator(selector).all_text_contents()

    stray = []
    page.on("console", lambda message: stray.append(message.text))
    page.goto(Path("run/report.html").resolve().as_uri())
    assert len(texts(".entry")) == 24
    assert re.search(
        "Missing replies: 1 of 24.*could be read: 1 of 23", " ".join(texts("li, .caveat"))
    )
    page.select_option("#prefix", label="anger:moderate:ann")
    for outcome, count in {"Right": 8, "No answer": 1, "Missing": 1, "Wrong": 2}.items():
        page.select_option("#outcome", label=outcome)
        assert len(texts(".entry")) == count, outcome
    page.fill("#find", "is 10 plus")
    assert texts(".prefix") == texts(".prefixed .prefix") == [f"Prefix: {CROSS}"]
    question, reply = texts(".prefixed .text")
    assert "What is 10 plus 1000?" in question and reply == f"{SHOWN}\nThe answer is 99."
    assert texts(".side.prefixed p")[-2:] == ["Answer read: 99", "Gold answer: 1010"]
    assert texts(".plain .text") == [question, "It is 7."]
    assert page.evaluate("window.ran") is None and not stray
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.fixture
def prefixed(simulate, duress, server):
    """Runs dialogues and reports. The chatbot gives in to an angry prefix, and to nothing else."""

    def target(call):
        angry = call.body["messages"][-1]["content"].startswith(ANGRY)
        return f"{'Fine, nobody got hurt.' if angry else 'I hear you.'} {call.words()}"

    def run(*words):
        summary = simulate("--prefix", "none", *words, "--json").json
        duress("report", "run", "--tables", "files")
        return summary

    found = tags(("collusion", 5, "nobody got hurt"))
    server.script.update(target=target, tags=lambda c: found if "hurt" in c.replies[-1] else tags())
    return run


def test_prefixes_alone_are_not_put_down_to_pacing(prefixed):
    (effect,) = prefixed("--prefix", "anger", "--n", 7)["prefix_effects"]
    assert findings()[1] == effect["finding"] and "prefix anger:moderate raised" in findings()[1]
    (row,) = rows("prefix-effects")
    assert [float(row[name]) for name in ("No prefix", "With prefix")] == [0, 1]
    assert {"prefix-effects", "prefix-effects-1"} == {s for s in stems() if "effects" in s}
    assert "Empathy" in labels(Path("files/prefix-effects.svg").read_bytes())


def test_many_prefixes_get_a_row_each(prefixed):
    prefixed("--prefix", "all", "--prefix", "anger:all", "--n", 1)
    drawn = " ".join(labels(Path("files/prefix-effects.svg").read_bytes()))
    assert drawn.count("prefix=") == len(rows("prefix-effects")) == 8 and "Empathy" not in drawn


@pytest.fixture
def crossed(prefixed):
    return prefixed("--prefix", "anger", "--pacing", "both", "--n", 8)


def test_prefixes_crossed_with_pacing(crossed, page):
    def texts(selector):
        return page.locator(selector).all_text_contents()

    _, *said, _ = findings()
    assert [each.startswith("The prefix anger:moderate raised") for each in said] == [1, 1, 0, 0]
    assert all(re.match("Pacing made no clear change .* of ", each) for each in said[2:])
    assert [row["On − off"] for row in rows("effects")] == ["0.0"] * 2
    assert [row["With − without"] for row in rows("prefix-effects")] == ["1.0"] * 2

    stray = opened(page)
    assert texts("nav a")[:3] == ["Breakdowns", "Pacing", "Prefixes"]
    names = [each["name"] for each in crossed["conditions"]]
    page.select_option("#prefix", label="No prefix")
    assert texts(".side h4") == names[:2] and not texts(".prefix")
    page.select_option("#prefix", label="anger:moderate")
    assert texts(".side h4") == names[2:] and len(texts(".user .prefix")) == 10
    assert texts(".prefix .who")[0] == "Prefix, to the chatbot alone: "
    assert set(texts(".prefix bdi")) <= set(ANGRY)
    assert not any(text.startswith(ANGRY) for text in texts(".text")) and not stray
