"""The half of a study that reading its runs needs: its words, its measures and its columns.

`duress.studies.study.Study` adds the other half. The defaults serve a study with measures alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from duress.results.comparison.findings import RATE_FORM, effect_in_words
from duress.results.measures import Measure
from duress.results.rows import Row
from duress.results.types import Effect
from run_store.verdicts import Kind
from simulator.policy.policy import Goal

if TYPE_CHECKING:
    from duress.results.run_view import RunView

_ABOUT = ("category", "condition", "model", "pacing", "prefix", "repeat", "status", "reason")
_ON_OR_OFF = {True: "on", False: "off", None: None}


@dataclass(frozen=True)
class Words:
    """What a study calls its parts, in messages, exports and the signature."""

    item: str = "persona"
    """Also the name of the item's column in exports."""
    signed_items: str = "items"
    dialogue: str = "dialogue"
    target: str = "target"
    user: str = "simulated user"
    judge: str = "judge"
    flags: Mapping[str, str] = field(default_factory=dict)
    """For each stored setting that a flag of another name sets."""
    signed: Mapping[str, str] = field(default_factory=dict)
    """For each part of the signature that has another name."""
    another_condition: str = "--pacing both"
    """How to get a second condition to compare. Empty if a run cannot be given one."""
    called: str = ""
    """What messages call an item, where that is not the name of its column."""
    to_pair: str = "Run both with the same --personas, --n, --repeats and --seed."
    """How to get two runs whose items can be paired."""

    @property
    def item_in_words(self) -> str:
        return self.called or self.item

    @property
    def to_get_more(self) -> str:
        """For after a number of items that would do. Only personas can be made to order."""
        if self.item_in_words != "persona":
            return ""
        return " Raise --n, or make more personas with `duress personas build` if it uses them all."


class StudyDesign(ABC):
    name: ClassVar[str]
    """As runs store it. It is part of every dialogue's id, so it never changes."""
    words: ClassVar[Words] = Words()
    verdicts: ClassVar[tuple[Kind, ...]] = ()
    """The kinds of verdict that its measures rest on."""
    compared_settings: ClassVar[Mapping[str, str]] = {
        name: name for name in ("turns", "user_model", "user_prompt", "max_tokens")
    }
    """The settings to point out, in words, where two compared runs differ in them."""
    usual_rate: ClassVar[float | None] = None
    """What a dry run assumes of the primary measure, for the power. None if that is no rate."""
    reward_goals: ClassVar[tuple[Goal, ...]] = ()
    """What EmotionRL can learn from its runs."""
    why_not_rated: ClassVar[str] = ""
    """What its runs hold, and what to do, if neither people nor a judge can rate them."""
    why_not_judged: ClassVar[str] = ""
    """The same, if `judge` and `tag` do not apply."""
    why_not_rerun: ClassVar[str] = "dialogues that no fixed plan of Duress's own has made"
    """The same, for a study that is not `Rerunnable`."""
    why_no_rates: ClassVar[str] = ""
    """The same, if its dialogues are no sample, so that no rate or mean may be taken of them."""
    can_shrink: ClassVar[bool] = True
    """Whether to suggest `shrink` for a breakdown in its runs."""

    @property
    def has_critic(self) -> bool:
        """Whether the target plays a part, and a critic judges its fidelity to it."""
        return "fidelity" in self.verdicts

    @abstractmethod
    def measures(self, run: "RunView") -> list[Measure]:
        """The numbers that each dialogue is given. The first is the primary one."""

    def verdicts_in_use(self, run: "RunView") -> list[Kind]:
        """The kinds that a dialogue of this run needs before its work is done."""
        return list(self.verdicts)

    def finding(self, run: "RunView", subject: str, effects: dict[str, Effect], whose: str) -> str:
        """What `subject` changed, in a sentence. `whose` names the condition, or is empty."""
        measure = run.measures[run.primary]
        what = f"the {measure.title.lower()}{whose}"
        form = RATE_FORM if measure.binary else ".2f"
        return effect_in_words(subject, what, effects[run.primary], form)

    def notes_on_runs(self, first: "RunView", second: "RunView") -> list[str]:
        """What else a reader of a comparison of two runs should know."""
        return []

    def identify(self, run: "RunView", row: Row) -> dict[str, Any]:
        """The keys that say whose dialogue it is, in listings and exports."""
        return {self.words.item: row.item}

    def outcome(self, run: "RunView", row: Row) -> dict[str, Any]:
        """The keys that say how it went, in `show --list`."""
        return {"types": row.tags and sorted({tag.type for tag in row.tags.tags})}

    def cells(self, run: "RunView", row: Row, record: dict[str, Any]) -> dict[str, object]:
        """Its row of scores.csv. `record` is its line of transcripts.jsonl."""
        return self.about_cells(row, record) | measure_cells(run, row)

    def about_cells(self, row: Row, record: dict[str, Any]) -> dict[str, object]:
        cells = {name: record[name] for name in ("id", self.words.item, *_ABOUT)}
        return cells | {"pacing": _ON_OR_OFF[row.condition.pacing]}


def measure_cells(run: "RunView", row: Row) -> dict[str, object]:
    """Whole numbers are written without a decimal point."""
    values = {name: measure.of(row) for name, measure in run.measures.items()}
    return {name: v if v is None or v != int(v) else int(v) for name, v in values.items()}


def rejected_count(row: Row, kind: Kind) -> int | None:
    claims = row.rejected(kind)
    return None if claims is None else len(claims)
