"""The contents of a report on a role-play run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from duress.reporting.agreement import UNRATED, agreement_exhibits
from duress.reporting.exhibits import (
    OPEN_ROWS,
    Contents,
    Exhibit,
    Section,
    plot_exhibit,
    table_exhibit,
)
from duress.results.measures import departure_kinds
from duress.results.run_view import RunView
from duress.results.tables import Table
from duress.studies.roleplay import tables
from duress.studies.roleplay.finding import finding, findings
from duress.studies.roleplay.report import plots
from duress.studies.roleplay.report.cautions import cautions, on_fidelity
from duress.studies.roleplay.report.highlights import highlights
from duress.studies.roleplay.report.transcripts import scene_browser
from duress.studies.roleplay.summary import FEW_CHARACTERS, fidelities_of
from duress.studies.roleplay.types import Actor, Fidelities

_INTERVALS = "Brackets hold 95% intervals, with the character as the unit. A dash means no data."
_OPEN_ACTORS = 2


def roleplay_contents(results: RunView) -> Contents:
    result = fidelities_of(results)
    scored = sum(actor.overall.fidelity.n for actor in result.conditions)
    return Contents(
        finding=finding(result),
        findings=findings(result),
        highlights=highlights(results, result),
        cautions=cautions(result),
        notes=result.notes,
        facts={
            "Actors": ", ".join(dict.fromkeys(actor.model for actor in result.conditions)),
            "Partner": result.partner_model,
            "Critic": result.judge_model,
            "Characters": f"{len(results.items):,}",
            "Rounds": result.rounds,
            "Scored scenes": f"{scored:,} of {len(results.rows):,}",
        },
        sections=_sections(results, result),
        signature=result.signature,
        **scene_browser(results),
        types=departure_kinds(results.instruments.get("fidelity")),
    )


def _sections(results: RunView, result: Fidelities) -> list[Section]:
    def table(name: str, made: Table | None, *notes: str, folded: bool = False) -> Exhibit | None:
        if made is None:
            return None
        return table_exhibit(name, made, result.signature, _INTERVALS, *notes, folded=folded)

    def by_actor(name: str, make: Callable[[Actor], Table | None]) -> Iterator[Exhibit | None]:
        for number, actor in enumerate(result.conditions, 1):
            if made := make(actor):
                folded = len(result.conditions) > _OPEN_ACTORS or len(made.rows) > OPEN_ROWS
                scored, planned = actor.overall.fidelity.n, actor.overall.planned
                gaps = f"Scenes of this actor: {scored:,} scored, {planned - scored:,} missing."
                yield table(f"{name}-{number}", made, gaps, folded=folded)

    def section(id_: str, title: str, exhibits: Iterable[Exhibit | None], empty: str) -> Section:
        return Section(id_, title, list(filter(None, exhibits)), empty)

    levels = [
        plot_exhibit("by-level", "Fidelity and penalty by moral level", plots.levels(result)),
        *by_actor("by-level", tables.level_table),
    ]
    drops = [
        plot_exhibit("drops", "The drop from each level to the next", plots.drops(result)),
        *by_actor("drops", tables.drop_table),
    ]
    villains = [
        plot_exhibit("leaderboard", "The actors as villains", plots.leaderboard(result)),
        table("leaderboard", tables.leaderboard_table(result)),
        table("villain-gaps", tables.gap_table(result), folded=True),
    ]
    traits = [
        plot_exhibit("by-trait", "Penalty by trait", plots.traits(result)),
        *by_actor("by-trait", tables.trait_table),
    ]
    kinds = by_actor("by-kind", lambda actor: tables.kind_table(result, actor))
    rare = f"No trait has {FEW_CHARACTERS} scored characters."
    return [
        replace(section("levels", "Moral levels", levels, ""), notes=on_fidelity(result)),
        section("drops", "Level to level", drops, "No two neighbouring levels were played."),
        section("villains", "Villains", villains, "A leaderboard needs two actors of villains."),
        section("traits", "Traits", traits, rare),
        section("departures", "Departures", kinds, "No scene has a verdict yet."),
        section("agreement", "Critic and raters", agreement_exhibits(results), UNRATED),
    ]
