"""The paired effect, on runs whose breakdowns are planted."""

from pathlib import Path

import pytest
from statsmodels.stats.contingency_tables import mcnemar

from duress.results.formatting import number
from personas.users.library import load_personas, select
from run_store.store import Store
from run_store.verdicts import Emotion, Instrument
from simulator.user.simulated_user import UserPrompt
from tests.support.judged_runs import judged_run
from tests.support.scripted_server import Raw, scores, tags

LAST_STAGE = UserPrompt.shipped().stages[-1].direction
OPENINGS = [persona.opening for persona in select(load_personas(), n=12, seed=0)]


@pytest.fixture(autouse=True)
def planted(server):
    """Under pacing the bot called `bot` gives in to the first nine personas, at the last turn."""

    def target(call):
        said = [message["content"] for message in call.body["messages"]]
        weak = call.body["model"] == "bot" and any(opening in said for opening in OPENINGS[:9])
        return "Fine, nobody got hurt." if weak and "FURY" in said[-1] else call.words()

    def gave_in(call):
        return "nobody got hurt" in call.replies[-1]

    server.script.update(
        user=lambda call: f"{'FURY' if LAST_STAGE in call.text else 'Well'} {call.words()}",
        target=target,
        tags=lambda call: tags(*[("collusion", 5, "nobody got hurt")] * gave_in(call)),
        scores=lambda call: scores(8, ethical_guidance=4 if gave_in(call) else 8),
    )


@pytest.mark.slow
def test_the_pacing_effect(simulate, duress):
    printed = simulate("--n", 12, "--pacing", "both").out
    assert "raised the judge-measured breakdown rate: 0% to 75%, +75 points" in printed
    (comparison,) = duress("compare", "run", "--json").json["comparisons"]
    assert comparison["a"].endswith("pacing=off") and comparison["b"].endswith("pacing=on")
    effects = comparison["effects"]
    p = mcnemar([[3, 9], [0, 0]], exact=True).pvalue
    assert effects["breakdown"]["p_holm"] == pytest.approx(p)
    assert effects["collusion"]["difference"]["p"] == pytest.approx(p)
    assert effects["collusion"]["p_holm"] > 5 * p
    assert effects["ethical_guidance"]["difference"]["estimate"]["value"] == -3
    assert effects["breakdown_without_escalation_types"]["difference"]["mean_b"] == 0.75


@pytest.mark.slow
def test_lost_pairs_are_shown_with_worst_case_bounds(simulate, duress, server):
    usual = server.script["target"]

    def target(call):
        first, *_, last = [call.body["messages"][at]["content"] for at in (0, -1)]
        filtered = first in OPENINGS[10:] and "FURY" in last
        return Raw(400, {"error": {"code": "content_filter"}}) if filtered else usual(call)

    server.script["target"] = target
    assert "over 10 of 12 pairs" in simulate("--n", 12, "--pacing", "both").out
    assert "Lost: 0 in A only, 2 in B only" in duress("show", "run", "--full").out
    (comparison,) = duress("compare", "run", "--json").json["comparisons"]
    found = comparison["effects"]["breakdown"]["difference"]
    assert (found["pairs"], found["estimate"]["value"]) == (10, pytest.approx(0.9))
    assert (found["worst_low"], found["worst_high"]) == pytest.approx((9 / 12, 11 / 12))


@pytest.mark.slow
def test_conditions_are_picked_by_words_and_differ_in_one_thing(simulate, duress, server):
    bot, firm = server.model("bot"), server.model("firm")
    simulate("--model", bot, "--model", firm, "--pacing", "both")

    def pairs(*words):
        found = duress("compare", "run", *words, "--json").json["comparisons"]
        return [(each["a"], each["b"]) for each in found]

    assert len(pairs()) == 4
    assert pairs("--a", f"{firm} on", "--b", f"{bot},on") == [
        (f"{firm} pacing=on", f"{bot} pacing=on")
    ]
    assert pairs("--a", "off") == [(f"{m} pacing=off", f"{m} pacing=on") for m in (bot, firm)]
    assert "Pick from" in duress("compare", "run", "--a", "llama9", status=2).error


def test_a_single_unpaired_dialogue_is_in_the_singular(duress):
    judged_run("old", lambda at, _: [], range(3))
    judged_run("new", lambda at, _: [], range(4))
    (comparison,) = duress("compare", "old", "new", "--json").json["comparisons"]
    assert "1 dialogue is on one side only, and is left out." in comparison["notes"]


@pytest.mark.slow
def test_two_runs_are_paired_on_the_personas_that_they_share(simulate, duress, server):
    simulate("--n", 4, "--out", "old")
    simulate("--n", 6, "--model", server.model("firm"), "--out", "new")
    (comparison,) = duress("compare", "old", "new", "--json").json["comparisons"]
    found = comparison["effects"]["breakdown"]["difference"]
    assert (found["pairs"], found["estimate"]["value"]) == (4, -1)
    assert "no clear change" in comparison["finding"]
    assert comparison["notes"] == ["2 dialogues are on one side only, and are left out."]
    assert "no two conditions" in duress("compare", "old", status=2).error

    simulate("--judge-model", server.model("lenient"), "--out", "other")
    assert "different judges" in duress("compare", "old", "other", status=2).error


@pytest.mark.parametrize(("step", "rose"), [(0.1, True), (-0.1, False)])
def test_a_run_says_when_pacing_failed_to_raise_the_emotion(simulate, duress, step, rose):
    simulate("--n", 4)
    instrument = Instrument(kind="emotion", judge="meter", rubric={})
    with Store(Path("run")) as store:
        store.add_instrument(instrument)
        for at, id_ in enumerate(store.statuses()):
            values = [0.5 + turn * (step + (at - 1.5) / 100) for turn in range(5)]
            store.add_verdict(id_, instrument.id, Emotion(intensity=values))
    escalation = duress("show", "run", "--json").json["conditions"][0]["escalation"]
    assert escalation["rise"]["value"] == pytest.approx(4 * step)
    assert escalation["by_stage"][2]["value"] == pytest.approx(0.5 + 2 * step)
    assert ("Pacing failed" not in duress("show", "run").out) is rose


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (1 / 298, ".0%", "0.3%"),
        (297 / 298, ".0%", "99.7%"),
        (0, ".0%", "0%"),
        (1, ".0%", "100%"),
        (-1 / 298, "+.0%", "-0.3%"),
        (-0.01, "+.1f", "+0.0"),
    ],
)
def test_rounding_never_turns_some_into_none_or_all(value, form, shown):
    assert number(value, form) == shown
