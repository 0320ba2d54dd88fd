"""Scoring and tagging a run again, or anybody's chat logs."""

from pathlib import Path

from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast
from duress.engine.models.roles import choose_role
from duress.engine.run_folder import default_folder
from duress.judging.adopt import adopt
from duress.judging.stored_dialogues import judge_stored
from duress.logs.earlier_imports import is_earlier_import
from duress.logs.fields import groups_by
from duress.logs.files import is_run
from duress.logs.importer import import_logs
from duress.logs.read import read_chat_logs
from duress.results.caveats.notes import model_cautions
from duress.results.run_view import RunView, Scope
from duress.settings.options.judging import JudgeOptions, RejudgeOptions, TagOptions
from duress.settings.run_settings import RunSettings
from duress.studies.stress.chatbot_study import LOGS
from duress.studies.stress.types import Summary
from duress.studies.table import study_of
from judges.criteria.user_files import load_criteria
from judges.table import is_no_judge, kinds_for
from run_store.errors import InputError
from run_store.store import Store
from run_store.verdicts import Kind


async def judge(options: JudgeOptions, context: RunContext) -> Summary | Forecast:
    if options.like and not options.adopt:
        raise InputError("--like goes with --adopt. Give both, or neither.")
    if options.adopt:
        return await adopt(options, context)
    return await _rejudge("scores", options, context, rubric=options.rubric)


async def tag(options: TagOptions, context: RunContext) -> Summary | Forecast:
    return await _rejudge("tags", options, context, taxonomy=options.taxonomy, rules=options.rules)


async def _rejudge(
    kind: Kind,
    options: RejudgeOptions,
    context: RunContext,
    rubric: Path | None = None,
    taxonomy: Path | None = None,
    rules: Path | None = None,
) -> Summary | Forecast:
    load_criteria(rubric, taxonomy, {}, rules)  # A bad file is named before a folder is made.
    with Store(_run_of(options, rules)) as store:
        study = study_of(store)
        if study.why_not_judged:
            raise InputError(f"{store.folder} holds {study.why_not_judged}.")
        for field in options.by:  # A wrong name is found before anything is paid.
            groups_by(field, store.items().values())
        stored, context = RunSettings.of(store), context.for_run(store)
        # A team that has named its judge does not expect its logs to go to another maker.
        usual = None if stored.judge_model else context.config.simulate.get("judge_model")
        judge = choose_role("judge_model", options.judge_model or usual, context.config, (), stored)
        stand_ins = ["judge_model"] if judge.stands_in else []
        as_own_judge = RunSettings(judge_model=judge.name, stand_ins=stand_ins)
        for caution in model_cautions(as_own_judge, study.words):
            context.progress.notice(caution)
        criteria = load_criteria(rubric, taxonomy, stored.as_stored(), rules)
        kinds = kinds_for(judge.name, [kind], criteria) if kind == "tags" else (kind,)
        if dry_run := await judge_stored(store, judge, kinds, criteria, context):
            return dry_run
        if not stored.judge_model or is_no_judge(stored.judge_model):
            as_own_judge.save(store)
        complete = {id_ for id_, status in store.statuses().items() if status == "complete"}
        scope = Scope(complete, kinds, by=options.by)
        summary: Summary = study.summarize(
            RunView(store, study, judge.name, prose=False, scope=scope)
        )
        return summary


def _run_of(options: RejudgeOptions, rules: Path | None) -> Path:
    """The run to judge. Chat logs are first stored as one."""
    source = options.source
    if is_run(source):
        if options.out:
            raise InputError("A run's verdicts are stored in the run. Leave out --out.")
        if options.redact:
            raise InputError("--redact works as logs are imported. Name the logs, not a run.")
        if rules:
            _require_tool_calls(source)
        return source
    name = Path(source.resolve().name if source.is_dir() else source.name.removesuffix(".gz")).stem
    folder, redact = options.out or default_folder(name), options.redact
    if Store.exists(folder):
        with Store(folder) as store:
            redact |= RunSettings.of(store).redacted
    logs = read_chat_logs(source, redact=redact)
    with Store(folder, create=True) as store:
        import_logs(
            store, logs, study=LOGS.name, unnamed=name, redacted=redact, restore_calls=bool(rules)
        )
    return folder


def _require_tool_calls(run: Path) -> None:
    """A rule about a tool would pass on logs whose calls were never stored."""
    with Store(run) as store:
        if any(map(is_earlier_import, store.items().values())):
            raise InputError(
                f"An earlier release imported {run} without tool calls. "
                f"Name the file of logs, with --out {run}, so that the rules see them."
            )
