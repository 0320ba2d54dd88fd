"""A design as the files of a folder, and back."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from duress.settings.run_settings import RunSettings
from duress.settings.values import require_within
from duress.sharing.design import SETTINGS, Design, OwnPrefixes, Planned
from duress.studies.rerunnable import Rerunnable
from duress.studies.table import STUDIES
from judges.criteria.rubric import Rubric, Taxonomy
from judges.criteria.user_files import checked_rule
from run_store.errors import InputError
from run_store.files.settings_files import checked, suggestion
from run_store.files.text_files import each_json_record, read_text
from run_store.records import Condition, Record, Stage
from run_store.store import Store
from run_store.verdicts import Instrument
from simulator.user.pacing import MOST_TURNS, read_stages, stages_as_toml

FORMAT = 1
MAIN = "study.json"
OWN_STAGES = "stages.toml"
_PROMPTS = ("user_prompt", "stage_prompts")
Shape = TypeVar("Shape", bound=BaseModel)


class _Main(Record):
    format: int
    signature: str
    settings: RunSettings
    repeats: int = Field(ge=1)
    conditions: list[Condition] = Field(min_length=1)
    """Without their stages, which are files of their own."""
    files: list[str]
    """So that one that was lost on the way is missed, and the study not run without it."""


def files_of(design: Design) -> dict[str, str]:
    """Each file's text, by its path in the folder."""
    settings, rising = design.settings.as_stored(), design.settings.stages_rise
    settings.pop("stages_rise", None)
    items = design.study.words.signed_items
    files = {f"{items}.jsonl": _lines([record for _, record in design.items])}

    prompts = {name: dict(settings.pop(name)) for name in _PROMPTS if settings.get(name)}
    if stages := prompts.get("user_prompt", {}).pop("stages", None):
        files[OWN_STAGES] = stages_as_toml([Stage(**each) for each in stages], rising.get(""))
    for each in design.conditions:
        if each.stages:
            files[_stage_file(each)] = stages_as_toml(each.stages, rising.get(each.stages_name))
    parts = {
        "prompts.json": prompts,
        "rubric.json": settings.pop("rubric", None),
        "taxonomy.json": settings.pop("taxonomy", None),
        "policy.json": settings.pop("rules", None),
        "prefixes.json": {arm: own.model_dump() for arm, own in design.prefixes.items()},
        "judges.json": [each.model_dump(mode="json") for each in design.instruments],
    }
    files |= {name: _json(part) for name, part in parts.items() if part}
    if design.dialogues:
        files["dialogues.jsonl"] = _lines([each.model_dump() for each in design.dialogues])
    main = {
        "format": FORMAT,
        "signature": design.signature,
        "settings": settings,
        "repeats": design.repeats,
        "conditions": [
            each.model_dump(exclude_defaults=True, exclude={"stages"}) for each in design.conditions
        ],
        "files": list(files),
    }
    return files | {MAIN: _json(main)}


def listed_files(folder: Path) -> list[str]:
    """Those of the study that the folder holds, beside its main file."""
    return _main(folder).files


def read_design(folder: Path) -> Design:
    main = _main(folder)
    study = STUDIES.get(main.settings.study)
    if not isinstance(study, Rerunnable):
        raise InputError(
            f'This Duress cannot rerun a study of the kind "{main.settings.study}". Upgrade Duress.'
        )
    items = f"{study.words.signed_items}.jsonl"
    for name in [items, *main.files]:
        if not (folder / name).is_file():
            raise InputError(f"{folder / name} is missing. Copy the whole folder.")

    def part(name: str, kind: type) -> Any:
        value = _read_json(folder / name) if name in main.files else kind()
        if not isinstance(value, kind):
            raise InputError(f"{folder / name} is not as `export` wrote it. Copy it again.")
        return value

    def record(name: str, shape: type[Shape], value: object) -> Shape:
        return checked(value, shape, str(folder / name))

    stored = main.settings.as_stored()
    for name in stored.keys() - SETTINGS:
        remedy = suggestion(name, sorted(SETTINGS))
        raise InputError(f"{folder / MAIN}: settings.{name} is not a setting. {remedy}")
    require_within(f"{folder / MAIN}: turns", main.settings.turns, 1, MOST_TURNS)
    stored |= {name: v for name, v in part("prompts.json", dict).items() if name in _PROMPTS}
    for setting, shape in (("rubric", Rubric), ("taxonomy", Taxonomy)):
        if written := part(name := f"{setting}.json", dict):
            stored[setting] = record(name, shape, written).model_dump(mode="json")
    if rules := part("policy.json", list):
        stored["rules"] = [checked_rule(each, str(folder / "policy.json")).stored for each in rules]
    settings, conditions = _with_stages(folder, main, record(MAIN, RunSettings, stored))

    dialogues = None
    if "dialogues.jsonl" in main.files:
        lines = each_json_record(folder / "dialogues.jsonl")
        dialogues = [checked(line, Planned, place) for place, line in lines]
    prefixes = part("prefixes.json", dict)
    return Design(
        study=study,
        signature=main.signature,
        settings=settings,
        items=list(each_json_record(folder / items)),
        conditions=conditions,
        repeats=main.repeats,
        dialogues=dialogues,
        prefixes={arm: record("prefixes.json", OwnPrefixes, prefixes[arm]) for arm in prefixes},
        instruments=[record("judges.json", Instrument, it) for it in part("judges.json", list)],
    )


def _main(folder: Path) -> _Main:
    path = folder / MAIN
    if not path.is_file():
        run = folder if Store.exists(folder) else "RUN"
        raise InputError(
            f"{folder} is not an exported study: it holds no {MAIN}. "
            f"Write one with `duress export {run} --study DIR`."
        )
    written = _read_json(path)
    version = written.get("format") if isinstance(written, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} is in format {version}, and this Duress reads up to {FORMAT}. Upgrade Duress."
        )
    return checked(written, _Main, str(path))


def _with_stages(
    folder: Path, main: _Main, settings: RunSettings
) -> tuple[RunSettings, list[Condition]]:
    names = {each.stages_name: _stage_file(each) for each in main.conditions if each.stages_name}
    if settings.user_prompt:
        names[""] = OWN_STAGES
    files = {name: read_stages(folder / file) for name, file in names.items()}
    conditions = [
        each.model_copy(update={"stages": files[each.stages_name].stages})
        if each.stages_name
        else each
        for each in main.conditions
    ]
    if settings.user_prompt:
        own = {"stages": [stage.model_dump() for stage in files[""].stages]}
        rising = {name: file.rises for name, file in files.items() if file.rises is not None}
        settings = settings.updated(
            RunSettings(user_prompt=settings.user_prompt | own, stages_rise=rising)
        )
    return settings, conditions


def _stage_file(condition: Condition) -> str:
    return f"stages/{Path(condition.stages_name).name}.toml"


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _lines(records: list[Any]) -> str:
    """ASCII, since some readers take U+2028 in a text for the end of a line."""
    return "".join(json.dumps(record) + "\n" for record in records)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct it there.") from None
