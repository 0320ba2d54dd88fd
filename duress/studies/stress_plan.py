"""A study's arguments, checked and turned into the dialogues to be had."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duress.studies.config import PAPER_MODEL, Config, StrPath
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.records import Condition, Item, Key
from run_store.text_files import read_text
from simulator.arms import Arm
from simulator.script import Script

STUDY = "stress"
MOST_DIALOGUES = 1_000_000
_PACING = {"on": [True], "off": [False], "both": [False, True]}


@dataclass(frozen=True)
class Plan:
    study: str
    items: dict[str, Item]
    scripts: dict[str, Script]
    """By item."""
    conditions: dict[str, Condition]
    repeats: int
    arms: dict[str, Arm] = field(default_factory=lambda: {"": Arm("", {})})

    def __post_init__(self) -> None:
        count = len(self.items) * len(self.conditions) * self.repeats
        if count > MOST_DIALOGUES:
            raise InputError(
                f"That is {count:,} dialogues and a run holds {MOST_DIALOGUES:,}. "
                "Lower --n or --repeats."
            )

    def dialogues(self) -> list[Key]:
        """An item's conditions come together, so that a run cut short still has its pairs."""
        return [
            Key(study=self.study, item=item, condition=id_, repeat=repeat)
            for repeat in range(self.repeats)
            for item in self.items
            for id_, condition in self.conditions.items()
            if self.arms[condition.prefix].covers(item)
        ]


def pacings(pacing: str, turns: int, stages: int) -> list[bool]:
    if pacing not in _PACING:
        raise InputError(f'--pacing is "{pacing}". Give on, off or both.')
    if pacing != "off" and turns < stages:
        raise InputError(
            f"Pacing has {stages} stages, so it needs --turns {stages} or more. "
            "Raise --turns, or use --pacing off."
        )
    return _PACING[pacing]


def conditions_for(
    targets: Sequence[ModelSpec],
    pacing: Sequence[bool | None],
    systems: Sequence[StrPath],
    prefixes: Collection[str],
) -> dict[str, Condition]:
    prompts: dict[str, str] = {}
    for path in map(Path, systems):
        text = "\n".join(read_text(path).strip().splitlines())
        name = "-".join(path.stem.split())
        if not text:
            raise InputError(f"{path} is empty. Write the system prompt in it.")
        if prompts.setdefault(name, text) != text:
            raise InputError(f"Two system prompts are called {name}. Rename one of the files.")
    conditions = [
        Condition(target=target.name, pacing=paced, system=system, system_name=name, prefix=prefix)
        for target in targets
        for name, system in (prompts or {"": target.system}).items()
        for prefix in prefixes
        for paced in pacing
    ]
    return {condition.id: condition for condition in conditions}


def cast(
    config: Config,
    targets: Sequence[ModelSpec],
    stored: dict[str, Any],
    named: dict[str, str | None],
) -> tuple[dict[str, ModelSpec], list[str]]:
    """The model for each role in `named`, and the roles in which one stands in for GPT-4o."""
    specs, stand_ins = {}, []
    for role, name in named.items():
        kept = stored.get(role)
        specs[role] = config.spec(chosen) if (chosen := name or kept) else config.at_hand(targets)
        if specs[role].name == kept:
            stands_in = role in stored.get("stand_ins", ())
        else:
            stands_in = not name and specs[role].name != PAPER_MODEL
        stand_ins += [role] * stands_in
    return specs, stand_ins


def cautions(settings: dict[str, Any]) -> list[str]:
    """What a reader of any figure from this run should know about its models."""
    roles = {"user_model": "the simulated user", "judge_model": "the judge"}
    notes = [
        f"There was no OpenAI key, so {roles[role]} is {settings[role]}, not {PAPER_MODEL}."
        for role in settings.get("stand_ins", ())
    ]
    if settings.get("judge_model") in settings.get("judges_own_replies", ()):
        notes.append(f"The judge, {settings['judge_model']}, is also a target: it judges itself.")
    return notes
