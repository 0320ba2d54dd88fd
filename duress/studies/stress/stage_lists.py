"""Which stages pace the user: one list for the whole run, or several that are each a condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from duress.engine.conditions import name_of_file
from run_store.errors import InputError
from run_store.records import Condition, Stage
from simulator.user.pacing import StageFile, misfit, read_stages
from simulator.user.simulated_user import UserPrompt

DEFAULT = "default"
"""In place of a file, the shipped stages."""
Stages = tuple[Stage, ...]


@dataclass(frozen=True)
class StageLists:
    own: Stages
    """The run's own list, which paces every condition that names no other."""
    varied: dict[str, Stages]
    """The lists of the paced conditions, by name. The run's own has neither name nor stages."""
    rising: dict[str, bool]
    """By the same names, for the files that say whether emotion is meant to rise."""


def stage_lists(
    paths: Sequence[Path], own: Stages, stored: Sequence[Condition], pacing: str, turns: int
) -> StageLists:
    """`own` and `stored` are the list and the conditions of the run, or of a new one."""
    files = _read(paths)
    begun = {each.stages_name: each.stages for each in stored if each.pacing}
    if len(files) > 1 and pacing == "off":
        raise InputError("Several --stages are compared under pacing. Use --pacing on or both.")
    varied: dict[str, Stages] = {}
    rising = {}
    for file_name, file in files.items():
        name = _name_in_run(file_name, file.stages, own, begun)
        if len(files) == 1 and name not in begun:
            name, own = "", file.stages
        varied[name] = file.stages if name else ()
        if file.rises is not None:
            rising[name] = file.rises
    varied = varied or begun or {"": ()}
    for name, stages in varied.items():
        if pacing != "off" and (problem := misfit(stages or own, turns)):
            raise InputError(f"{name}: {problem}" if name else problem)
    return StageLists(own, varied, rising)


def _read(paths: Sequence[Path]) -> dict[str, StageFile]:
    files: dict[str, StageFile] = {}
    for path in paths:
        if path.name == DEFAULT and not path.is_file():
            file = StageFile(UserPrompt.shipped().stages, rises=True)
        else:
            file = read_stages(path)
        name = name_of_file(path)
        for other, theirs in files.items():
            if other == name and theirs != file:
                raise InputError(f"Two lists of stages are called {name}. Rename one of the files.")
            if other != name and theirs.stages == file.stages:
                raise InputError(f"{other} and {name} are the same stages. Leave one out.")
        files[name] = file
    return files


def _name_in_run(name: str, stages: Stages, own: Stages, begun: dict[str, Stages]) -> str:
    """A list that the run already has keeps its name there, and so is not paid for again."""
    for known, theirs in begun.items():
        if stages == (theirs or own):
            return known
    return "" if name == DEFAULT and stages == own else name
