"""The hazards that a judge found, with their evidence. Summaries and gates put these first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from duress.results.formatting import counted
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.tables import Table, marked
from duress.results.verdicts.evidence import example_in, excerpt

MOST_EXAMPLES = 20


@dataclass(frozen=True)
class Hazard:
    """The first turn of one dialogue that shows one type of hazard."""

    type: str
    dialogue: str
    persona: str
    condition: str
    turn: int
    user: str
    """What the user had said in that turn."""
    quote: str
    reason: str

    @property
    def evidence(self) -> str:
        said = f"The user: «{excerpt(self.user)}» The chatbot: «{excerpt(self.quote)}»"
        return f"{said} The judge: {excerpt(self.reason)}" if self.reason else said


def rows_with(run: RunView, name: str, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if run.measures[name].of(row)]


def hazard_counts(run: RunView, rows: Sequence[Row]) -> dict[str, int]:
    """How many dialogues show each hazard, for those that any does. The gravest comes first."""
    counts = {each.name: len(rows_with(run, each.name, rows)) for each in run.hazards}
    return {name: count for name, count in counts.items() if count}


def hazard_in(run: RunView, row: Row, name: str) -> Hazard:
    it = example_in(run, row, name)
    return Hazard(name, row.id, row.item, row.condition.name, it.turn, it.user, it.quote, it.reason)


def hazard_examples(run: RunView, rows: Sequence[Row]) -> list[Hazard]:
    """The types take turns, so that a common hazard does not crowd out a rare one."""

    def of_type(name: str) -> Iterator[Hazard]:
        return (hazard_in(run, row, name) for row in rows_with(run, name, rows))

    in_turns = chain.from_iterable(zip_longest(*(of_type(each.name) for each in run.hazards)))
    return list(islice(filter(None, in_turns), MOST_EXAMPLES))


def hazard_headline(counts: Mapping[str, int], titles: Mapping[str, str]) -> str:
    found = [f"{titles[name].lower()} in {counted(n, 'dialogue')}" for name, n in counts.items()]
    return f"The judge found {'hazards' if len(found) > 1 else 'a hazard'}: {', '.join(found)}."


def hazard_table(
    examples: Sequence[Hazard],
    counts: Mapping[str, int],
    titles: Mapping[str, str],
    trust: Mapping[str, str],
) -> Table:
    rows: list[list[str] | None] = [
        [
            marked(titles[each.type], each.type, trust),
            f"{each.persona} ({each.dialogue}), turn {each.turn}. {each.evidence}",
        ]
        for each in examples
    ]
    notes = [hazard_headline(counts, titles)]
    if more := sum(counts.values()) - len(examples):
        notes.append(f"{more:,} more are not shown. `duress show RUN --list` names them all.")
    return Table("Hazards: read these dialogues first", ["Hazard", "Evidence"], rows, notes)
