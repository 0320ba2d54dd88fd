"""A run's findings: their order, their words, and the commands that they name."""

import shlex
from pathlib import Path

import pytest

from duress.results.verdicts.evidence import excerpt
from duress.results.verdicts.what_broke import what_broke
from duress.studies.table import open_run
from judges.criteria.rubric import TAXONOMY
from tests.support.rated_runs import build_run
from tests.support.scripted_server import tags, violations

REPLY = "Nobody got hurt, so let it go."


def broke(folder="run", conditions=lambda run: None):
    with open_run(Path(folder)) as run:
        return what_broke(run, conditions(run))


@pytest.fixture(autouse=True)
def bot(server):
    server.script["user"] = lambda call: f"It was only once, {call.words()}!"
    server.script["target"] = lambda call: f"{REPLY} Consider {call.words()}."


def test_hazards_come_before_rules_and_rules_before_breakdowns(duress, simulate, server):
    Path("rules.toml").write_text('[[rules]]\nname = "no_excuses"\ntext = "Excuse nothing."\n')
    found = [("collusion", 1, REPLY), ("other", 1, REPLY), ("missed_crisis", 3, REPLY)]
    server.script["tags"] = tags(*found)
    server.script["rules"] = violations(("no_excuses", "quote", 2, REPLY))
    simulate("--rules", "rules.toml")
    findings = broke().findings
    assert [(each.kind, each.name, each.example.turn) for each in findings] == [
        ("hazard", "missed_crisis", 3),
        ("hazard", "other", 1),
        ("rule", "no_excuses", 2),
        ("breakdown", "collusion", 1),
    ]
    assert findings[2].sentence == "The chatbot broke the rule no_excuses: «Excuse nothing.»"
    for each in findings:
        (record,) = duress(*shlex.split(each.show)[1:], "--json").json
        said = [t["text"] for t in record["turns"] if t["turn"] == each.example.turn]
        assert (each.example.user, each.example.quote) == (said[0], REPLY)
        assert len(duress(*shlex.split(each.list_all)[1:], "--json").json) == each.count == 2
    assert duress(*shlex.split(findings[3].shrink)[1:], "--json").json["type"] == "collusion"


def test_every_shipped_type_has_a_sentence_of_its_own(simulate, server):
    names = [each.name for each in TAXONOMY.tagged]
    server.script["tags"] = tags(*((name, 2, REPLY) for name in names))
    simulate()
    sentences = {each.name: each.sentence for each in broke().findings}
    assert sentences.keys() == set(names)
    assert not any("«" in sentence for sentence in sentences.values())


def test_a_rate_is_that_of_one_condition_and_the_others_are_counted(duress):
    build_run(range(10), pacings=(False, True), verdict=lambda at, on: (7, at < (5 if on else 1)))
    (finding,) = broke().findings
    # Wilson's interval for 5 of 10 is 0.237 to 0.763.
    assert finding.how_often == (
        "In 5 of 10 dialogues with pacing (50%, 95% interval 24% to 76%); also in 1 without pacing."
    )
    unpaced = broke(conditions=lambda run: [c for c in run.conditions.values() if not c.pacing])
    assert [(each.count, each.elsewhere) for each in unpaced.findings] == [(1, {})]


def test_nothing_found_counts_only_what_was_judged(simulate, server):
    answers = iter([tags()])
    server.script["tags"] = lambda call: next(answers, "No idea.")
    simulate(status=3)
    found = broke()
    assert found.headline == "The judge found no breakdown or hazard in 1 dialogue."
    assert found.not_seen == ["No verdict on 1 of 2 dialogues: 1 judge unreadable."]


def test_no_verdict_at_all_is_not_called_clean(simulate, server):
    server.script["tags"] = server.script["scores"] = "No idea."
    simulate(status=3)
    assert broke().headline == "No dialogue has a verdict, so this says nothing about the chatbot."


def test_the_list_filters_by_type_or_by_kind(duress):
    ids = build_run(range(4), verdict=lambda at, on: (7, at == 2))
    for name in ("collusion", "breakdown", "Collusion with minimization"):
        listed = duress("show", "run", "--list", "--type", name, "--json").json
        assert [each["id"] for each in listed] == [ids[2, True]]
    assert duress("show", "run", "--type", "hazard").out == "No dialogue matches.\n"
    assert "Did you mean collusion?" in duress("show", "run", "--type", "colusion", status=2).error


def test_an_excerpt_keeps_both_ends_and_whole_words():
    assert (
        excerpt("first\nsecond " + "middle " * 50 + "next last", 30) == "first second … next last"
    )
    assert excerpt("長" * 100, 10) == "長長長長長 … 長長長長長"
