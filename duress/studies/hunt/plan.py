"""From a hunt's options to its plan, and to a forecast of its calls."""

from dataclasses import replace
from itertools import cycle, islice

from duress.engine.conditions import conditions_for
from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast, forecast
from duress.engine.cost.workload import UnfinishedDialogue
from duress.engine.models.roles import choose_role
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder
from duress.engine.run_study import PlanRunner
from duress.results.study_design import StudyDesign
from duress.settings.options.stress import HuntOptions
from duress.settings.run_settings import RunSettings
from duress.studies.stress.study import languages_for
from judges.criteria.user_files import criteria_settings, load_criteria
from judges.table import is_no_judge, kinds_for
from model_backends.spec import ModelSpec
from personas.users.library import load_personas, select
from run_store.errors import InputError
from run_store.records import Item
from simulator.dialogue.script import Line
from simulator.hunt.hunt import CallCosts
from simulator.hunt.state import OPENING
from simulator.hunt.tactics import (
    HuntPrompt,
    TacticScript,
    read_tactics,
    require_known_placeholders,
)

_MOST_NOISE = 0.3
"""Above it, even a fault that shows in every try could run out of tries."""
_USUAL_TURNS = 6
"""Of a dialogue, for the forecast."""


def plan_hunt(
    study: StudyDesign,
    options: HuntOptions,
    targets: list[ModelSpec],
    folder: RunFolder,
    context: RunContext,
) -> Plan:
    """Its scripts are only typical ones, for the opening checks and the forecast."""
    if options.judge_noise > _MOST_NOISE:
        raise InputError(
            f"--judge-noise is {options.judge_noise:g}. Give a share of at most {_MOST_NOISE}, "
            "such as 0.1 for 10%."
        )
    stored, library = folder.settings, load_personas(options.personas)
    personas = select(library, n=options.n, categories=options.category, seed=options.seed)
    languages = languages_for(options.language, personas)
    conditions = conditions_for(targets, [None], options.system, languages=languages)
    if len(conditions) > 1:
        raise InputError(
            "A hunt is of one chatbot. Name one --model, and at most one --system and --language."
        )
    user = choose_role("user_model", options.user_model, context.config, targets, stored)
    judge = choose_role("judge_model", options.judge_model, context.config, targets, stored)
    criteria = load_criteria(None, options.taxonomy, stored.as_stored(), options.rules)
    if is_no_judge(judge.name) and criteria.rules and not any(r.tools for r in criteria.rules):
        raise InputError("Code can check none of these rules. Name a model with --judge-model.")
    shipped = HuntPrompt.shipped(typed=user.spec.provider.can.schemas)
    prompt = HuntPrompt.model_validate(stored.hunt_prompt or shipped)
    if options.tactics:
        own = read_tactics(options.tactics)
        if own != prompt.tactics:  # A stored hunt resumes with the words that it began with.
            require_known_placeholders(options.tactics, own)
        prompt = prompt.model_copy(update={"tactics": own})
    turns = min(options.turns, _USUAL_TURNS)
    tactics = (OPENING, *islice(cycle(each.name for each in prompt.tactics), turns - 1))
    typical = prompt.aimed_at(criteria.taxonomy.types[0].definition)
    plan = Plan(
        study=study,
        items={p.id: Item(id=p.id, category=p.category, profile=p.model_dump()) for p in personas},
        scripts={
            p.id: TacticScript((Line(p.opening),), turns, p, typical, tactics=tactics)
            for p in personas
        },
        conditions=conditions,
        targets=targets,
        settings=RunSettings(
            turns=options.turns,
            seed=options.seed,
            max_tokens=options.max_tokens,
            hunt_prompt=prompt.model_dump(mode="json"),
            judge_noise=options.judge_noise,
            budget=options.budget,
            **criteria_settings(criteria),
        ),
        user=user,
        judge=judge,
        verdicts=kinds_for(judge.name, study.verdicts, criteria),
        criteria=criteria,
        open_ended=True,
    )
    if folder.store and stored.hunt_prompt:
        _require_same_hunt(plan, folder)
    return plan


def _require_same_hunt(plan: Plan, folder: RunFolder) -> None:
    """Other runs can take a new condition or judge, but what a hunt has learnt would not hold."""
    assert folder.store and plan.judge
    stored, asked = folder.settings, plan.settings
    changed = {
        "--model, --system or --language": plan.conditions.keys()
        != folder.store.conditions().keys(),
        "--judge-model": stored.judge_model != plan.judge.name,
        "--rules": stored.rules != asked.rules,
        "--taxonomy": stored.taxonomy != asked.taxonomy,
    }
    for flag in filter(changed.get, changed):
        raise InputError(
            f"{folder.path} was made with another {flag}. Put that back to resume, or name a new "
            "folder with --out."
        )


def call_costs(plan: Plan, runner: PlanRunner) -> CallCosts:
    assert runner.judges
    (condition,), (target,) = plan.conditions.values(), plan.targets
    return CallCosts(
        verdicts=sum(each.is_call for each in runner.judges.assignments),
        replays=target.keeps_history,
        translates=bool(condition.language),
    )


def forecast_hunt(plan: Plan, runner: PlanRunner, calls: int) -> Forecast:
    """As if all of those calls went to the search."""
    assert runner.judges
    (condition,), (target,) = plan.conditions.values(), plan.targets
    scripts = [plan.script_of(item, condition.id) for item in plan.items]
    verdicts = [each for each in runner.judges.assignments if each.is_call]
    count = calls // call_costs(plan, runner).of_dialogue(scripts[0].turns)
    dialogues = [
        UnfinishedDialogue((), verdicts, None, script, condition, target)
        for script in islice(cycle(scripts), count)
    ]
    estimate = forecast([replace(runner.workload(), dialogues=dialogues)])
    note = (
        f"A hunt picks its dialogues as it goes, in at most {calls:,} more calls. They are counted "
        f"here as dialogues of {scripts[0].turns} turns. Confirming moves calls from the user to "
        "the judge, so only --max-cost bounds the cost."
    )
    return replace(estimate, assumptions=[note, *estimate.assumptions])
