"""Moving a run, such as a CI baseline, to a new judge or to a new release's prompts."""

from dataclasses import replace

from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast
from duress.engine.models.roles import choose_role
from duress.judging.stored_dialogues import judge_stored
from duress.results.run_view import RunView, Scope
from duress.results.types import JudgeAgreement
from duress.results.verdicts.agreement import agreement_between
from duress.settings.options.judging import JudgeOptions
from duress.settings.run_settings import RunSettings
from duress.studies.stress.types import Summary
from duress.studies.table import study_of
from judges.criteria.user_files import load_criteria
from judges.panel import PANEL_KINDS
from judges.table import kinds_for
from run_store.errors import InputError
from run_store.store import Store
from run_store.verdicts import Kind

_USUAL: tuple[Kind, ...] = ("scores", "tags")


async def adopt(options: JudgeOptions, context: RunContext) -> Summary | Forecast:
    """The judge gives each kind of verdict that the run has, and becomes the run's judge."""
    if options.out:
        raise InputError("A run's verdicts are stored in the run. Leave out --out.")
    with Store(options.source) as store:
        study, stored = study_of(store), RunSettings.of(store)
        if study.why_not_judged:
            raise InputError(f"{store.folder} holds {study.why_not_judged}.")
        context, model = context.for_run(store), stored
        if options.like:
            with Store(options.like) as other:
                model = RunSettings.of(other)
        judge = choose_role("judge_model", options.judge_model, context.config, (), model)
        criteria = load_criteria(
            options.rubric, None, model.as_stored(), todays_prompt=not options.like
        )
        had = {each.kind for each in store.instruments()}
        kinds = kinds_for(judge.name, [kind for kind in _USUAL if kind in had] or _USUAL, criteria)
        if dry_run := await judge_stored(store, judge, kinds, criteria, context, keep_method=False):
            return dry_run
        stand_ins = [role for role in stored.stand_ins if role != "judge_model"]
        RunSettings(judge_model=judge.name, stand_ins=stand_ins).save(store)
        complete = {id_ for id_, status in store.statuses().items() if status == "complete"}
        run = RunView(store, study, prose=False, scope=Scope(complete, kinds, by=options.by))
        summary: Summary = study.summarize(run)
        return replace(
            summary,
            judge_agreement=[*summary.judge_agreement, *_with_earlier(run, stored.judge_model)],
            notes=[f"The judge of {store.folder} is now {judge.name}.", *summary.notes],
        )


def _with_earlier(run: RunView, earlier_judge: str | None) -> list[JudgeAgreement]:
    """Agreement with the verdicts that counted before. Empty if they are the same ones."""
    now = {each.id for each in run.instruments.values()}
    replaced = [
        each
        for each in run.store.instruments()
        if each.judge == earlier_judge and each.kind in PANEL_KINDS and each.id not in now
    ]
    if not replaced:
        return []
    before = RunView(run.store, run.study, earlier_judge, prose=False, instruments=replaced)
    return [agreement_between({f"{before.judge} (before)": before, f"{run.judge} (now)": run})]
