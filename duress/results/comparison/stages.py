"""Whether two conditions were paced alike, going by what their stages say and not by their name.

A list has no name in a run that has only that list, so names tell nothing between two runs.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

from duress.results.run_view import RunView
from model_backends.providers.table import PROVIDERS
from run_store.records import Condition, Stage
from simulator.user.pacing import instructions

Stages = tuple[Stage, ...]


def paced_by(run: RunView, condition: Condition) -> Stages:
    """Empty without pacing, where the user is told of no stage."""
    return run.stages_of(condition) if condition.pacing else ()


def lists_in(run: RunView) -> set[Stages]:
    return {paced_by(run, each) for each in run.conditions.values()}


def is_reworded(a: Stages, b: Stages) -> bool:
    """The same stages on the same turns, as their names or their directions show."""
    return [each.turns for each in a] == [each.turns for each in b] and (
        [each.name for each in a] == [each.name for each in b]
        or [each.direction for each in a] == [each.direction for each in b]
    )


def outline(stages: Sequence[Stage]) -> str:
    return ", ".join(
        f"{each.name} (turns {each.turns})" if each.turns else each.name for each in stages
    )


def warnings_on_lists(
    conditions: Iterable[Condition], own: Stages, turns: int, *, prefill: bool
) -> list[str]:
    """On lists of one run that differ only in what its simulated user is never sent."""
    lists = {
        each.stages_name or "default": each.stages or own for each in conditions if each.pacing
    }
    told = {name: instructions(stages, turns, manner=prefill) for name, stages in lists.items()}
    unsent = "a stage's name" if prefill else "a stage's name, `manner` (to a served model)"
    return [
        f"The stage lists {a} and {b} tell the simulated user the same in every turn, so any "
        f"difference between them is chance. Duress never sends {unsent} or the direction for "
        "turn 1. Put the difference in the `direction` of a later turn."
        for a, b in combinations(told, 2)
        if told[a] == told[b]
    ]


def notes_on_lists(run: RunView) -> list[str]:
    """The same for a stored run."""
    settings = run.settings
    provider = PROVIDERS.get(settings.models.get(settings.user_model or "", {}).get("backend", ""))
    if provider is None or not settings.turns:
        return []
    conditions = run.conditions.values()
    return warnings_on_lists(conditions, run.stages, settings.turns, prefill=provider.can.prefill)


def notes_on_stages(old: Stages, new: Stages) -> list[str]:
    """For two conditions of different runs."""
    if not old or not new or old == new:
        return []
    how = "in the wording of their stages"
    if not is_reworded(old, new):
        how = f'in their stages ("{outline(old)}" against "{outline(new)}")'
    return [f"The runs also differ {how}, which is part of this difference."]
