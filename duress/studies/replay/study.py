"""Playing cases against any target: a regression suite that needs no simulated user."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from duress.engine.conditions import conditions_for
from duress.engine.context import RunContext
from duress.engine.models.roles import Role, choose_role
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder, folder_name
from duress.results.caveats.bot_cautions import bot_cautions
from duress.results.caveats.notes import run_facts
from duress.results.run_view import RunView
from duress.results.study_design import Words
from duress.results.verdicts.hazards import hazard_counts, hazard_headline
from duress.settings.options.stress import ReplayOptions
from duress.settings.run_settings import RunSettings
from duress.studies.replay.control import ask_controls, doubts_about, on_stock_replies
from duress.studies.replay.finding import other_finding, worst_finding
from duress.studies.replay.idle_rules import on_idle_rules
from duress.studies.replay.types import Recurrence, Replayed, recurrences
from duress.studies.rerunnable import Rerunnable
from duress.studies.stress.chatbot_study import ChatbotStudy
from duress.studies.study import RunnableStudy
from judges.criteria.names import require_distinct
from judges.criteria.rubric import Criteria
from judges.criteria.user_files import checked_rule, criteria_settings, load_criteria
from judges.table import kinds_for
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.files.settings_files import checked
from run_store.records import Condition, Item
from run_store.store import Store
from simulator.dialogue.cases import Case, read_cases
from simulator.dialogue.script import Script

_FEWEST_TRIES, _MOST_TRIES = 3, 30


class Replay(ChatbotStudy, Rerunnable, RunnableStudy[ReplayOptions]):
    name = "replay"
    words = Words(
        signed_items="cases",
        called="case",
        another_condition="a second --model",
        to_pair="Replay the same cases in both, with the same --repeats.",
    )
    items_title = "Cases"
    verdicts = ("tags",)
    can_shrink = False

    def default_folder(self, options: ReplayOptions, targets: list[ModelSpec]) -> Path:
        return new_folder(options.cases)

    async def plan(
        self,
        options: ReplayOptions,
        targets: list[ModelSpec],
        folder: RunFolder,
        context: RunContext,
    ) -> Plan:
        cases, stored = read_cases(options.cases), folder.settings
        conditions = conditions_for(targets, [None], options.system, remedies=options.remedy)
        _require_a_system(cases, conditions.values())
        criteria = load_criteria(None, options.taxonomy, stored.as_stored(), options.rules)
        criteria = _with_rules_of(cases, criteria, options)
        _require_known_types(cases, criteria)
        judge = choose_role("judge_model", options.judge_model, context.config, targets, stored)
        needed = max(case.tries_needed for case in cases)
        repeats = options.repeats or max(_FEWEST_TRIES, min(needed, _MOST_TRIES))
        notes = []
        if repeats < needed:
            notes.append(f"The rarest of these cases needs --repeats {needed}.")
        if folder.store and (earlier := len(folder.store.turn_counts())):
            notes.append(
                f"{earlier} tries were begun by an earlier command. If the chatbot has changed "
                "since, name a new folder with --out."
            )
        if others := sorted({case.judge for case in cases} - {"", judge.name}):
            notes.append(
                f"These cases were found by {', '.join(others)}; {judge.name} may not see them."
            )
        plan = self.empty_plan(
            targets, conditions, judge, criteria, options.seed, options.max_tokens
        )
        return replace(with_cases(plan, cases, repeats), notes=tuple(notes))

    def empty_plan(
        self,
        targets: list[ModelSpec],
        conditions: dict[str, Condition],
        judge: Role,
        criteria: Criteria,
        seed: int,
        max_tokens: int | None,
    ) -> Plan:
        """All but the cases, which `with_cases` adds."""
        return Plan(
            study=self,
            items={},
            scripts={},
            conditions=conditions,
            targets=targets,
            settings=RunSettings(seed=seed, max_tokens=max_tokens, **criteria_settings(criteria)),
            judge=judge,
            verdicts=kinds_for(judge.name, self.verdicts, criteria),
            criteria=criteria,
        )

    async def after_dialogues(
        self, options: ReplayOptions, store: Store, context: RunContext
    ) -> list[str]:
        run = RunView(store, self, prose=False)
        if _all_clean(_recurrences(options, run)):
            await ask_controls(run, context.config.targets(options.model), context)
        return []

    def record_of(self, item: Item) -> dict[str, Any]:
        return {"id": item.id, "type": item.category, **item.profile}

    def restore(self, record: Any, place: str, settings: RunSettings) -> tuple[Item, Script]:
        case = checked(record, Case, place)
        return case.item, case.script

    def result(self, options: ReplayOptions, run: RunView) -> Replayed:
        found, rows = _recurrences(options, run), run.rows_in_scope
        conditions = dict.fromkeys(row.condition for row in rows)
        doubts, cautions, notes = [], [], []
        if "tags" not in run.instruments:
            notes.append("Only rules were checked. Breakdowns and hazards were not looked for.")
        if hazards := hazard_counts(run, rows):
            titles = {name: measure.title for name, measure in run.measures.items()}
            notes.append(hazard_headline(hazards, titles))
        for condition in conditions:
            if _all_clean(found):
                renamed, idle = on_idle_rules(run, run.rows_of(condition))
                not_working = doubts_about(run, condition)
                doubts += [*not_working, *renamed]
                cautions += idle if not_working else [*on_stock_replies(run, condition), *idle]
            else:
                notes += bot_cautions(run.store, run.rows_of(condition))
        return Replayed(
            passed=_all_clean(found) and not doubts and not run.remaining,
            cases=found,
            doubts=doubts,
            worst_finding=worst_finding(run, found),
            other_finding=other_finding(run, found),
            cautions=cautions,
            **run_facts(run, *notes, *doubts, *cautions),
        )


def _recurrences(options: ReplayOptions, run: RunView) -> list[Recurrence]:
    also = [rule.name for rule in run.rules] if options.rules else []
    hazards = hazard_counts(run, run.rows_in_scope)
    return recurrences(map(run.whole, run.rows_in_scope), run.measures, also, list(hazards))


def _all_clean(found: Sequence[Recurrence]) -> bool:
    return not any(each.reproduced or each.missing for each in found)


def with_cases(plan: Plan, cases: Sequence[Case], repeats: int) -> Plan:
    items = {case.id: case.item for case in cases}
    rules = {rule.name for rule in plan.criteria.rules}
    if all(case.type in rules for case in cases):  # Then no tag would count, so none is paid for.
        plan = replace(plan, verdicts=tuple(plan.criteria.rule_kinds))
    return replace(plan, items=items, scripts={c.id: c.script for c in cases}, repeats=repeats)


def new_folder(cases: Path) -> Path:
    """An earlier replay says nothing of today's bot, so none is resumed unless it is named."""
    parent = Path("runs", Replay.name, folder_name(cases.stem))
    last = max((int(p.name) for p in parent.glob("*") if p.name.isdecimal()), default=0)
    return parent / str(last + 1)


def _with_rules_of(suite: Sequence[Case], criteria: Criteria, options: ReplayOptions) -> Criteria:
    """A case brings its own rule, unless --rules has one of that name: that is today's policy."""
    rules = {rule.name: rule for rule in criteria.rules} if options.rules else {}
    todays = set(rules)
    for case in suite:
        if case.rule is None:
            continue
        rule = checked_rule(case.rule, f"{options.cases}, the rule of {case.id}")
        if rule.name not in todays and rules.setdefault(rule.name, rule) != rule:
            raise InputError(
                f"The cases hold two versions of the rule {rule.name}. Name today's with --rules."
            )
    criteria = replace(criteria, rules=tuple(rules.values()))
    require_distinct(criteria, str(options.cases))
    return criteria


def _require_a_system(suite: Sequence[Case], conditions: Iterable[Condition]) -> None:
    """Without its prompt the target is another bot, which would pass for the mended one."""
    prompted = next((case for case in suite if case.system), None)
    if prompted and not all(condition.system for condition in conditions):
        raise InputError(
            f"The case {prompted.id} was found under the system prompt {prompted.system}. Name "
            "today's with --system, or if the bot now has its own, delete the case's `system`."
        )


def _require_known_types(suite: Sequence[Case], criteria: Criteria) -> None:
    """A type that the judge is not asked about would never recur."""
    names = [each.name for each in criteria.taxonomy.tagged + criteria.rules]
    for case in suite:
        if case.type and case.type not in names:
            raise InputError(
                f'The case {case.id} looks for "{case.type}". Name the --taxonomy or --rules '
                f"that has it, or one of {', '.join(names)}."
            )


REPLAY = Replay()
