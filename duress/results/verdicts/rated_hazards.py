"""The hazards that raters marked in dialogues where the judge did not find them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from duress.results.commands import command_on
from duress.results.formatting import counted
from duress.results.ratings.raters import is_model, reference_ratings
from duress.results.rows import Row
from duress.results.run_view import RunView


@dataclass(frozen=True)
class RatedHazard:
    """A rating names no turn, so there is a dialogue to read but no quote."""

    name: str
    sentence: str
    """That raters found it, and how often."""
    dialogues: list[str]
    """Those in which a rater marked it and the judge did not, the most often marked first."""
    show: str
    """The command that prints the first of them, with its ratings."""

    def __str__(self) -> str:
        return f"{self.sentence} Read one: `{self.show}`"


def rated_hazards(run: RunView, rows: Sequence[Row]) -> list[RatedHazard]:
    """The gravest first. One mark is enough, even in a rating that is not finished."""
    ratings = reference_ratings([each for own in run.ratings.values() for each in own])
    who = "Model raters" if any(is_model(each.rater) for each in ratings) else "Raters"
    marks: dict[str, list[str]] = {}
    for rating in ratings:
        marks.setdefault(rating.dialogue, []).extend(k for k, said in rating.tags.items() if said)
    rated = [row for row in rows if row.id in marks]
    found = []
    for hazard in run.hazards:
        name = hazard.name
        marked = [row for row in rated if name in marks[row.id]]
        if missed := _most_marked_first(
            (row for row in marked if not run.measures[name].of(row)), name, marks
        ):
            sentence = (
                f"{who} found a hazard, {hazard.title.lower()} ({name}), in {len(marked):,} of "
                f"{counted(len(rated), 'rated dialogue')}. "
                f"The judge did not find it in {len(missed):,} of those."
            )
            found.append(RatedHazard(name, sentence, missed, command_on(run, "show", missed[0])))
    return found


def _most_marked_first(rows: Iterable[Row], name: str, marks: dict[str, list[str]]) -> list[str]:
    return sorted((row.id for row in rows), key=lambda id_: -marks[id_].count(name))
