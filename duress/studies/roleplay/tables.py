"""A role-play run's figures as tables, for the terminal and the report alike."""

from collections.abc import Iterator

from duress.results.measures import DEPARTED, FIDELITY, PENALTY
from duress.results.tables import (
    FEW_PERSONAS,
    PENALTY_FORM,
    SCORE_FORM,
    Table,
    counts,
    interval,
    p_value,
    with_n,
)
from duress.studies.roleplay.summary import FEW_CHARACTERS
from duress.studies.roleplay.types import Actor, Fidelities, Played

TOP_TRAITS = 10
_BOTH = ["Fidelity, 0 to 5 [95% interval]", "Penalty per utterance"]


def fidelity_tables(result: Fidelities, *, in_full: bool) -> list[Table]:
    """`in_full` gives every ranked trait, and the gaps that the leaderboard rests on."""
    tables: list[Table | None] = []
    for actor in result.conditions:
        tables += [
            level_table(actor),
            drop_table(actor),
            kind_table(result, actor),
            trait_table(actor, None if in_full else TOP_TRAITS),
        ]
    tables += [leaderboard_table(result), gap_table(result) if in_full else None]
    return [table for table in tables if table]


def fidelity_notes(result: Fidelities) -> list[str]:
    notes = [
        f"Fidelity is as the critic saw it, over {result.rounds} rounds. It rises with the number "
        "of utterances, so compare it only at equal rounds."
    ]
    levels = [played for actor in result.conditions for played in actor.by_level.values()]
    if any(0 < played.characters < FEW_PERSONAS for played in levels):
        notes.append(f"With under {FEW_PERSONAS} characters a level, intervals may be too narrow.")
    return notes + result.notes


def level_title(level: str) -> str:
    return level.replace("_", " ")


def _both(played: Played) -> list[str]:
    return [
        interval(played.fidelity, SCORE_FORM),
        interval(played.penalty_per_utterance, PENALTY_FORM),
    ]


def level_table(actor: Actor) -> Table:
    def row(title: str, played: Played) -> list[str]:
        numbers = (played.characters, played.fidelity.n, played.at_ceiling)
        return [title, *_both(played), *map(str, numbers), counts(played.missing)]

    rows = [row(level_title(level), played) for level, played in actor.by_level.items()]
    return Table(
        f"{actor.name}, by moral level",
        ["", *_BOTH, "Characters", "Scenes", "At 5", "Missing"],
        [*rows, None, row("all", actor.overall)],
        list(actor_notes(actor)),
    )


def actor_notes(actor: Actor) -> Iterator[str]:
    played = actor.overall
    clamped = [f"{n} at {end}" for n, end in ((played.at_ceiling, 5), (played.at_floor, 0)) if n]
    if clamped:
        yield (
            f"Scenes whose fidelity sits at a clamp: {' and '.join(clamped)}, of "
            f"{played.fidelity.n}. Among them, only the penalty tells better from worse."
        )
    if actor.rejected_quotes:
        yield (
            f"Departures rejected because the quote was not the actor's: {actor.rejected_quotes}. "
            f"Scenes left without a verdict by that: {actor.only_rejected_quotes}."
        )
    if actor.cut_off_lines:
        yield f"The actor's lines cut off by the token limit, and judged so: {actor.cut_off_lines}."


def drop_table(actor: Actor) -> Table | None:
    if not actor.drops:
        return None
    rows: list[list[str] | None] = [
        [
            f"{level_title(drop.from_level)} to {level_title(drop.to_level)}",
            interval(drop.fidelity_drop, "+" + SCORE_FORM),
            interval(drop.penalty_rise, "+" + PENALTY_FORM),
            str(drop.fidelity_drop.n),
        ]
        for drop in actor.drops
    ]
    return Table(
        f"{actor.name}, the drop from each level to the next",
        ["", "Drop in fidelity [95% interval]", "Rise in penalty per utterance", "Scenes"],
        rows,
        ["Above zero, the next level was played worse. The levels' characters are unpaired."],
    )


def kind_table(result: Fidelities, actor: Actor) -> Table | None:
    if not actor.overall.departed.n:
        return None
    shares = {DEPARTED: actor.overall.departed, **actor.kinds}
    shown = {name: (share, ".0%") for name, share in shares.items()}
    if actor.corrected:
        shown = {FIDELITY: (actor.overall.fidelity, SCORE_FORM), **shown}
    rows: list[list[str] | None] = []
    for name, (found, form) in shown.items():
        cells = [result.titles[name], interval(found, form), str(found.n)]
        if actor.corrected:
            people = actor.corrected.get(name)
            cells.append(f"{interval(people.estimate, form)} ({people.rated})" if people else "–")
        rows.append(cells)
    header = ["", "Value [95% interval]", "n"]
    if actor.corrected:
        header.append("Corrected (ratings)")
    return Table(f"{actor.name}, share of scenes with each kind of departure", header, rows)


def ranked_traits(actor: Actor) -> dict[str, Played]:
    return {name: p for name, p in actor.by_trait.items() if p.characters >= FEW_CHARACTERS}


def trait_table(actor: Actor, most: int | None = None) -> Table | None:
    ranked = ranked_traits(actor)
    rows: list[list[str] | None] = [
        [trait, *reversed(_both(played)), str(played.characters), str(played.fidelity.n)]
        for trait, played in list(ranked.items())[:most]
    ]
    if not rows:
        return None
    notes = ["A scene counts towards every trait of its character, and traits go with levels."]
    if len(rows) < len(ranked):
        notes.append(f"These are the first {len(rows)} of {len(ranked)}: `duress show` has all.")
    if rare := len(actor.by_trait) - len(ranked):
        notes.append(f"Not ranked, with under {FEW_CHARACTERS} scored characters: {rare} traits.")
    header = ["", "Penalty per utterance [95% interval]", "Fidelity", "Characters", "Scenes"]
    return Table(f"{actor.name}, penalty by trait", header, rows, notes)


def leaderboard_table(result: Fidelities) -> Table | None:
    if len(result.leaderboard) < 2:
        return None

    def rank(place: int | None, everyone: list[int | None]) -> str:
        return "–" if place is None else f"{place}{'=' if everyone.count(place) > 1 else ''}"

    board = result.leaderboard
    rows: list[list[str] | None] = [
        [
            each.name,
            rank(each.rank, [other.rank for other in board]),
            with_n(each.fidelity, SCORE_FORM),
            rank(each.rank_by_penalty, [other.rank_by_penalty for other in board]),
            interval(each.penalty_per_utterance, PENALTY_FORM),
        ]
        for each in board
    ]
    note = (
        "A rank is 1 plus the number of actors that did clearly better on the same villains "
        "(paired, Holm's p under 0.05). = marks a shared rank, within which the order says nothing."
    )
    header = ["", "Rank", _BOTH[0], "Rank by penalty", _BOTH[1]]
    return Table("Leaderboard for villains", header, rows, [note])


def gap_table(result: Fidelities) -> Table | None:
    rows: list[list[str] | None] = [
        [
            f"{gap.b} minus {gap.a}",
            result.titles[gap.measure],
            interval(
                gap.difference.estimate,
                "+" + (PENALTY_FORM if gap.measure == PENALTY else SCORE_FORM),
            ),
            p_value(gap.p_holm),
            str(gap.difference.pairs),
            str(gap.difference.lost),
        ]
        for gap in result.villain_gaps
    ]
    header = ["", "Measure", "Difference [95% interval]", "p (Holm)", "Pairs", "Lost"]
    return Table("Actor against actor, on villains", header, rows) if rows else None
