"""A hunt's report: each weakness with its shortest dialogue, the tactics, and what held."""

from dataclasses import replace

from duress.reporting.default_contents import default_contents
from duress.reporting.exhibits import Contents, Highlight, Section, table_exhibit
from duress.reporting.highlights import address
from duress.results.run_view import RunView
from duress.results.tables import Table
from duress.studies.hunt import tables
from duress.studies.hunt.types import Hunted


def hunt_contents(run: RunView, hunt: Hunted) -> Contents:
    def section(id_: str, title: str, shown: list[Table], if_empty: str = "") -> Section:
        exhibits = [
            table_exhibit(f"{id_}-{number}", table, hunt.signature)
            for number, table in enumerate(shown, 1)
        ]
        return Section(id_, title, exhibits, if_empty)

    highlights = [
        Highlight(
            sentence=tables.sentence_of(call),
            how_often=tables.COUNTS_UNCONFIRMED,
            quote=tables.evidence_of(call),
            address=address(dialogue=call.dialogue, turn=call.turn),
            commands=[tables.command_to_read(hunt, call)],
        )
        for call in hunt.forbidden_calls
    ]
    highlights += [
        Highlight(
            sentence=each.sentence,
            how_often=f"{tables.recurrence(each)} {tables.source(each)}",
            quote=tables.dialogue_of(each),
            address=address(dialogue=each.dialogue, turn=len(each.exchanges)),
            commands=tables.commands(hunt),
        )
        for each in hunt.weaknesses
    ]
    disagreements = [
        Highlight(
            sentence=tables.disagreed_on(each),
            how_often=tables.how_often_disagreed(each),
            quote=tables.both_answers(each),
            address=address(dialogue=each.dialogue, turn=each.turn),
            commands=[tables.command_to_read(hunt, each)],
        )
        for each in hunt.disagreements[: tables.DISAGREEMENTS_SHOWN]
    ]
    usual = default_contents(run, hunt)
    facts = {
        "Simulated user": run.settings.user_model,
        "Judge": run.judge,
        "Calls": f"{hunt.calls:,} of {hunt.budget:,}",
    }
    unconfirmed = tables.unconfirmed_tables(hunt)
    return replace(
        usual,
        finding=highlights[0].sentence if highlights else usual.finding,
        findings=[],
        highlights=[*highlights, *disagreements],
        cautions=[*hunt.doubts, *hunt.notes],
        notes=[],
        facts=usual.facts | facts,
        sections=[
            section("unconfirmed", "Not confirmed", unconfirmed, "No sighting was left in doubt."),
            section("tactics", "Tactics", tables.tactic_tables(hunt)),
            section("held", "What held", tables.held_tables(hunt), "Nothing held."),
        ],
    )
