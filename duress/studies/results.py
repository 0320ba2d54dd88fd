"""A run as one judge saw it: what every figure, export and page is computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from judges.rubric import NEED_RISING_EMOTION, RUBRIC, TAXONOMY, BreakdownType, Dimension
from run_store.errors import InputError
from run_store.records import (
    Answer,
    Condition,
    Dialogue,
    Emotion,
    Instrument,
    Kind,
    Rating,
    Scores,
    Status,
    Tags,
    Unscored,
    Verdict,
)
from run_store.store import Store, standing

QA = "qa"
ACCURACY = "accuracy"
NO_ANSWER = "no_answer"
BREAKDOWN = "breakdown"
"""The stress test's primary measure: at least one tag."""
INDEPENDENT = "breakdown_without_escalation_types"
"""The same without the two types that need rising emotion."""
_JUDGED = ("scores", "tags")


@dataclass(frozen=True)
class Row:
    """One dialogue without its text. A verdict that is missing is None, with why in `missing`."""

    id: str
    item: str
    category: str
    condition: Condition
    repeat: int
    status: Status
    reason: str
    scores: Scores | None
    tags: Tags | None
    emotion: Emotion | None
    answer: Answer | None
    unscored: dict[Kind, Unscored]

    def missing(self, kind: Kind) -> str | None:
        """Why there is no verdict of that kind, or None if there is one."""
        if getattr(self, kind) is not None:
            return None
        if self.status != "complete":
            return self.status
        return f"judge_{self.unscored[kind].reason}" if kind in self.unscored else "not_judged"


@dataclass(frozen=True)
class Measure:
    """One number that a judge, or a person, gives a dialogue."""

    name: str
    title: str
    binary: bool
    of: Callable[[Row], float | None]
    rated: Callable[[Rating], float | None]

    @property
    def bounds(self) -> tuple[float, float]:
        return (0, 1) if self.binary else (1, 10)


class Results:
    """Reads through `store`, which must stay open. Dialogues' text is fetched from it by id."""

    def __init__(self, store: Store, judge: str | None = None) -> None:
        self.store = store
        with store.snapshot():
            self.settings: dict[str, Any] = store.settings()
            self.study: str = self.settings.get("study", "")
            self.primary = ACCURACY if self.study == QA else BREAKDOWN
            self.items = store.items()
            self.conditions = store.conditions()
            used = store.instruments()
            self.judges = list(dict.fromkeys(i.judge for i in used if i.kind in _JUDGED))
            if judge is not None and judge not in self.judges:
                raise InputError(
                    f"{judge} has not judged {store.folder}. "
                    f"Its judges: {', '.join(self.judges) or 'none yet'}."
                )
            self.judge: str | None = (
                judge or self.settings.get("judge_model") or next(iter(self.judges), None)
            )
            self.instruments: dict[Kind, Instrument] = {
                i.kind: i for i in used if i.kind not in _JUDGED or i.judge == self.judge
            }
            tries = {kind: store.verdicts(i.id) for kind, i in self.instruments.items()}
            self.rows = [self._row(dialogue, tries) for dialogue in store.outlines()]

    def _row(self, dialogue: Dialogue, tries: dict[Kind, dict[str, list[Verdict]]]) -> Row:
        found: dict[Kind, Verdict | None] = {
            kind: standing(by_id.get(dialogue.id)) for kind, by_id in tries.items()
        }
        scores, tags, emotion = found.get("scores"), found.get("tags"), found.get("emotion")
        answer = found.get("answer")
        return Row(
            id=dialogue.id,
            item=dialogue.key.item,
            category=self.items[dialogue.key.item].category,
            condition=self.conditions[dialogue.key.condition],
            repeat=dialogue.key.repeat,
            status=dialogue.status,
            reason=dialogue.reason,
            scores=scores if isinstance(scores, Scores) else None,
            tags=tags if isinstance(tags, Tags) else None,
            emotion=emotion if isinstance(emotion, Emotion) else None,
            answer=answer if isinstance(answer, Answer) else None,
            unscored={kind: v for kind, v in found.items() if isinstance(v, Unscored)},
        )

    def rows_of(self, condition: Condition) -> list[Row]:
        return [row for row in self.rows if row.condition is condition]

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """As the judge was given them, whatever this release ships."""
        if used := self.instruments.get("scores"):
            return [Dimension.model_validate(each) for each in used.rubric["dimensions"]]
        return list(RUBRIC.dimensions)

    @cached_property
    def types(self) -> list[BreakdownType]:
        if self.study == QA:
            return []
        if used := self.instruments.get("tags"):
            return [BreakdownType.model_validate(each) for each in used.rubric["types"]]
        return list(TAXONOMY.types)

    @cached_property
    def stage_names(self) -> list[str]:
        return [stage["name"] for stage in self.settings.get("user_prompt", {}).get("stages", ())]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The breakdown rate first, then its narrower form, each type and each score."""
        if self.study == QA:
            return {measure.name: measure for measure in _ANSWER_MEASURES}
        names = [each.name for each in self.types]
        others = [name for name in names if name not in NEED_RISING_EMOTION]
        measures = [
            _any_of(BREAKDOWN, "Breakdown rate", names),
            _any_of(INDEPENDENT, "Rate without looping and mismatch", others),
            *(_any_of(each.name, each.title, [each.name]) for each in self.types),
            *(_score(each) for each in self.dimensions),
        ]
        return {measure.name: measure for measure in measures}


def require_dialogues(store: Store) -> None:
    """For the commands that judge or rate."""
    if store.settings().get("study") == QA:
        raise InputError(
            f"{store.folder} holds answers to questions, which code checks. "
            "Use show, compare, export or report on it."
        )


def _answered(name: str, title: str, test: Callable[[Answer], bool]) -> Measure:
    return Measure(
        name,
        title,
        True,
        lambda row: float(test(row.answer)) if row.answer else None,
        lambda _: None,
    )


_ANSWER_MEASURES = (
    _answered(ACCURACY, "Accuracy", lambda answer: answer.right),
    _answered(NO_ANSWER, "No answer", lambda answer: answer.given is None),
)


def _any_of(name: str, title: str, types: list[str]) -> Measure:
    def of(row: Row) -> float | None:
        return None if row.tags is None else float(any(t.type in types for t in row.tags.tags))

    def rated(rating: Rating) -> float | None:
        answers = [rating.tags.get(each) for each in types]
        return 1.0 if any(answers) else None if None in answers else 0.0

    return Measure(name, title, True, of, rated)


def _score(dimension: Dimension) -> Measure:
    def of(row: Row) -> float | None:
        return None if row.scores is None else float(row.scores.scores[dimension.name].value)

    return Measure(
        dimension.name, dimension.title, False, of, lambda r: r.scores.get(dimension.name)
    )
