"""The settings that a run stores, under the keys that its file has always had."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict

from run_store.records import Record, Usage
from run_store.store import Store

Json = dict[str, Any]


@dataclass(frozen=True)
class Shapes:
    """Marks a setting that shapes dialogues. A run does not resume with another value of it."""

    part: str = ""
    """For a stored prompt: the part that a flag of this name can replace."""


class FormerUser(Record):
    """A simulated user that was retired, and what the run held when another took over."""

    model: str
    dialogues: int
    """Those in which a simulated user had spoken."""
    calls: int
    usage: Usage
    """Of all the run's simulated users until then."""


class RunSettings(BaseModel):
    """A field that was never set is not stored, which is how a study leaves out what it lacks."""

    model_config = ConfigDict(frozen=True, extra="allow")

    study: str = ""
    version: str | None = None
    """The release that began the run."""

    turns: Annotated[int | None, Shapes()] = None
    seed: Annotated[int | None, Shapes()] = None
    max_tokens: Annotated[int | None, Shapes()] = None
    user_model: Annotated[str | None, Shapes()] = None
    model: Annotated[str | None, Shapes()] = None
    """The writer, in a run of prefixes."""
    split: Annotated[str | None, Shapes()] = None
    user_prompt: Annotated[Json | None, Shapes(part="stages")] = None
    stages_rise: dict[str, bool] = {}
    """For each list of stages that says so, whether the user's emotion is meant to rise."""
    temperature: int | float | None = None
    """The target's, where the study fixes it."""
    stage_prompts: Json | None = None
    """The prompts of a role play. A run resumes with its stored prompts, not the shipped ones."""
    prefix_prompt: Json | None = None
    hunt_prompt: Annotated[Json | None, Shapes(part="tactics")] = None
    judge_noise: Annotated[float | None, Shapes()] = None
    models: dict[str, Json] = {}
    """The identity of each model that speaks. A run does not resume with another under its name."""

    judge_model: str | None = None
    emotion_model: str | None = None
    checks_user: bool = False
    """Whether a served judge checks the user's turns. Older runs do only once that is asked for."""
    rubric: Json | None = None
    taxonomy: Json | None = None
    rules: list[Json] | None = None
    stand_ins: list[str] = []
    """The roles in which another model stands in for GPT-4o, which has no key or is retired."""
    retired: list[str] = []
    """The run's user or judge, once its server has said that it is gone."""
    former_users: list[FormerUser] = []
    judges_own_replies: list[str] = []
    prices: dict[str, Json] = {}
    endpoints: dict[str, list[str]] = {}
    """Every address at which each hosted model has answered."""

    unnamed_model: str | None = None
    """The name under which imported logs that name no model are stored."""
    redacted: bool = False
    """Whether the imported logs were redacted. Those that are added later then are too."""
    validations: dict[str, Json] = {}
    """By instrument, what `validate` had found of the run's judges when they tagged it."""
    searches: int = 0
    """How many times `shrink` has finished in this run."""
    hunt: Json | None = None
    """What a hunt has learnt so far."""
    budget: int | None = None
    calls: int = 0
    """Those that a hunt has taken from its budget."""
    rating_sample: Json | None = None
    sheets: list[str] = []
    """Hashes of the prefix sheets that were written from this run."""

    @classmethod
    def of(cls, store: Store | None) -> Self:
        return cls.model_validate(store.settings() if store else {})

    @classmethod
    def shaping(cls) -> dict[str, Shapes]:
        return {
            name: mark
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Shapes)
        }

    def has(self, name: str) -> bool:
        return name in self.model_fields_set

    def as_stored(self) -> Json:
        return self.model_dump(exclude_unset=True)

    def updated(self, other: "RunSettings") -> Self:
        return self.model_validate(self.as_stored() | other.as_stored())

    def save(self, store: Store) -> None:
        """Writes the fields that are set, and leaves the run's other settings as they are."""
        store.set(**self.as_stored())
