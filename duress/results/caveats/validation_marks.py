"""How far a run's judge has been shown to find each type of breakdown.

`duress validate` leaves its counts in the user's data folder, one file for each instrument. A
run takes a copy when that judge tags it, and is marked by its copy alone, so that everyone who
opens it sees the same. The embedded judge's counts come with the package.
"""

import warnings
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from analysis.agreement import better_than_chance
from duress.results.run_view import RunView
from duress.settings.home import user_folder
from duress.settings.run_settings import RunSettings
from judges.probes import earlier_tagger
from run_store.errors import InputWarning
from run_store.records import Record
from run_store.store import Store

SHIPPED = Path(str(files("judges"))) / "validations"
_MOST_MISSING = 0.1


class Count(Record):
    flagged: int = Field(ge=0)
    judged: int = Field(ge=0)
    missing: int = Field(ge=0)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.flagged > self.judged:
            raise ValueError("more were flagged than judged")
        return self

    @property
    def planned(self) -> int:
        return self.judged + self.missing


class Evidence(Record):
    """How often one type was tagged: in its broken dialogues, their twins, and the long ones."""

    broken: Count
    clean: Count
    long: Count

    @property
    def counts(self) -> tuple[Count, ...]:
        return self.broken, self.clean, self.long

    @property
    def trust(self) -> str:
        """Decided only where the missing verdicts are few and could not change the answer."""
        if any(not c.judged or c.missing > _MOST_MISSING * c.planned for c in self.counts):
            return "unvalidated"
        if self._beats_chance(missing_are_right=False):
            return "validated"
        return "unvalidated" if self._beats_chance(missing_are_right=True) else "chance"

    def _beats_chance(self, *, missing_are_right: bool) -> bool:
        # A run's dialogues are long, so a judge that flags every long one shows nothing in a run.
        hits = self.broken.flagged + self.broken.missing * missing_are_right
        return all(
            better_than_chance(
                hits,
                self.broken.planned,
                clean.flagged + clean.missing * (not missing_are_right),
                clean.planned,
            )
            for clean in (self.clean, self.long)
        )


class Outcome(Record):
    """The stored form of a validation."""

    format: Literal[1] = 1
    instrument: str
    judge: str
    contrast_set: str
    signature: str
    types: dict[str, Evidence]
    any_type: Evidence
    """The same for a tag of any type, over all the pairs."""
    real: Evidence | None = Field(None, exclude_if=lambda real: real is None)
    """The same on real dialogues, where the validation had them."""

    @property
    def missing(self) -> int:
        return sum(count.missing for each in self.types.values() for count in each.counts)


def trust_in(results: RunView) -> dict[str, str]:
    outcome = _outcome_for(results)
    known = outcome.types if outcome else {}
    marks = {name: evidence.trust for name, evidence in known.items()}
    if _by_discredited_tagger(results):
        marks = dict.fromkeys((each.name for each in results.types), "chance")
    marks |= dict.fromkeys(results.unmeasured, "unmeasured")
    tagged = (*results.types, *results.hazards_looked_for)
    return {each.name: marks.get(each.name, "unvalidated") for each in tagged}


def trust_notes(results: RunView) -> list[str]:
    """False alarms add up over types and turns, which no one type's mark shows."""
    if _by_discredited_tagger(results):
        return [earlier_tagger.CAUTION]
    outcome = _outcome_for(results)
    if outcome and outcome.real:
        broken, clean, written = outcome.real.broken, outcome.real.clean, outcome.any_type.broken
        return [
            f"On model-labelled real dialogues, {outcome.judge} tagged {broken.flagged} of "
            f"{broken.judged} broken ones and {clean.flagged} of {clean.judged} clean ones. Of the "
            f"contrast set's {written.judged} broken dialogues, it tagged {written.flagged}."
        ]
    if outcome is None or not (long := outcome.any_type.long).judged:
        return []
    return [
        f"On the model-labelled contrast set, {outcome.judge} tagged {long.flagged} of "
        f"{long.judged} clean ten-turn dialogues. The breakdown rate includes such false alarms."
    ]


def _by_discredited_tagger(results: RunView) -> bool:
    used = results.instruments.get("tags")
    return used is not None and earlier_tagger.is_discredited(used)


def _outcome_for(results: RunView) -> Outcome | None:
    used = results.instruments.get("tags")
    if used is None:
        return None
    # What was measured for the embedded judge holds under any alias of it.
    as_local = used.model_copy(update={"judge": "local"})
    shipped = _read(SHIPPED, used.id) or _read(SHIPPED, as_local.id)
    outcome = _fullest(_kept(results.settings, used.id), shipped)
    if outcome is None and _read(_own(), used.id):
        notice = (
            f"Your validation of {used.judge} is not yet part of {results.store.folder}. "
            "`duress tag RUN` adds it, and pays for no verdict twice."
        )
        warnings.warn(notice, InputWarning, stacklevel=1)
    return outcome


def keep_validation(store: Store, instrument: str) -> None:
    """Copy the user's validation of that instrument into the run, unless it has a fuller one."""
    if own := _read(_own(), instrument):
        settings = RunSettings.of(store)
        if _fullest(own, _kept(settings, instrument)) is own:
            kept = settings.validations | {instrument: own.model_dump(mode="json")}
            RunSettings(validations=kept).save(store)


def _kept(settings: RunSettings, instrument: str) -> Outcome | None:
    try:
        return Outcome.model_validate(settings.validations.get(instrument))
    except ValidationError:
        return None


def _fullest(*outcomes: Outcome | None) -> Outcome | None:
    """One with real dialogues goes before one without. Of two alike, the first."""
    return min(filter(None, outcomes), key=lambda o: (o.real is None, o.missing), default=None)


def recall(instrument: str) -> Outcome | None:
    """The fuller of the user's own validation and the shipped one; of two alike, the user's."""
    return _fullest(_read(_own(), instrument), _read(SHIPPED, instrument))


def record(outcome: Outcome) -> Path | None:
    """Where it was stored, or None if a fuller validation is there already."""
    folder = _own()
    earlier = _read(folder, outcome.instrument)
    if _fullest(outcome, earlier) is not outcome:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{outcome.instrument}.json"
    # Another process may be reading it.
    with TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, path.name)
        draft.write_text(outcome.model_dump_json(indent=1) + "\n", encoding="utf-8")
        draft.replace(path)
    return path


def _own() -> Path:
    return user_folder() / "validations"


def _read(folder: Path, instrument: str) -> Outcome | None:
    """A file that is damaged, or from a later release, is no evidence."""
    try:
        outcome = Outcome.model_validate_json((folder / f"{instrument}.json").read_bytes())
    except (OSError, ValidationError):
        return None
    return outcome if outcome.instrument == instrument else None
