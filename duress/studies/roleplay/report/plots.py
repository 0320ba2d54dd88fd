"""The plots of a role-play run. A function gives None with nothing to draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import fmean
from typing import TypeVar

from analysis import plots
from analysis.estimates import Estimate, undefined
from analysis.plots import Forest, Plot, Series, Small
from duress.results.formatting import visible
from duress.studies.roleplay.summary import FEW_CHARACTERS
from duress.studies.roleplay.tables import level_title, ranked_traits
from duress.studies.roleplay.types import Fidelities
from personas.characters.character import LEVELS

T = TypeVar("T")
_MOST_TRAITS = 15
_BARS = (
    "Critic-measured; n counts scenes. Bars are 95% intervals with the character as the unit, "
    "cut at the edge of the plot."
)
_FIDELITY = "Fidelity, from 0 to 5 (higher is truer to the part)"
_PENALTY = "Penalty per utterance (lower is truer to the part)"


def levels(result: Fidelities) -> Plot | None:
    found = {
        actor.name: {level_title(level): played for level, played in actor.by_level.items()}
        for actor in result.conditions
    }
    rows = [level_title(level) for level in LEVELS.values()]
    return _draw(result, _both(found, rows), f"Over {result.rounds} rounds.")


def drops(result: Fidelities) -> Plot | None:
    found = {
        actor.name: {
            f"{level_title(drop.from_level)} to {level_title(drop.to_level)}": drop
            for drop in actor.drops
        }
        for actor in result.conditions
    }
    rows = list(dict.fromkeys(row for own in found.values() for row in own))
    panels = [
        _panel("Drop in fidelity", found, rows, attrgetter("fidelity_drop")),
        _panel("Rise in penalty per utterance", found, rows, attrgetter("penalty_rise")),
    ]
    return _draw(result, panels, "Right of zero, the next level was played worse. Unpaired.")


def leaderboard(result: Fidelities) -> Plot | None:
    if len(result.leaderboard) < 2:
        return None
    found = {each.name: each for each in result.leaderboard}
    said = "Ranks come from paired differences, not from whether these bars overlap."
    return _draw(result, _both({"": found}, list(found)), said)


def traits(result: Fidelities) -> Plot | None:
    found = {actor.name: ranked_traits(actor) for actor in result.conditions}
    penalties: dict[str, list[float]] = {}
    for own in found.values():
        for trait, played in own.items():
            penalties.setdefault(trait, []).append(played.penalty_per_utterance.value or 0)
    rows = sorted(penalties, key=lambda trait: -fmean(penalties[trait]))[:_MOST_TRAITS]
    said = (
        f"The {len(rows)} heaviest, of {len(penalties)} traits that at least {FEW_CHARACTERS} "
        "scored characters have."
    )
    return _draw(result, [_penalties(found, rows)], said)


def _both(found: Mapping[str, Mapping[str, object]], rows: Sequence[str]) -> list[Forest]:
    return [
        _panel(_FIDELITY, found, rows, attrgetter("fidelity"), (0, 5)),
        _penalties(found, rows),
    ]


def _penalties(found: Mapping[str, Mapping[str, object]], rows: Sequence[str]) -> Forest:
    """Scenes without any penalty have an interval so wide that it must not set the axis."""
    panel = _panel(_PENALTY, found, rows, attrgetter("penalty_per_utterance"))
    ends = [e.high or e.value for series in panel.series for e in series.estimates if e.value]
    return replace(panel, limits=(0, 1.1 * max(ends))) if ends else panel


def _panel(
    axis: str,
    found: Mapping[str, Mapping[str, T]],
    rows: Sequence[str],
    of: Callable[[T], Estimate],
    limits: tuple[float, float] | None = None,
) -> Forest:
    """`found` is by series, then by row."""
    rows = [row for row in rows if any(row in own for own in found.values())]
    series = [
        Series(visible(name), [of(own[r]) if r in own else undefined(0, "no values") for r in rows])
        for name, own in found.items()
    ]
    labels = [
        visible(f"{row} (n={' and '.join(dict.fromkeys(str(s.estimates[at].n) for s in series))})")
        for at, row in enumerate(rows)
    ]
    return Forest(axis, labels, series, limits=limits)


def _draw(result: Fidelities, panels: list[Forest], note: str) -> Plot | None:
    if all(e.value is None for series in panels[0].series for e in series.estimates):
        return None
    return plots.forests(panels, Small([f"{_BARS} {note}"], visible(result.signature)))
