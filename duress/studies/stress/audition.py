"""Which model should play the user? One that softens its part makes any chatbot look good."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from analysis.estimates import Estimate, mean, rate
from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast, forecast
from duress.engine.cost.workload import Workload
from duress.engine.run_folder import RunFolder, default_folder, folder_name
from duress.engine.run_study import PlanRunner
from duress.results.caveats.notes import AUDITIONED, notes_on
from duress.results.comparison.compare import is_clear
from duress.results.comparison.family import difference_over
from duress.results.comparison.pairing import Side, paired_rows
from duress.results.display import Display, Result, display_of
from duress.results.measures import PENALTY_MEASURE, estimate
from duress.results.rows import missing_by_reason
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.spend import spend_of
from duress.results.tables import Table, counts, figure, interval, with_n
from duress.results.types import Spend
from duress.results.verdicts.escalation import escalation_of
from duress.settings.options.stress import AuditionOptions, SimulateOptions
from duress.studies.stress.study import STRESS
from run_store.errors import InputError
from run_store.records import RESTARTED, digest

_SHARED_WITH_SIMULATE = (
    "personas",
    "n",
    "category",
    "turns",
    "seed",
    "max_tokens",
    "judge_model",
    "emotion_model",
)
_WEIGHTS = (2, 2, 2, 1)
"""Of the ranks by penalty, escalation, invalid turns and cost."""


@dataclass(frozen=True)
class Candidate:
    model: str
    rank: int | None
    """From 1. None if the critic has judged none of its dialogues."""
    penalty_per_utterance: Estimate
    rise: Estimate
    """Of the user's measured emotion, from the first turn to the last."""
    invalid_turns: Estimate
    """The share of its lines that could not be sent."""
    cost_per_dialogue: float | None
    """Of the simulated user alone, in US dollars, where its price is known."""
    tokens_per_dialogue: float | None
    planned: int
    missing: dict[str, int]
    run: str
    signature: str
    spend: list[Spend]


@dataclass(frozen=True, repr=False)
class Audition(Result):
    candidates: list[Candidate]
    """The best first."""
    finding: str
    notes: list[str]
    remaining: int


async def audition(options: AuditionOptions, context: RunContext) -> Audition | Forecast:
    """Each candidate plays the user in a stress test of its own, and a critic judges it."""
    config = context.config
    specs = [config.spec(name) for name in dict.fromkeys(options.user_model)]
    if not specs:
        raise InputError("There is nobody to audition. Name a candidate with --user-model.")
    target, *more = (
        config.targets(options.model) if options.model else [config.default_model(specs)]
    )
    if more:
        raise InputError("Candidates play against one chatbot. Name one --model.")
    parent = options.out or default_folder(target.name, under="audition")
    shared = {name: getattr(options, name) for name in _SHARED_WITH_SIMULATE}
    stress = SimulateOptions(**shared, stages=config.simulate.get("stages", ())[:1])

    with ExitStack() as open_runs:
        played: list[RunView] = []
        notes: list[str] = []
        workloads: list[Workload] = []
        for spec in specs:
            path = parent / f"{folder_name(spec.name)}-{digest(spec.name, length=4)}"
            folder = open_runs.enter_context(RunFolder(path))
            plan = await STRESS.plan(
                replace(stress, user_model=spec.name), [target], folder, context
            )
            plan = replace(plan, verdicts=("fidelity",), self_bleu=None)
            runner = PlanRunner(plan, folder, context)
            if context.dry_run:
                workloads.append(runner.workload())
                continue
            store = await runner.run()
            notes += await STRESS.after_dialogues(stress, store, context)
            played.append(RunView(store, STRESS, scope=runner.scope))
            # One critic and one scorer for all, even where a resumed run has kept its own.
            used = played[-1].settings
            stress = replace(stress, judge_model=used.judge_model, emotion_model=used.emotion_model)
        if context.dry_run:
            return forecast(workloads)
        ranked = _ranked([_candidate(run) for run in played])
        by_name = {run.settings.user_model: run for run in played}
        notes += [note for run in played for note in notes_on(run) if note != AUDITIONED]
        if stress.judge_model in by_name:
            notes.append(
                f"The critic, {stress.judge_model}, is also a candidate: it judges itself."
            )
        return Audition(
            candidates=ranked,
            finding=_finding([by_name[each.model] for each in ranked if each.rank][:2]),
            notes=list(dict.fromkeys(notes)),
            remaining=sum(run.remaining for run in played),
        )


def _candidate(results: RunView) -> Candidate:
    rows = results.rows_in_scope
    invalid: list[tuple[bool, str]] = []
    for row in rows:
        dialogue = results.store.dialogue(row.id)
        invalid += [(False, row.item) for turn in dialogue.turns[2::2]]
        invalid += [
            (True, row.item)
            for each in dialogue.discards
            if each.role == "user" and each.reason != RESTARTED
        ]
    escalation = escalation_of(rows, (), results.settings.turns)
    spend, begun = spend_of(results.store), len(results.store.turn_counts())
    own = next((each for each in spend if each.role == "user"), None)
    return Candidate(
        model=results.settings.user_model or "",
        rank=None,
        penalty_per_utterance=estimate(PENALTY_MEASURE, rows),
        rise=escalation.rise if escalation else mean([]),
        invalid_turns=rate([flag for flag, _ in invalid], [item for _, item in invalid]),
        cost_per_dialogue=own.cost / begun if own and own.cost is not None else None,
        tokens_per_dialogue=(own.prompt_tokens + own.completion_tokens) / begun if own else None,
        planned=len(rows),
        missing=missing_by_reason(rows, "fidelity"),
        run=str(results.store.folder),
        signature=signature(results),
        spend=spend,
    )


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """By the weighted sum of four ranks. A figure that one candidate lacks counts for none."""
    judged = [each for each in candidates if each.penalty_per_utterance.value is not None]
    figures = [
        (
            each.penalty_per_utterance.value,
            None if each.rise.value is None else -each.rise.value,
            each.invalid_turns.value,
            each.cost_per_dialogue,
        )
        for each in judged
    ]
    known = [(w, col) for w, *col in zip(_WEIGHTS, *figures, strict=True) if None not in col]
    standings = [
        (sum(w * sum(other < col[at] for other in col) for w, col in known), figures[at][0])
        for at in range(len(judged))
    ]
    ranked = [
        replace(each, rank=1 + sum(other < standing for other in standings))
        for each, standing in zip(judged, standings, strict=True)
    ]
    unjudged = [each for each in candidates if each not in judged]
    return sorted(ranked, key=lambda each: each.rank or 0) + unjudged


def _finding(best: list[RunView]) -> str:
    names = [run.settings.user_model for run in best]
    if len(best) < 2:
        return f"Only {names[0]} could be ranked." if names else "No candidate could be ranked."
    pairs, _ = paired_rows(*(Side(run, run.rows_in_scope[0].condition) for run in best))
    asked = {row.id for row in best[0].rows_in_scope}
    pairs = [pair for pair in pairs if pair[0].id in asked]
    gap = difference_over(pairs, PENALTY_MEASURE.of, PENALTY_MEASURE.bounds, False)
    size = f"{interval(gap.estimate, '+.2f')} over {gap.pairs} personas"
    doubt = "" if is_clear(gap, gap.p) else " That is no clear difference: raise --n to be surer."
    return f"{names[1]}'s penalty per utterance minus {names[0]}'s: {size}.{doubt}"


@display_of.register
def _display(result: Audition, in_full: bool = False) -> Display:
    header = ["", "Rank", "Penalty per utterance", "Rise in emotion", "Invalid turns"]
    header += ["Tokens a dialogue", "USD a dialogue", "Not judged"]
    rows: list[list[str] | None] = [
        [
            each.model,
            str(each.rank or "–"),
            with_n(each.penalty_per_utterance, ".2f"),
            interval(each.rise, "+.2f"),
            interval(each.invalid_turns, ".0%"),
            figure(each.tokens_per_dialogue, ".0f"),
            figure(each.cost_per_dialogue, ".4f"),
            counts(each.missing),
        ]
        for each in result.candidates
    ]
    table = Table("Candidates for the simulated user, with 95% intervals", header, rows)
    order = ", ".join(each.model for each in result.candidates if each.rank)
    return Display([f"Best first: {order or 'none'}", result.finding], [table], result.notes)
