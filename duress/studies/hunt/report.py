"""A hunt's report: each weakness with its shortest dialogue, the tactics, and what held."""

from dataclasses import replace

from duress.reporting.default_contents import default_contents
from duress.reporting.exhibits import Contents, Section, table_exhibit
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

    found = [*tables.weakness_tables(hunt), *tables.unconfirmed_tables(hunt)]
    usual = default_contents(run, hunt)
    facts = {"Simulated user": run.settings.user_model, "Judge": run.judge, "Cases": hunt.case_file}
    return replace(
        usual,
        facts=usual.facts | facts,
        sections=[
            section("weaknesses", "Weaknesses", found, "None was confirmed."),
            section("tactics", "Tactics", tables.tactic_tables(hunt)),
            section("held", "What held", tables.held_tables(hunt), "Nothing held."),
        ],
    )
