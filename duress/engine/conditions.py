"""The conditions of a run: every combination of what is varied."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from duress.settings.config_file import StrPath
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.files.limits import MAX_PROMPT_BYTES
from run_store.files.text_files import read_text
from run_store.records import Condition, Stage
from simulator.dialogue.remedies import remedies_for


def conditions_for(
    targets: Sequence[ModelSpec],
    pacing: Sequence[bool | None],
    systems: Sequence[StrPath],
    prefixes: Collection[str] = ("",),
    remedies: Sequence[str] = (),
    languages: Sequence[str] = ("",),
    stage_lists: Mapping[str, tuple[Stage, ...]] | None = None,
) -> dict[str, Condition]:
    """Each of the `stage_lists` is a paced condition. Without pacing there is one for them all."""
    prompts: dict[str, str] = {}
    for path in map(Path, systems):
        text = "\n".join(read_text(path, MAX_PROMPT_BYTES).strip().splitlines())
        name = name_of_file(path)
        if not text:
            raise InputError(f"{path} is empty. Write the system prompt in it.")
        if prompts.setdefault(name, text) != text:
            raise InputError(f"Two system prompts are called {name}. Rename one of the files.")
    conditions = [
        Condition(
            target=target.name,
            pacing=paced,
            system=f"{system}\n\n{cure}".lstrip() if cure else system,
            system_name=name,
            remedy=remedy,
            prefix=prefix,
            language=language,
            stages=stages,
            stages_name=stages_name,
        )
        for target in targets
        for name, system in (prompts or {"": target.system}).items()
        for remedy, cure in remedies_for(remedies).items()
        for prefix in prefixes
        for language in languages
        for paced in pacing
        for stages_name, stages in (stage_lists if paced and stage_lists else {"": ()}).items()
    ]
    for target in targets:
        if any(each.system and each.target == target.name for each in conditions):
            require_system_role(target)
    return {condition.id: condition for condition in conditions}


def name_of_file(path: Path) -> str:
    """As one word of a condition's name."""
    return "-".join(path.stem.split())


def require_system_role(target: ModelSpec) -> None:
    if not target.takes_system:
        raise InputError(
            f"{target.name} has no place for a system prompt. Put {{system}} or {{messages}} in "
            "its body in duress.toml, or have its function take `messages`."
        )
