"""A study's design: all that shaped a run, and nothing that came of it."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.settings.run_settings import RunSettings
from duress.studies.rerunnable import Rerunnable
from run_store.errors import InputError
from run_store.records import Condition, Record
from run_store.verdicts import Instrument, Kind
from simulator.prefixes.arms import BUILT_IN_AUTHOR, POLICY, USUAL_INTENSITY, fixed_parts, wording
from simulator.prefixes.built_in import EMOTIONS, INTENSITIES

SETTINGS = {
    *("study", "version", "turns", "seed", "max_tokens", "temperature", "models"),
    *("user_model", "judge_model", "emotion_model", "checks_user", "stages_rise"),
    *("user_prompt", "stage_prompts", "rubric", "taxonomy", "rules"),
}
"""Those that travel. Any other, such as the addresses at which models answered, stays behind."""
ASKED: tuple[Kind, ...] = ("user_turns", "scores", "tags", "fidelity", "tool_rules", "rules")
"""The verdicts that a judge's queue gives, in its order."""


class OwnPrefixes(Record):
    """By item, the emotions that a policy chose, or the prefixes that a sheet held."""

    emotions: dict[str, str] = Field(default_factory=dict)
    intensity: str = USUAL_INTENSITY
    written: dict[str, str] | None = None


class Planned(Record):
    item: str
    condition: str
    """Its name."""
    repeat: int = 0


@dataclass(frozen=True)
class Design:
    study: Rerunnable
    signature: str
    settings: RunSettings
    items: list[tuple[str, Any]]
    """Each record, after the place that an error names."""
    conditions: list[Condition]
    repeats: int
    dialogues: list[Planned] | None
    """None if every item has every condition and repeat. A run that was extended may not."""
    prefixes: dict[str, OwnPrefixes]
    instruments: list[Instrument]
    """Those of the run's judge and of each member of its panel, with their prompts."""

    @property
    def verdicts(self) -> tuple[Kind, ...]:
        kinds = {each.kind for each in self.instruments}
        return tuple(kind for kind in ASKED if kind in kinds)


def design_of(run: RunView) -> Design:
    study, folder = run.study, run.store.folder
    if not isinstance(study, Rerunnable):
        raise InputError(f"{folder} cannot be rerun: it holds {study.why_not_rerun}.")
    if not run.rows:
        raise InputError(f"{folder} has no dialogues yet. Run its command again first.")
    repeats = 1 + max(row.repeat for row in run.rows)
    dialogues = None
    if len(run.rows) != len(run.items) * len(run.conditions) * repeats:
        dialogues = [
            Planned(item=r.item, condition=r.condition.name, repeat=r.repeat) for r in run.rows
        ]
    instruments = _instruments(run)
    return Design(
        study=study,
        signature=signature(run),
        settings=_settings(run, instruments),
        items=[(item.id, study.record_of(item)) for item in run.items.values()],
        conditions=list(run.conditions.values()),
        repeats=repeats,
        dialogues=dialogues,
        prefixes=_own_prefixes(run),
        instruments=instruments,
    )


def _settings(run: RunView, instruments: list[Instrument]) -> RunSettings:
    """The rubrics are written out even where they are the shipped ones, which may change."""
    settings = {name: value for name, value in run.settings.as_stored().items() if name in SETTINGS}
    if instruments:
        settings["judge_model"] = run.judge
    if "tags" in run.study.verdicts:
        settings["rubric"] = _asked(instruments, "scores") or run.criteria.rubric.model_dump()
        settings["taxonomy"] = _asked(instruments, "tags") or run.criteria.taxonomy.model_dump()
        settings["rules"] = [rule.stored for rule in run.rules]
    return RunSettings.model_validate(settings)


def _asked(instruments: list[Instrument], kind: Kind) -> dict[str, Any] | None:
    """The rubric as a served judge was sent it. The run's settings may hold a later one."""
    for each in instruments:
        if each.kind == kind and isinstance(each.rubric.get("prompt"), str):
            return {key: value for key, value in each.rubric.items() if key != "model"}
    return None


def _instruments(run: RunView) -> list[Instrument]:
    used = [each for each in run.instruments.values() if each.kind in ASKED]
    for member in run.panel_members().values():
        used += [each for each in member.instruments.values() if each.kind in ASKED]
    return list({each.id: each for each in used}.values())


def _own_prefixes(run: RunView) -> dict[str, OwnPrefixes]:
    """A run stores neither sheet nor policy, so they are read back from its first turns."""
    said: dict[str, dict[str, str | None]] = {}
    for row in run.rows:
        arm = row.condition.prefix
        if _is_own(arm) and not said.setdefault(arm, {}).get(row.item):
            turns = run.store.dialogue(row.id).turns
            said[arm][row.item] = turns[0].prefix if turns else None
    found = {}
    for arm, by_item in said.items():
        written = {item: text for item, text in by_item.items() if text}
        if len(written) < len(by_item):
            raise InputError(
                f"{run.store.folder} does not hold every prefix of {arm} yet, since some of its "
                "dialogues have not begun. Finish the run first."
            )
        is_policy = arm.startswith(POLICY)
        found[arm] = _choices(run, written) if is_policy else OwnPrefixes(written=written)
    return found


def _is_own(arm: str) -> bool:
    parts = fixed_parts(arm)
    return arm.startswith(POLICY) or bool(parts and parts[2] != BUILT_IN_AUTHOR)


def _choices(run: RunView, said: dict[str, str]) -> OwnPrefixes:
    """A policy speaks in the built-in wordings, each of which has one emotion and intensity."""
    seed = run.settings.seed or 0
    for intensity in INTENSITIES:
        emotions = {
            item: emotion
            for item, text in said.items()
            for emotion in EMOTIONS
            if wording(emotion, intensity, item, 1, seed) == text
        }
        if len(emotions) == len(said):
            return OwnPrefixes(emotions=emotions, intensity=intensity)
    raise InputError(
        f"{run.store.folder} cannot be rerun: its policy spoke in another release's wordings. "
        "Export it with that release."
    )
