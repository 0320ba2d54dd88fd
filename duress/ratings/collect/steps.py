"""One change to a rating, as the page sends it, and the rating that results."""

from collections.abc import Iterator

from pydantic import ConfigDict, Field

from duress.ratings.form import Form
from run_store.errors import InputError
from run_store.files.text_files import shown, storable
from run_store.records import Rating, Record

LONGEST_NOTE = 10_000


class Seen(Record):
    """What the page showed when the rater made the change. What it leaves out is not checked."""

    model_config = ConfigDict(strict=True)

    scores: dict[str, float | None] = Field(default_factory=dict)
    note: str | None = None
    types: list[str] | None = None
    transcript: str | None = None
    """Its hash. A run that is made again in the same folder has the same ids for other words."""


class Step(Record):
    """The page sends only what changed, so a stale tab cannot undo other work."""

    model_config = ConfigDict(strict=True)

    id: str
    scores: dict[str, int | None] = Field(default_factory=dict)
    """None takes a score back."""
    tags: dict[str, bool] = Field(default_factory=dict)
    note: str | None = Field(None, max_length=LONGEST_NOTE)
    finish: bool = False
    seen: Seen = Field(default_factory=Seen)


class ConflictError(InputError):
    """The step would replace an answer that its page had not shown."""


def after_step(old: Rating, step: Step, form: Form) -> Rating:
    dimensions = [each.name for each in form.dimensions]
    types = [each.name for each in form.types]
    low, high = form.scale
    if unknown := (step.scores.keys() - dimensions) | (step.tags.keys() - types):
        raise InputError(f"{shown(min(unknown))} is not in the rubric.")
    if not all(score is None or low <= score <= high for score in step.scores.values()):
        raise InputError(f"A score is a whole number from {low} to {high}.")
    if changed := next(_changed_elsewhere(old, step), None):
        raise ConflictError(f"{shown(changed)} was changed elsewhere.")

    scores = {**old.scores, **step.scores}
    given = {name: score for name, score in scores.items() if score is not None}
    tags = old.tags | step.tags
    if step.finish:
        if set(dimensions) - given.keys():
            raise InputError("Give every score before you finish.")
        # Unticked means no only for a type that the rater had on the page.
        asked = [name for name in types if step.seen.types is None or name in step.seen.types]
        tags = dict.fromkeys(asked, False) | tags
    return Rating(
        dialogue=old.dialogue,
        rater=old.rater,
        scores=given,
        tags=tags,
        note=old.note if step.note is None else storable(step.note),
        finished=step.finish or (old.finished and step.tags.keys() <= old.tags.keys()),
    )


def _changed_elsewhere(old: Rating, step: Step) -> Iterator[str]:
    """A step may come twice, if the reply was lost. A tick has no third value to overwrite."""
    for name in step.scores.keys() & step.seen.scores.keys():
        if old.scores.get(name) not in (step.seen.scores[name], step.scores[name]):
            yield name
    notes = [storable(note) for note in (step.seen.note, step.note) if note is not None]
    if len(notes) == 2 and old.note not in notes:
        yield "note"
