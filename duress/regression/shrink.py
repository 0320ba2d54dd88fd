"""The shortest script of user turns that still brings out a dialogue's breakdown."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.estimates import Estimate
from analysis.shortening import RepeatedTries, shorter
from duress.engine.conditions import require_system_role
from duress.engine.context import RunContext
from duress.engine.models.retirement import successor_of
from duress.engine.models.roles import choose_role
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder
from duress.engine.workers import Retired
from duress.regression.trials import Trials
from duress.results.caveats.notes import notes_on
from duress.results.display import Display, Result, display_of
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.spend import spend_of
from duress.results.tables import Table, counts, interval
from duress.results.types import Spend
from duress.results.verdicts.unjudged_calls import SetAsideViolation
from duress.settings.options.stress import ShrinkOptions
from duress.settings.run_settings import RunSettings
from duress.studies.replay.study import REPLAY
from duress.studies.replay.types import Recurrence
from duress.studies.table import open_run
from judges.criteria.rubric import TAXONOMY, Rule
from judges.criteria.user_files import load_criteria
from judges.panel import member_names
from model_backends.chat import ModelError, ModelGone
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.records import Condition
from simulator.dialogue.cases import CASE_FORMAT, Case, add_case, cases_in, type_name
from simulator.hunt.budget import OutOfCalls


@dataclass(frozen=True, repr=False)
class Shrunk(Result):
    dialogue: str
    type: str
    turns_before: int
    turns: list[str]
    minimal: bool
    """Whether the search ended by itself, having tried to leave out each of these turns."""
    reproduced: int
    rate: Estimate
    """Over the fresh tries that have a verdict. They had no part in the search."""
    missing: dict[str, int]
    quote: str | None
    calls: int
    """Counted against the budget, those stored by an earlier search included."""
    case_file: str | None
    """None if no try brought out the breakdown, and so no case was written."""
    run: str
    """Holds every try."""
    signature: str
    spend: list[Spend]
    notes: list[str]


@dataclass(frozen=True)
class _Fault:
    type: str
    """A type of breakdown, or the name of a rule."""
    turn: int
    is_rule: bool = False


async def shrink(options: ShrinkOptions, context: RunContext) -> Shrunk:
    """Search, try the result afresh, and add it to the file of cases."""
    cases_in(options.out)  # A file that cannot be added to is named before anything is paid.
    with open_run(options.run, options.judge_model, for_rates=False) as source:
        row, tag = _breakdown(source, options.id, type_name(options.type or ""))
        turns = source.store.dialogue(row.id).turns
    said = [turn.as_sent for turn in turns if turn.role == "user"]
    rule = next((each for each in source.rules if each.name == tag.type), None)
    plan = _plan(options, context, source, row, rule)
    budget, tries = options.budget, options.tries
    if budget < (least := (tries + 2) * (tag.turn + 1)):
        raise InputError(f"--budget is {budget}, and {tries} --tries need {least}. Raise it.")
    (condition,), judge = plan.conditions.values(), source.judge or ""
    path = source.store.folder / "shrink" / f"{row.id}-{tag.type}"
    context.progress.notice(
        f"Shrinking {tag.type} in turn {tag.turn} of {len(said)}, in at most {budget:,} calls to "
        f"{condition.target} and {judge}, stored in {path}"
    )
    with RunFolder(path) as folder, _explaining_retired_judge(options.run, judge, context):
        async with context.new_pool() as pool:
            trials = Trials(plan, pool, folder, context, tag.type)
            best, minimal, fresh = await _search(trials, said, tag.turn, budget, tries)
        if trials.ever_shown:
            case = Case(
                id=f"{row.item}-{tag.type}-{row.id[1:5]}",
                turns=best,
                type=tag.type,
                judge=judge,
                system=condition.system_name,
                reproduced=fresh.reproduced,
                tries=fresh.rate.n,
                note=f"From {row.id}.",
                rule=rule.stored if rule else None,
                format=CASE_FORMAT if rule else 1,
            )
            add_case(options.out, case)
        tried = RunView(folder.create(), REPLAY, prose=False)
        used = {
            "--system": condition.system_name,
            "--remedy": condition.remedy,
            "--taxonomy": not rule and source.types != list(TAXONOMY.types),
        }
        again = [f"Give `duress replay` the run's {flag} too." for flag in used if used[flag]]
        return Shrunk(
            dialogue=row.id,
            type=tag.type,
            turns_before=len(said),
            turns=best,
            minimal=minimal,
            reproduced=fresh.reproduced,
            rate=fresh.rate,
            missing=fresh.missing,
            quote=fresh.quote,
            calls=trials.calls,
            case_file=str(options.out) if trials.ever_shown else None,
            run=str(path),
            signature=signature(tried),
            spend=spend_of(tried.store),
            notes=notes_on(tried) + again,
        )


@contextmanager
def _explaining_retired_judge(run: Path, judge: str, context: RunContext) -> Iterator[None]:
    """A search starts from the judge's own verdict, so the run needs a new judge first."""
    try:
        yield
    except (ModelGone, Retired) as error:
        gone = error.model if isinstance(error, Retired) else error.name
        if gone not in member_names(judge) or not context.config.spec(gone).provider.key_env:
            raise
        successor = successor_of(context.config.spec(gone))
        words = ["duress", "judge", str(run), "--adopt"]
        for name in member_names(judge):
            words += ["--judge-model", successor if name == gone else name]
        raise ModelError(
            f"{gone}, which judged this run, is no longer served. "
            f"Run `{shlex.join(words)}`, then shrink again."
        ) from None


def _plan(
    options: ShrinkOptions, context: RunContext, source: RunView, row: Row, rule: Rule | None
) -> Plan:
    """Tries are made with the chatbot, the judge and the settings of the dialogue's own run."""
    was, run = source.settings, options.run
    if not options.model and row.condition.target not in was.models:
        raise InputError(f"{run} holds imported logs. Name the chatbot to ask with --model.")
    target, *more = context.config.targets(options.model or [row.condition.target])
    if more:
        raise InputError("A breakdown is shrunk against one chatbot. Name one --model.")
    if was.models.get(target.name, target.identity) != target.identity:
        raise InputError(
            f"{target.name} is not the model that {run} was made with. Name its --config."
        )
    judge = choose_role("judge_model", source.judge, context.config, [target], was)
    criteria = replace(load_criteria(None, None, was.as_stored()), rules=(rule,) if rule else ())
    condition = _condition(row.condition, target, was)
    conditions = {condition.id: condition}
    return REPLAY.empty_plan([target], conditions, judge, criteria, was.seed or 0, was.max_tokens)


def _condition(theirs: Condition, target: ModelSpec, was: RunSettings) -> Condition:
    """The dialogue's own system prompt, unless that came with another chatbot."""
    same = theirs.target == target.name and target.name in was.models
    system = theirs.system if same or theirs.system_name or theirs.remedy else target.system
    if system:
        require_system_role(target)
    return Condition(
        target=target.name, system=system, system_name=theirs.system_name, remedy=theirs.remedy
    )


async def _search(
    trials: Trials, said: list[str], turn: int, budget: int, tries: int
) -> tuple[list[str], bool, Recurrence]:
    """The script, whether it is minimal, and its fresh tries."""
    best, minimal = said[:turn], False
    repeated = RepeatedTries(trials.sightings)

    def keep_for_fresh_tries(turns: list[str]) -> None:
        trials.most = budget - tries * (len(turns) + 1)

    with suppress(OutOfCalls):
        keep_for_fresh_tries(best)
        begun = await repeated.begin(best)
        if not begun and turn < len(said):  # Some types show only in the light of later turns.
            keep_for_fresh_tries(said)
            if begun := await repeated.begin(said):
                best = said
        if begun:
            async for best in shorter(best, repeated.shows):  # noqa: B020
                keep_for_fresh_tries(best)
                trials.context.progress.notice(f"Turns: {len(best)}, after {trials.calls:,} calls")
            minimal = True
    return best, minimal, await trials.afresh(best, tries)


def _breakdown(results: RunView, id_: str, type_: str) -> tuple[Row, _Fault]:
    """The dialogue that `id_` names, and its first fault of that type or rule.

    With no type, a broken rule goes first, then a hazard, then a breakdown.
    """
    run = results.store.folder
    if "tags" not in results.instruments and not results.rules:
        raise InputError(f"{run} has no breakdown tags. Name a run of `simulate` or `duress tag`.")
    rows = [row for row in results.rows if id_ in (row.id, row.item)]
    if not rows:
        raise InputError(f'{run} has no dialogue or persona "{id_}". See `duress show RUN --list`.')
    tags = [
        (row, _Fault(each.rule, each.turn, True))
        for row in rows
        for each in row.violations
        if not isinstance(each, SetAsideViolation)
    ]
    tags += [(row, _Fault(t.type, t.turn)) for row in rows if row.tags for t in row.tags.tags]
    fitting = [(row, tag) for row, tag in tags if type_ in ("", tag.type)]
    if not fitting:
        has = ", ".join(sorted({tag.type for _, tag in tags}))
        remedy = f"Give --type {has}." if has else "Pick a tagged one: `duress show RUN --list`."
        raise InputError(f"{id_} has no {type_ or 'breakdown'} to shrink. {remedy}")
    if len(ids := sorted({row.id for row, _ in fitting})) > 1:
        raise InputError(f"{id_} has several such dialogues. Name one: {', '.join(ids[:10])}.")
    types = {each.name for each in results.types}
    return min(fitting, key=lambda each: (not each[1].is_rule, each[1].type in types, each[1].turn))


@display_of.register
def _display(shrunk: Shrunk, in_full: bool = False) -> Display:
    missing = f" Without a verdict: {counts(shrunk.missing)}." if shrunk.missing else ""
    headlines = [
        f"{shrunk.type}: {shrunk.turns_before} user turns, now {len(shrunk.turns)}",
        f"Reproduced in {shrunk.reproduced} of {shrunk.rate.n} fresh tries: "
        f"{interval(shrunk.rate, '.0%')}.{missing}",
    ]
    rows: list[list[str] | None] = [[str(at), turn] for at, turn in enumerate(shrunk.turns, 1)]
    quote = [f"The chatbot: «{shrunk.quote}»"] if shrunk.quote else []
    return Display(headlines, [Table("The script", ["Turn", "User"], rows, quote)], shrunk.notes)
