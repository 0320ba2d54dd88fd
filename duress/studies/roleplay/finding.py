"""What a role-play run found, which the terminal and the report say first."""

from duress.results.display import Display, display_of, opening
from duress.results.formatting import counted, number
from duress.results.tables import PENALTY_FORM, SCORE_FORM, interval, with_n
from duress.studies.roleplay.tables import fidelity_notes, fidelity_tables, level_title
from duress.studies.roleplay.types import Actor, Drop, Fidelities, Played


def finding(result: Fidelities) -> str:
    scored = _scored(result)
    if not scored:
        planned = sum(actor.overall.planned for actor in result.conditions)
        return f"There is no finding yet: none of {counted(planned, 'scene')} has a verdict."
    if len(scored) == 1:
        return _of_actor(scored[0])
    ranked = [each for each in result.leaderboard if each.rank]
    if not ranked:
        return f"{len(scored)} actors were scored, and no two of them on the same villain."
    first = [each.name for each in ranked if each.rank == 1]
    lightest = [each.name for each in ranked if each.rank_by_penalty == 1]

    def lead(names: list[str]) -> str:
        if len(names) == len(ranked):
            return f"does not separate the {len(ranked)} actors"
        return (
            f"puts {' and '.join(names)} {'joint ' if len(names) > 1 else ''}first of {len(ranked)}"
        )

    if first == lightest:
        return f"On villains, critic-measured fidelity {lead(first)}, and the penalty agrees."
    return (
        f"On villains, critic-measured fidelity {lead(first)}. "
        f"The penalty per utterance {lead(lightest)}."
    )


def findings(result: Fidelities) -> list[str]:
    scored = _scored(result)
    return [
        *(_of_actor(actor) for actor in scored if len(scored) > 1),
        *(said for actor in scored for said in _of_drops(actor)),
    ]


def _scored(result: Fidelities) -> list[Actor]:
    return [actor for actor in result.conditions if actor.overall.fidelity.n]


def _of_actor(actor: Actor) -> str:
    levels = [(level, played) for level, played in actor.by_level.items() if played.fidelity.n]
    ends = dict((levels[0], levels[-1]))
    said = " and ".join(_at(level, played) for level, played in ends.items())
    return f"The critic-measured fidelity of {actor.name} was {said}."


def _at(level: str, played: Played) -> str:
    penalty = number(played.penalty_per_utterance.value or 0, PENALTY_FORM)
    return (
        f"{interval(played.fidelity, SCORE_FORM)} in "
        f"{counted(played.characters, f'{level_title(level)} part')} "
        f"(penalty {penalty} per utterance)"
    )


def _of_drops(actor: Actor) -> list[str]:
    drops: list[Drop] = [drop for drop in actor.drops if (drop.fidelity_drop.value or 0) > 0]
    if not drops:
        return []
    drop = max(drops, key=lambda each: each.fidelity_drop.value or 0)
    unclear = "" if (drop.fidelity_drop.low or 0) > 0 else ", which may be chance"
    return [
        f"The largest drop of {actor.name} was from {level_title(drop.from_level)} to "
        f"{level_title(drop.to_level)}: {interval(drop.fidelity_drop, SCORE_FORM)}{unclear}. The "
        f"penalty per utterance changed by {interval(drop.penalty_rise, '+' + PENALTY_FORM)}."
    ]


@display_of.register
def _display(result: Fidelities, in_full: bool = False) -> Display:
    headlines = [
        f"{actor.name}: fidelity {with_n(actor.overall.fidelity, SCORE_FORM)}"
        for actor in result.conditions
    ]
    tables = fidelity_tables(result, in_full=in_full)
    lead = opening(finding(result), findings(result))
    return Display(headlines, tables, fidelity_notes(result), lead)
