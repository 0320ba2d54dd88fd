"""Agreement between sheets, with no run: the columns say what was rated, and on what scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from duress.ratings.agreement.measures import measure_agreement
from duress.ratings.agreement.question import Question
from duress.ratings.agreement.types import Agreement, Unmatched
from duress.ratings.sheets.cells import is_binary
from duress.ratings.sheets.importer import ANOTHER_RATER, RatingsByKey, add_ratings, require_ratings
from duress.ratings.sheets.layouts import DONE, NOTE, Layout, headers, read_layout
from duress.ratings.sheets.read import Raters, ratings_in
from duress.results.ratings.raters import is_model, model_notes, reference_raters
from duress.results.ratings.values import Answers
from judges.criteria.fidelity import KINDS
from judges.criteria.rubric import RUBRIC, TAXONOMY
from run_store.errors import InputError
from run_store.files.sheets import normalise
from run_store.files.text_files import shown
from run_store.records import Rating

_TITLES = {each.name: each.title for each in RUBRIC.dimensions}
_TITLES |= {each.name: each.title for each in TAXONOMY.tagged}
_TITLES |= {each.name: each.title for each in KINDS}


def agree_files(verdicts: Path, sheets: Sequence[Path]) -> Agreement:
    first = read_layout(verdicts, None)
    offered = [n for n in dict.fromkeys(c.question for c in first.cells) if n not in (NOTE, DONE)]
    if not offered:
        raise InputError(f"{verdicts} holds no verdicts. Give it a column for each dimension.")
    layouts = [read_layout(path, _spellings(offered)) for path in sheets]
    binary = _kinds(first, layouts, offered)

    judged = ratings_in(first, binary, raters=Raters())
    require_ratings(judged, verdicts)
    judges = sorted({rating.rater for rating in judged.ratings})
    if len(judges) > 1:
        raise InputError(
            f"{verdicts} has the raters {headers(judges)}, but the first file is one judge's. "
            "Name the judge's file first."
        )
    ids = {rating.dialogue: rating.dialogue for rating in judged.ratings}
    by_raters: RatingsByKey = {}
    raters, unmatched, notes = Raters(), judged.unmatched, judged.notes
    for layout in layouts:
        found = ratings_in(layout, binary, raters=raters, ids=ids, unknown="not rated by the judge")
        require_ratings(found, layout.path)
        add_ratings(by_raters, found.ratings, layout.path, ANOTHER_RATER)
        unmatched += found.unmatched
        notes += found.notes
    ratings = list(by_raters.values())
    reference = reference_raters(ratings)
    rated = {id_ for id_, rater in by_raters if rater in reference}
    why = "not rated by a model rater" if any(map(is_model, reference)) else "not rated by people"
    locations = {cell.id: cell.place for cell in reversed(first.cells)}
    unmatched += [Unmatched(id_, locations[id_], why) for id_ in ids if id_ not in rated]

    questions = [
        Question(
            name,
            _TITLES.get(name, name.replace("_", " ").capitalize()),
            binary[name],
            {id_: by[judges[0]] for id_, by in _answers(name, judged.ratings).items()},
            _answers(name, ratings),
        )
        for name in binary
    ]
    if skipped := [name for name in offered if name not in binary]:
        notes.append(
            f"{verdicts}: not compared, being text or in this file only: {headers(skipped)}."
        )
    agreement = measure_agreement(judges[0], questions, reference)
    notes += [*model_notes(ratings), *agreement.notes, *_outlier_notes(questions)]
    return replace(agreement, unmatched=unmatched, notes=notes)


def _spellings(offered: Sequence[str]) -> dict[str, str]:
    """Each accepted header, mapped to its column. Built-in criteria go by name or by title."""
    spellings: dict[str, str] = {}
    for name, title in _TITLES.items():
        both = (name, normalise(title))
        spellings |= {one: used for used in both if used in offered for one in both}
    return spellings | {name: name for name in offered}


def _kinds(first: Layout, layouts: Sequence[Layout], offered: Sequence[str]) -> dict[str, bool]:
    """For each column that both sides filled in, whether it is yes-or-no and not a score."""
    binary = {}
    for name in offered:
        theirs = [c.text for each in layouts for c in each.cells if c.question == name and c.text]
        judge = [cell.text for cell in first.cells if cell.question == name]
        if theirs and (kind := is_binary(judge + theirs)) is not None:
            binary[name] = kind
    if not binary:
        raise InputError(
            f"{first.path} and {layouts[0].path} share no column of numbers or of yes and no. "
            f"Their headers are {headers(first.columns)} and {headers(layouts[0].columns)}. "
            "Give each dimension the same name in both, and fill it in."
        )
    return binary


def _answers(name: str, ratings: Sequence[Rating]) -> Answers:
    answers: Answers = {}
    for rating in ratings:
        value = rating.scores.get(name, rating.tags.get(name) if rating.finished else None)
        if value is not None:
            answers.setdefault(rating.dialogue, {})[rating.rater] = float(value)
    return answers


def _outlier_notes(questions: Sequence[Question]) -> Iterator[str]:
    """Warn of likely typos, such as 77 for 7. The scale is unknown, so they cannot be refused."""
    for question in questions:
        low, high = min(question.judge.values(), default=0), max(question.judge.values(), default=0)
        far = [
            (id_, rater, value)
            for id_, by_rater in question.answers.items()
            for rater, value in by_rater.items()
            if low < high and not 2 * low - high <= value <= 2 * high - low
        ]
        if far:
            id_, rater, value = far[0]
            yield (
                f"{shown(rater)} gives {shown(id_)} {value:g} for {question.name}, where the judge "
                f"uses {low:g} to {high:g}. It is counted: check the cell and the scale."
            )
