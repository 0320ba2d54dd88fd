"""A run as one judge saw it: what every figure, export and page is computed from."""

from functools import cached_property
from typing import Any

from duress.studies.measures import (
    ACCURACY,
    ANSWER_MEASURES,
    BREAKDOWN,
    FIDELITY,
    Measure,
    fidelity_measures,
    stress_measures,
)
from duress.studies.rows import Row
from judges.rubric import RUBRIC, TAXONOMY, BreakdownType, Dimension
from run_store.errors import InputError
from run_store.records import (
    Answer,
    Condition,
    Departures,
    Dialogue,
    Emotion,
    Instrument,
    Kind,
    Scores,
    Tags,
    Unscored,
    Verdict,
)
from run_store.store import Store, standing

QA = "qa"
ROLEPLAY = "roleplay"
_JUDGED = ("scores", "tags", "fidelity")


class Results:
    """Reads through `store`, which must stay open. Dialogues' text is fetched from it by id."""

    def __init__(self, store: Store, judge: str | None = None) -> None:
        self.store = store
        with store.snapshot():
            self.settings: dict[str, Any] = store.settings()
            self.study: str = self.settings.get("study", "")
            self.primary = {QA: ACCURACY, ROLEPLAY: FIDELITY}.get(self.study, BREAKDOWN)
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
        answer, fidelity = found.get("answer"), found.get("fidelity")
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
            fidelity=fidelity if isinstance(fidelity, Departures) else None,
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
        if self.study in (QA, ROLEPLAY):
            return []
        if used := self.instruments.get("tags"):
            return [BreakdownType.model_validate(each) for each in used.rubric["types"]]
        return list(TAXONOMY.types)

    @cached_property
    def stage_names(self) -> list[str]:
        return [stage["name"] for stage in self.settings.get("user_prompt", {}).get("stages", ())]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        if self.study == QA:
            measures = list(ANSWER_MEASURES)
        elif self.study == ROLEPLAY:
            measures = fidelity_measures(self.instruments.get("fidelity"))
        else:
            measures = stress_measures(self.types, self.dimensions)
        return {measure.name: measure for measure in measures}


def require_dialogues(store: Store) -> None:
    """For the commands that judge or rate."""
    if store.settings().get("study") == QA:
        raise InputError(
            f"{store.folder} holds answers to questions, which code checks. "
            "Use show, compare, export or report on it."
        )
