"""`rerun`: an exported study, through the engine that runs every study."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast, forecast
from duress.engine.models.roles import choose_role
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder, folder_name
from duress.engine.run_study import PlanRunner
from duress.engine.study_size import power_of
from duress.results.display import Display, Result, display_of
from duress.results.formatting import listed
from duress.results.run_view import RunView
from duress.settings.config_file import Config
from duress.settings.options.stress import RerunOptions
from duress.settings.run_settings import RunSettings
from duress.sharing.design import Design
from duress.sharing.models import config_for, other_judging, other_speakers
from duress.sharing.study_files import read_design
from judges.criteria.user_files import load_criteria
from judges.judge import JudgeInput
from judges.table import judge_for
from model_backends.spec import of_callable
from run_store.errors import InputError
from run_store.records import Item, Stage, Turn
from simulator.dialogue.script import Script
from simulator.prefixes.arms import NONE, Arm, arms_for
from simulator.prefixes.built_in import EMOTIONS, INTENSITIES
from simulator.user.pacing import misfit


@dataclass(frozen=True, repr=False)
class Rerun(Result):
    run: str
    signature: str
    original: str
    """The signature of the run that was exported."""
    differences: list[str]
    """The parts of the signature that are not the original's. Empty if it is the same."""
    summary: Any
    """What `summarize` gives for the new run."""
    remaining: int
    unjudged_models: list[str]
    """The targets of which nothing has a verdict. The command then exits with 1."""

    @property
    def finding(self) -> str:
        if self.remaining:
            return "The run is not finished, so its signature is not yet set against the original."
        if self.differences:
            return f"The signature differs from the original in: {listed(self.differences)}."
        return "The signature is the same as the original."


async def rerun(options: RerunOptions, context: RunContext) -> Rerun | Forecast:
    design = read_design(options.study)
    functions = {of_callable(each).name: each for each in options.model if callable(each)}
    names = list(dict.fromkeys(each.target for each in design.conditions))
    if len(functions.keys() & set(names)) < len(options.model):
        raise InputError(f"Give as `model` only functions that are called {listed(names, 'or')}.")
    context = replace(context, config=config_for(design, context.config, functions))
    plan = await _plan(design, [functions.get(name, name) for name in names], context.config)
    speakers = [*plan.targets, plan.user.spec] if plan.user else plan.targets
    judges = plan.judge.members if plan.judge else []
    for line in [*other_speakers(design, speakers), *other_judging(design, judges)]:
        context.progress.notice(line)

    out = options.out or Path("runs", "rerun", folder_name(options.study.resolve().name))
    with RunFolder(out) as folder:
        _require_same_prompts(folder, plan.settings)
        runner = PlanRunner(plan, folder, context)
        if context.dry_run:
            return replace(forecast([runner.workload()]), power=power_of(plan, folder.store))
        store = await runner.run()
        notes = await design.study.after_rerun(store, context)
        summary = design.study.summarize(
            RunView(store, design.study, prose=False, scope=runner.scope)
        )
    is_audition = "fidelity" in design.verdicts and not design.study.has_critic
    return Rerun(
        run=summary.run,
        signature=summary.signature,
        original=design.signature,
        differences=_differences(design.signature, summary.signature),
        summary=replace(summary, notes=[*summary.notes, *notes]),
        remaining=summary.remaining,
        # An audition judges the simulated user, and never the target.
        unjudged_models=[] if is_audition else getattr(summary, "unjudged_models", []),
    )


async def _plan(design: Design, models: list[Any], config: Config) -> Plan:
    settings, targets = design.settings, config.targets(models)
    items, scripts = _items(design)
    user = judge = None
    if settings.user_model:
        user = choose_role("user_model", settings.user_model, config, targets, RunSettings())
    if design.verdicts:
        judge = choose_role("judge_model", settings.judge_model, config, targets, RunSettings())
    # The engine stores the release and the models that the new run really has.
    own = settings.model_dump(exclude_unset=True, exclude={"version", "models"})
    plan = Plan(
        study=design.study,
        items=items,
        scripts=scripts,
        conditions={each.id: each for each in design.conditions},
        targets=targets,
        settings=RunSettings.model_validate(own),
        repeats=design.repeats,
        only=_only(design),
        arms=await _arms(design, items),
        user=user,
        judge=judge,
        verdicts=design.verdicts,
        criteria=load_criteria(None, None, settings.as_stored()),
    )
    _require_playable(plan)
    return design.study.with_own_work(plan)


def _items(design: Design) -> tuple[dict[str, Item], dict[str, Script]]:
    items, scripts = {}, {}
    for place, record in design.items:
        item, script = design.study.restore(record, place, design.settings)
        if item.id in items:
            raise InputError(f"{place}: an earlier line is also called {item.id}. Rename one.")
        items[item.id], scripts[item.id] = item, script
    if not items:
        raise InputError(f"The study has no {design.study.words.signed_items}. Copy it again.")
    return items, scripts


def _only(design: Design) -> frozenset[tuple[str, str, int]] | None:
    if design.dialogues is None:
        return None
    ids = {each.name: each.id for each in design.conditions}
    return frozenset((it.item, ids.get(it.condition, ""), it.repeat) for it in design.dialogues)


async def _arms(design: Design, items: dict[str, Item]) -> dict[str, Arm]:
    names = {each.prefix for each in design.conditions}
    built_in = [name or NONE for name in names - design.prefixes.keys()]
    arms = await arms_for(built_in, dict.fromkeys(items, ""))
    for name, own in design.prefixes.items():
        arms[name] = Arm(name, own.emotions, own.intensity, own.written)
        known = own.intensity in INTENSITIES and set(own.emotions.values()) <= set(EMOTIONS)
        if not known or (own.written is None and items.keys() - own.emotions.keys()):
            raise InputError(f"prefixes.json: {name} does not fit the study. Copy it again.")
    if unknown := names - arms.keys():
        raise InputError(f'The study\'s prefix "{min(unknown)}" is unknown. Copy the study again.')
    return arms


def _require_playable(plan: Plan) -> None:
    """An edit that would only fail in the middle of a dialogue is named before anything is paid."""
    said = (
        Turn(role="user", speaker="", text="Hi."),
        Turn(role="assistant", speaker="", text="Hi."),
    )
    script = next(iter(plan.scripts.values()))
    try:
        script.ask_target(said[:1], "", 1)
        if plan.user:
            script.ask_speaker(said, None, in_process=False)
        for kind in ("scores", "tags"):
            if plan.judge and kind in plan.verdicts:
                judge_for(kind, plan.judge.spec, plan.criteria).request(JudgeInput(said), 0)
    except (LookupError, ValueError, AttributeError) as error:
        raise InputError(
            f"A prompt of the study has a {{field}} that cannot be filled in ({error}). Correct it."
        ) from None
    own = (plan.settings.user_prompt or {}).get("stages", ())
    for each in plan.conditions.values():
        stages = each.stages or [Stage(**stage) for stage in own]
        if each.pacing and (problem := misfit(stages, script.turns)):
            raise InputError(f"{each.name}: {problem}")


def _require_same_prompts(folder: RunFolder, settings: RunSettings) -> None:
    stored = folder.settings
    prompts = [(each.user_prompt, each.stage_prompts) for each in (stored, settings)]
    if stored.study == settings.study and prompts[0] != prompts[1]:
        raise InputError(
            f"{folder.path} was made with other prompts. Name a new folder with --out."
        )


def _differences(original: str, signature: str) -> list[str]:
    was, now = (
        dict(part.partition(":")[::2] for part in each.split("|")) for each in (original, signature)
    )
    return [name for name in was | now if was.get(name) != now.get(name)]


@display_of.register
def _display(result: Rerun, in_full: bool = False) -> Display:
    display = display_of(result.summary, in_full)
    return replace(display, headlines=[result.finding, *display.headlines])
