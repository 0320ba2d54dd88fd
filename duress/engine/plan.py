"""All that the engine needs to know of a study: the dialogues to be had, and who takes part."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from duress.engine.models.roles import Role
from duress.results.reply_texts import SelfBleuCache
from duress.results.study_design import StudyDesign
from duress.settings.options.shared import MOST_DIALOGUES
from duress.settings.run_settings import RunSettings
from judges.criteria.rubric import SHIPPED, Criteria
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.records import Condition, Item, Key
from run_store.store import Store
from run_store.verdicts import Kind
from simulator.dialogue.script import Script
from simulator.prefixes.arms import Arm


@dataclass(frozen=True, kw_only=True)
class Plan:
    study: StudyDesign
    items: dict[str, Item]
    scripts: dict[str, Script]
    """By item."""
    conditions: dict[str, Condition]
    targets: list[ModelSpec]
    settings: RunSettings
    """The study's own, such as the seed. The engine adds the study's name and its models."""
    repeats: int = 1
    only: Collection[tuple[str, str, int]] | None = None
    """The item, condition and repeat of each dialogue, where not every combination is wanted."""
    arms: dict[str, Arm] = field(default_factory=lambda: {"": Arm("", {})})
    """By the prefix of a condition."""
    user: Role | None = None
    """None where the scripts hold every turn of the user."""
    judge: Role | None = None
    verdicts: tuple[Kind, ...] = ()
    """What the judge is asked for."""
    criteria: Criteria = SHIPPED
    on_end: Callable[[Store, str], None] | None = None
    """For what code works out from a dialogue, as each ends."""
    self_bleu: SelfBleuCache | None = None
    """For a study that reports Self-BLEU: filled as each dialogue ends."""
    batch: int = 8
    """The usual concurrency for each copy of a model in this process."""
    open_ended: bool = False
    """Whether the study picks its dialogues as it goes, so that none can be listed beforehand."""
    notes: tuple[str, ...] = ()
    """To be added to those of the result."""

    def __post_init__(self) -> None:
        count = len(self.items) * len(self.conditions) * self.repeats
        if count > MOST_DIALOGUES:
            raise InputError(
                f"That is {count:,} dialogues and a run holds {MOST_DIALOGUES:,}. "
                "Lower --n or --repeats."
            )

    def dialogues(self) -> list[Key]:
        """An item's conditions come together, so that a run cut short still has its pairs."""
        if self.open_ended:
            return []
        return [
            Key(study=self.study.name, item=item, condition=id_, repeat=repeat)
            for repeat in range(self.repeats)
            for item in self.items
            for id_, condition in self.conditions.items()
            if self.arms[condition.prefix].covers(item)
            if self.only is None or (item, id_, repeat) in self.only
        ]

    def script_of(self, item: str, condition: str) -> Script:
        asked = self.conditions[condition]
        return self.scripts[item].in_language(asked.language).paced_by(asked.stages)

    def target_of(self, condition: str) -> ModelSpec:
        name = self.conditions[condition].target
        return next(target for target in self.targets if target.name == name)
