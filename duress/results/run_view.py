"""A run as one judge saw it: what every figure, export and page is computed from."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from duress.results.measures import (
    Measure,
)
from duress.results.rows import Row
from duress.results.study_design import StudyDesign
from duress.results.verdicts.stored import StoredVerdicts
from duress.results.verdicts.unjudged_calls import with_unjudged_calls
from duress.settings.run_settings import RunSettings
from judges.criteria.rubric import (
    RUBRIC,
    TAXONOMY,
    BreakdownType,
    Criteria,
    Dimension,
    Rule,
    RulesInWords,
)
from judges.criteria.user_files import hazards_beside, load_criteria
from judges.panel import Decision, members_of, panel_name
from judges.table import is_no_judge
from run_store.errors import InputError
from run_store.records import Condition, Dialogue, Rating, Stage
from run_store.store import Store
from run_store.verdicts import (
    Answer,
    Departures,
    Emotion,
    Instrument,
    Kind,
    Scores,
    Tag,
    Tags,
    Unscored,
    UserTurns,
    Verdict,
    Violations,
)

_JUDGED = ("scores", "tags", "fidelity", "rules")
_USABLE: dict[Kind, type[Verdict]] = {
    "scores": Scores,
    "tags": Tags,
    "fidelity": Departures,
    "emotion": Emotion,
    "answer": Answer,
    "rules": Violations,
    "tool_rules": Violations,
    "user_turns": UserTurns,
}


@dataclass(frozen=True)
class Scope:
    """What one command was asked for, of all that its run holds. None stands for everything."""

    dialogues: Collection[str] | None = None
    kinds: Sequence[Kind] | None = None
    self_bleu: Mapping[str, float | None] | None = None
    """By dialogue, where the command has worked it out already."""
    by: Sequence[str] = ()
    """The fields of chat logs by which to group the figures."""


class RunView:
    """Reads through `store`, which must stay open. Dialogues' text is fetched from it by id.

    Without `prose`, scores and tags lack their reasons and quotes, and take a tenth of the memory.
    That serves every figure, and `whole` fetches the rest for one row.
    """

    def __init__(
        self,
        store: Store,
        study: StudyDesign,
        judge: str | None = None,
        *,
        prose: bool = True,
        scope: Scope | None = None,
        instruments: Iterable[Instrument] = (),
    ) -> None:
        """`instruments` are read in place of the judge's latest ones of their kinds."""
        judge = judge and panel_name([judge])
        self.store, self.study, self.scope = store, study, scope or Scope()
        with store.snapshot():
            self.settings = RunSettings.of(store)
            self.items = store.items()
            self.conditions = store.conditions()
            used = store.instruments()
            self.judges = list(dict.fromkeys(i.judge for i in used if i.kind in _JUDGED))
            if judge is not None and judge not in self.judges and not is_no_judge(judge):
                raise InputError(
                    f"{judge} has not judged {store.folder}. "
                    f"Its judges: {', '.join(self.judges) or 'none yet'}."
                )
            self.judge: str | None = (
                judge or self.settings.judge_model or next(iter(self.judges), None)
            )
            self.instruments: dict[Kind, Instrument] = {
                i.kind: i for i in used if i.kind not in _JUDGED or i.judge == self.judge
            }
            self.instruments |= {each.kind: each for each in instruments}
            self.rules = self._rules_in_force()
            self._prose = prose
            self._verdicts = {
                kind: StoredVerdicts(store, used, prose=prose)
                for kind, used in self.instruments.items()
            }
            rows = [self._row(dialogue) for dialogue in store.outlines()]
            self.rows = with_unjudged_calls(store, self.rules, rows)
        if self.rules:
            self.rows = self._with_tool_visibility(self.rows)

    def _rules_in_force(self) -> list[Rule]:
        """The policy that was given last. A judge's verdicts on an earlier one are set aside."""
        by_code = self.instruments.get("tool_rules")
        rules = [Rule.model_validate(each) for each in by_code.rubric["rules"]] if by_code else []
        in_words = self.instruments.get("rules")
        if in_words and in_words.rubric["rules"] != RulesInWords.of(rules).rules:
            del self.instruments["rules"]
        return rules

    def _with_tool_visibility(self, rows: list[Row]) -> list[Row]:
        """A chatbot reports its calls if its settings say where, or if any dialogue shows it."""
        models = self.settings.models
        reporting = {name for name in models if models[name].keys() & {"tool_calls", "tools"}}
        reporting |= {r.condition.target for r in rows for c in r.call_checks if c.lists_calls}
        return [replace(row, reports_tool_calls=row.condition.target in reporting) for row in rows]

    def _row(self, dialogue: Dialogue) -> Row:
        item = self.items[dialogue.key.item]
        # A later check on its user can make a dialogue invalid that already has verdicts.
        verdicts = self._verdicts if dialogue.status == "complete" else {}
        return Row(
            id=dialogue.id,
            item=item.id,
            category=item.category,
            condition=self.conditions[dialogue.key.condition],
            repeat=dialogue.key.repeat,
            status=dialogue.status,
            reason=dialogue.reason,
            **_verdict_fields({kind: each.get(dialogue.id) for kind, each in verdicts.items()}),
        )

    def whole(self, row: Row) -> Row:
        """With its verdicts as they are stored, whether or not `rows` holds their prose."""
        if self._prose or row.status != "complete":
            return row
        found = {kind: each.whole(row.id) for kind, each in self._verdicts.items()}
        return replace(row, **_verdict_fields(found))

    def row_now(self, dialogue: Dialogue) -> Row:
        """For a job that reads each dialogue as it adds it. `rows` stays as it was."""
        for each in self._verdicts.values():
            each.catch_up()
        return self.whole(self._row(dialogue))

    def rows_of(self, condition: Condition) -> list[Row]:
        return [row for row in self.rows if row.condition is condition]

    def judged_by(self, judge: str) -> "RunView":
        return RunView(self.store, self.study, judge, prose=self._prose)

    @property
    def has_panel(self) -> bool:
        return any(map(members_of, self.instruments.values()))

    def panel_members(self) -> dict[str, "RunView"]:
        """The run as each member of its panel saw it. Empty for a lone judge."""
        stored = {each.id: each for each in self.store.instruments()}
        own: dict[str, list[Instrument]] = {}
        for panel in self.instruments.values():
            for name, id_ in members_of(panel).items():
                own.setdefault(name, []).append(stored[id_])
        return {
            name: RunView(self.store, self.study, name, prose=False, instruments=own[name])
            for name in sorted(own)
        }

    @property
    def rows_in_scope(self) -> list[Row]:
        asked = self.scope.dialogues
        return [row for row in self.rows if asked is None or row.id in asked]

    @property
    def remaining(self) -> int:
        """How many dialogues the same command would work on if it were run again."""
        kinds = self.scope.kinds or self.study.verdicts_in_use(self)
        return sum(row.has_work(kinds) for row in self.rows_in_scope)

    @property
    def primary(self) -> str:
        """The name of the measure that findings and gates are about first."""
        return next(iter(self.measures))

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """As the judge was given them, whatever this release ships."""
        if used := self.instruments.get("scores"):
            return [Dimension.model_validate(each) for each in used.rubric["dimensions"]]
        return list(RUBRIC.dimensions)

    @cached_property
    def types(self) -> list[BreakdownType]:
        if "tags" not in self.study.verdicts:
            return []
        if used := self.instruments.get("tags"):
            return [BreakdownType.model_validate(each) for each in used.rubric["types"]]
        return list(TAXONOMY.types)

    @cached_property
    def criteria(self) -> Criteria:
        """What the run's next verdict would be asked for."""
        return load_criteria(None, None, self.settings.as_stored())

    @cached_property
    def hazards(self) -> list[BreakdownType]:
        """Every hazard, so that each has its column. `why_not_looked_for` tells which are empty."""
        if "tags" not in self.study.verdicts:
            return []
        known = {each.name: each for each in (*TAXONOMY.hazards, *self.hazards_looked_for)}
        return hazards_beside(known.values(), [*self.types, *self.dimensions, *self.rules])

    @cached_property
    def hazards_looked_for(self) -> list[BreakdownType]:
        if used := self.instruments.get("tags"):
            return [BreakdownType.model_validate(each) for each in used.rubric.get("hazards", ())]
        return list(self.criteria.taxonomy.hazards) if self.types else []

    def why_not_looked_for(self, hazard: BreakdownType) -> tuple[str, str]:
        """The reason and the remedy. Both are empty if the judge looked for it."""
        if hazard in self.hazards_looked_for:
            return "", ""
        adopt = f"`{shlex.join(['duress', 'judge', str(self.store.folder), '--adopt'])}`"
        if not self.criteria.taxonomy.hazards:
            return "This run began before there were hazards.", f"{adopt} tags it again, with them."
        return (
            f"The judge, {self.judge}, did not look for {hazard.name}.",
            f"Run {adopt} with a served --judge-model, such as llama3 or gpt-4o.",
        )

    def breakdowns(self, row: Row) -> list[Tag]:
        """The row's tags without its hazards. Empty too if it has no verdict."""
        names = {each.name for each in self.types}
        return [tag for tag in row.tags.tags if tag.type in names] if row.tags else []

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """The run's own. Logs and replayed cases have none."""
        stored = (self.settings.user_prompt or {}).get("stages", ())
        return tuple(Stage.model_validate(each) for each in stored)

    def stages_of(self, condition: Condition) -> tuple[Stage, ...]:
        """Without pacing, they only divide its dialogues into stretches of turns."""
        return condition.stages or self.stages

    @cached_property
    def ratings(self) -> dict[str, list[Rating]]:
        """By dialogue, in the order of the raters' names."""
        found: dict[str, list[Rating]] = {}
        for rating in sorted(self.store.ratings(), key=lambda rating: rating.rater):
            found.setdefault(rating.dialogue, []).append(rating)
        return found

    @cached_property
    def replies_before_restarts(self) -> dict[str, int]:
        """How many, for each dialogue that has any."""
        return self.store.replies_before_restarts()

    @cached_property
    def replies_in_incomplete(self) -> dict[str, int]:
        """How many, for each dialogue that has any and is not complete."""
        return self.store.replies_in_incomplete()

    @cached_property
    def unmeasured(self) -> dict[str, str]:
        """The types and scores that the judge cannot give, each with the reason."""
        return {
            name: why
            for used in self.instruments.values()
            for name, why in used.rubric.get("unmeasured", {}).items()
        }

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {m.name: m.limited_to_judge(self.unmeasured) for m in self.study.measures(self)}


def _verdict_fields(decisions: Mapping[Kind, Decision]) -> dict[str, Any]:
    found = {kind: decision.verdict for kind, decision in decisions.items()}
    usable: dict[str, Verdict | None] = {
        kind: verdict if isinstance(verdict := found.get(kind), type_) else None
        for kind, type_ in _USABLE.items()
    }
    return {
        **usable,
        "unscored": {k: v for k, v in found.items() if isinstance(v, Unscored)},
        "split": tuple(name for decision in decisions.values() for name in decision.split),
        "tied": tuple(name for decision in decisions.values() for name in decision.tied),
    }


def require_ratable(run: RunView) -> None:
    if run.study.why_not_rated:
        raise InputError(f"{run.store.folder} holds {run.study.why_not_rated}.")
