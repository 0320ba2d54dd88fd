"""Storing the ratings of sheets in their run: all of them or none, and each only once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from duress.ratings.form import form_for
from duress.ratings.sheets.layouts import Layout, read_layout
from duress.ratings.sheets.read import Raters, Reading, ratings_in
from duress.results.run_view import RunView
from run_store.errors import InputError
from run_store.files.sheets import normalise
from run_store.files.text_files import shown
from run_store.records import Rating

# This many identical scores, with no difference at all, must come from one person.
_SAME_PERSON = 40

RatingsByKey = dict[tuple[str, str], Rating]
"""Ratings by dialogue and rater."""


def import_ratings(results: RunView, paths: Sequence[Path], *, replace: bool) -> Reading:
    total = Reading()
    if not paths:
        return total
    sheets = list(_read(results, paths))
    # The files are read first, since a rating page or a run in progress waits during this block.
    with results.store.changing_ratings() as ratings:
        stored = {(rating.dialogue, rating.rater): rating for rating in ratings}
        known = dict(stored)
        for layout, found in sheets:
            _require_new_rater(layout, found.ratings, known.values())
            add_ratings(known, found.ratings, layout.path, None if replace else _OR_REPLACE)
            total.unmatched += found.unmatched
            total.notes += found.notes
        total.ratings = [rating for key, rating in known.items() if rating != stored.get(key)]
        results.store.add_ratings(total.ratings)
    return total


def _read(results: RunView, paths: Sequence[Path]) -> Iterator[tuple[Layout, Reading]]:
    raters = Raters(rating.rater for rating in results.store.ratings())
    form = form_for(results)
    binary = {each.name: False for each in form.dimensions}
    binary |= {each.name: True for each in form.types}
    names = {normalise(results.measures[name].title): name for name in binary}
    names |= {name: name for name in binary}

    read: RatingsByKey = {}
    for path in paths:
        layout = read_layout(path, names, form.scale)
        if {"judge", "signature"} <= set(layout.columns):
            raise InputError(
                f"{path} holds the judge's own verdicts, from `duress export`. "
                "For ratings, start from `duress annotate RUN --sheet FILE`."
            )
        why = "not a complete dialogue of this run"
        found = ratings_in(
            layout, binary, raters=raters, ids=_ids(results), unknown=why, scale=form.scale
        )
        require_ratings(found, path)
        add_ratings(read, found.ratings, path, ANOTHER_RATER)
        yield layout, found


ANOTHER_RATER = "If these are two raters, name each in a column called rater"
_OR_REPLACE = "Add --replace to correct it, or name another rater in a column called rater"


def require_ratings(found: Reading, path: Path) -> None:
    if found.ratings:
        return
    if found.unmatched:
        first = found.unmatched[0]
        raise InputError(
            f"{first.place}: {shown(first.id)} is {first.why}, and no other row matches. "
            "Check that the ratings belong with these verdicts."
        )
    raise InputError(f"{path} holds no ratings yet. Fill it in, or name another file.")


def add_ratings(
    known: RatingsByKey, ratings: Iterable[Rating], path: Path, remedy: str | None
) -> None:
    """Merge `ratings` into `known`.

    With a `remedy`, which is the advice for the error message, a changed answer is refused.
    """
    for new in ratings:
        old = known.setdefault((new.dialogue, new.rater), new)
        # In an unfinished rating only a tick is an answer: the rest has not been looked at.
        kept = old.tags if old.finished else {name: True for name in old.tags if old.tags[name]}
        before: dict[str, float] = {**old.scores, **kept}
        for name, value in {**new.scores, **new.tags}.items():
            if remedy and before.get(name, value) != value:
                raise InputError(
                    f"{path}: {shown(new.rater)} gives {shown(new.dialogue)} {_said(value)} for "
                    f"{name}, but gave {_said(before[name])} before. {remedy}."
                )
        finished = old.finished
        if new.tags:
            # A draft's tick that the sheet does not ask about stays, and so the draft does too.
            settled = new.finished and (old.finished or kept.keys() <= new.tags.keys())
            finished = settled or (old.finished and bool(old.tags))
        known[new.dialogue, new.rater] = new.model_copy(
            update={
                "scores": old.scores | new.scores,
                "tags": (kept if finished else old.tags) | new.tags,
                "note": _both_notes(old.note, new.note),
                "finished": finished,
            }
        )


def _both_notes(old: str, new: str) -> str:
    """Notes cannot contradict each other as scores do, so neither is dropped."""
    old_words, new_words = (f" {' '.join(note.split())} " for note in (old, new))
    if not new.strip() or new_words in old_words:
        return old
    return new if not old.strip() or old_words in new_words else f"{old}\n{new}"


def _said(value: float) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else f"{value:g}"


def _ids(results: RunView) -> dict[str, str]:
    """Each id that a sheet may use, mapped to the dialogue's id.

    A log's own id is accepted too, and so is a persona's if it has only one dialogue.
    """
    uses = Counter(row.item for row in results.rows)
    complete = [row for row in results.rows if row.status == "complete"]
    return {r.item: r.id for r in complete if uses[r.item] == 1} | {r.id: r.id for r in complete}


def _require_new_rater(layout: Layout, ratings: list[Rating], known: Iterable[Rating]) -> None:
    """Refuse a renamed copy of a sheet, which would pass for a second rater who always agrees."""
    if not layout.named_by_file:
        return
    new = {r.dialogue: r.scores for r in ratings}
    same: Counter[str] = Counter()
    differ = set()
    for old in known:
        for name in old.scores.keys() & new.get(old.dialogue, {}).keys():
            same[old.rater] += 1
            if old.scores[name] != new[old.dialogue][name]:
                differ.add(old.rater)
    for rater, count in same.items():
        if count >= _SAME_PERSON and rater not in differ and ratings[0].rater not in same:
            raise InputError(
                f"{layout.path} repeats {count} scores of {shown(rater)}, so it looks like a "
                "renamed copy. Say whose it is in a column called rater."
            )
