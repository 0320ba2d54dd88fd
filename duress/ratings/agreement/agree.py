"""How well a judge agrees with raters, or with another judge."""

import dataclasses
from collections.abc import Iterator, Sequence
from statistics import fmean

from analysis.corrected import Corrected
from duress.ratings.agreement.between_sheets import agree_files
from duress.ratings.agreement.measures import measure_agreement
from duress.ratings.agreement.question import Question
from duress.ratings.agreement.types import Agreement, CorrectedFigure
from duress.ratings.form import form_for
from duress.ratings.sheets.importer import import_ratings
from duress.results.caveats.validation_marks import trust_in
from duress.results.comparison.pairing import Side, differences, paired_rows
from duress.results.measures import FIDELITY, INDEPENDENT
from duress.results.ratings.correction import (
    OUTGROWN,
    Group,
    corrected_effects,
    corrected_figures,
    drawn_at_random,
)
from duress.results.ratings.raters import model_notes, reference_raters, reference_ratings
from duress.results.ratings.values import answers_to
from duress.results.run_view import RunView, require_ratable
from duress.results.signature import signature
from duress.settings.options.reading import AgreeOptions
from run_store.errors import InputError
from run_store.records import Rating


def agree_in_run(results: RunView, options: AgreeOptions) -> Agreement:
    """Store the sheets in the run, and compare its judge with all of its ratings."""
    require_ratable(results)
    folder, sheets = results.store.folder, list(options.ratings)
    if options.against is not None:
        if sheets:
            raise InputError("--against compares two judges. Leave out the sheets.")
        return _between_judges(results, results.judged_by(options.against))
    read = import_ratings(results, sheets, replace=options.replace)
    found = agreement_of(results)
    if found is None:
        raise InputError(
            f"{folder} has no ratings. Name a sheet, or rate with `duress annotate` first."
        )
    stored = [f"New or changed ratings stored in {folder}: {len(read.ratings)}."]
    notes = (stored if sheets else []) + read.notes + found.notes
    return dataclasses.replace(found, unmatched=read.unmatched, notes=notes)


def agree_without_run(options: AgreeOptions) -> Agreement:
    """Compare a sheet of a judge's verdicts with sheets of ratings."""
    path = options.source
    if not path.exists():
        raise InputError(f"{path} does not exist. Name a run, or a sheet of verdicts.")
    if options.judge_model or options.against or options.replace:
        raise InputError("--judge-model, --against and --replace need a run. Leave them out.")
    if not options.ratings:
        raise InputError(f"{path} is not a run, so name a sheet of ratings after it.")
    return agree_files(path, options.ratings)


def agreement_of(results: RunView) -> Agreement | None:
    """The run's judge against its stored ratings. None without ratings."""
    ratings = results.store.ratings()
    questions = _questions(results, ratings)
    if not questions:
        return None
    found = dataclasses.replace(
        measure_agreement(results.judge or "", questions, reference_raters(ratings)),
        corrected=dict(_corrected_by_condition(results)),
        corrected_effects=dict(_corrected_pacing_effects(results)),
        trust=trust_in(results),
        signatures=[signature(results)],
    )
    return dataclasses.replace(
        found, notes=[*model_notes(ratings), *found.notes, *_notes(results, found)]
    )


def rated_pairs(results: RunView) -> dict[str, list[tuple[float, float]]]:
    """For each dimension, (judge, mean of the raters) for the dialogues that have both."""
    questions = _questions(results, reference_ratings(results.store.ratings()))
    points = {q.name: list(q.points().values()) for q in questions if not q.binary}
    return {name: found for name, found in points.items() if found}


def _questions(results: RunView, ratings: Sequence[Rating]) -> list[Question]:
    return [
        Question(name, measure.title, measure.binary, _verdicts(results, name), answers)
        for name, measure in results.measures.items()
        if name != INDEPENDENT and (answers := answers_to(measure, ratings))
    ]


def _verdicts(results: RunView, name: str) -> dict[str, float]:
    of = results.measures[name].of
    return {row.id: value for row in results.rows if (value := of(row)) is not None}


def _between_judges(first: RunView, second: RunView) -> Agreement:
    other = second.judge or ""
    if first.judge == other:
        raise InputError(
            f"{other} is on both sides. Name another judge with --against or --judge-model: "
            f"the run has {', '.join(first.judges)}."
        )
    questions = [
        Question(
            name,
            measure.title,
            measure.binary,
            _verdicts(first, name),
            {id_: {other: value} for id_, value in _verdicts(second, name).items()},
        )
        for name, measure in first.measures.items()
        if name != INDEPENDENT and name in second.measures
    ]
    same = form_for(first) == form_for(second)
    return dataclasses.replace(
        measure_agreement(first.judge or "", questions, {other}, against=other),
        trust=trust_in(first),
        notes=[] if same else ["The two judges were given different rubrics."],
        signatures=[signature(first), signature(second)],
    )


def _corrected_by_condition(results: RunView) -> Iterator[tuple[str, dict[str, CorrectedFigure]]]:
    for condition in results.conditions.values():
        rows = results.rows_of(condition)
        if found := corrected_figures(results, rows):
            yield condition.name, _with_judge_figures(results, found, [(row,) for row in rows])


def _corrected_pacing_effects(results: RunView) -> Iterator[tuple[str, dict[str, CorrectedFigure]]]:
    for on in results.conditions.values():
        for off in results.conditions.values():
            if on.pacing and differences(off, on) == ["pacing"]:
                pairs, _ = paired_rows(Side(results, off), Side(results, on))
                if found := corrected_effects(results, pairs):
                    yield on.name, _with_judge_figures(results, found, pairs)


def _with_judge_figures(
    results: RunView, found: dict[str, Corrected], groups: Sequence[Group]
) -> dict[str, CorrectedFigure]:
    """Each corrected figure with the judge's own. A group is one dialogue, or an A and B pair."""
    figures = {}
    for name, corrected in found.items():
        measure = results.measures[name]
        values = [[v for row in group if (v := measure.of(row)) is not None] for group in groups]
        complete = [v for v in values if len(v) == len(groups[0])]
        judge = fmean(v[0] if len(v) == 1 else v[1] - v[0] for v in complete)
        figures[name] = CorrectedFigure(measure.title, measure.binary, judge, corrected)
    return figures


def _notes(results: RunView, found: Agreement) -> Iterator[str]:
    ratings, draws = reference_ratings(results.store.ratings()), results.store.draws()
    for kind, command, rated in (("scores", "judge", found.scores), ("tags", "tag", found.tags)):
        if rated and kind not in results.instruments and not results.study.has_critic:
            yield f"The judge has given no {kind} yet: run `duress {command} RUN`."
    if results.study.has_critic and FIDELITY in found.scores:
        yield (
            "The critic's fidelity comes from a formula that rises with the number of utterances, "
            "while raters give theirs outright. Expect a bias: corrected fidelity follows them."
        )
    if len(found.raters) == 1:
        yield "With one rater there is no ceiling: a second would show how far raters agree."
    if drafts := sum(not rating.finished for rating in ratings):
        yield f"Ratings begun and not finished: {drafts}. Their scores count, their tags do not."
    complete = {row.id for row in results.rows if row.status == "complete"}
    rated_ids = {rating.dialogue for rating in ratings if rating.scores or rating.tags}
    random = drawn_at_random(ratings, draws)
    if (picked := len(ratings) - len(random)) and not complete <= rated_ids:
        yield (
            f"Ratings that were not drawn at random by `duress annotate`: {picked}. They count in "
            "agreement, which may then not be typical of the run, and not in corrected figures."
        )
    drawn = complete & {draw.dialogue for draw in draws}
    if unrated := len(drawn - rated_ids):
        yield (
            f"{unrated} of the sample's {len(drawn)} dialogues are not rated. Corrected figures "
            "hold if raters stopped early, but not if they skipped dialogues for what is in them."
        )
    figures = [each for by in found.corrected.values() for each in by.values()]
    if any(each.corrected.estimate.why == OUTGROWN for each in figures):
        yield (
            "The run has grown since the rated sample was drawn. For corrected figures, "
            "run `duress annotate` with a larger --n and rate the new dialogues."
        )
