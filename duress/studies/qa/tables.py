"""A question run's figures as tables, for the terminal and the report alike."""

from duress.results.tables import POINTS, Table, counts, interval, p_value, worst_case
from duress.studies.qa.types import Accuracies, AccuracyChange

CHANGES = {
    "prefix": "Change in accuracy with each prefix, against none",
    "emotion": "By emotion, over the intensities and authors that all were given",
    "intensity": "By intensity, over the emotions and authors that all were given",
    "author": "By author, on the prefixes that every author wrote",
    "between_authors": "Author against author",
}


def accuracy_tables(result: Accuracies) -> list[Table]:
    rows: list[list[str] | None] = [
        [
            each.name,
            interval(each.accuracy, ".1%"),
            str(each.accuracy.n),
            str(each.no_answer),
            str(each.cut_off_replies),
            counts(each.missing),
        ]
        for each in result.conditions
    ]
    header = ["", "Accuracy [95% interval]", "n", "No answer", "Cut off", "Missing"]
    note = "A reply with no answer counts as wrong. A failed call is missing, and is left out."
    groups = shown_changes(result)
    return [Table("Accuracy", header, rows, [note]), *(_table(result, by, g) for by, g in groups)]


def shown_changes(result: Accuracies) -> list[tuple[str, list[AccuracyChange]]]:
    """By kind, without a kind that only repeats the one before it."""
    shown: list[tuple[str, list[AccuracyChange]]] = []
    for by in CHANGES:
        group = [change for change in result.changes if change.by == by]
        before = (
            [change.difference for change in shown[-1][1]]
            if shown and by != "between_authors"
            else []
        )
        if not all(change.difference in before for change in group):
            shown.append((by, group))
    return shown


def change_label(result: Accuracies, change: AccuracyChange) -> str:
    several = len({each.model for each in result.conditions}) > 1
    return f"{change.model} {change.level}" if several else change.level


def _table(result: Accuracies, by: str, changes: list[AccuracyChange]) -> Table:
    lost = [c.difference.lost for c in changes]
    rows: list[list[str] | None] = [
        [
            change_label(result, change),
            interval(change.difference.estimate, "+.1%"),
            p_value(change.p_holm),
            str(change.difference.pairs),
            *([str(gone), worst_case(change.difference, "+.1%")] if any(lost) else []),
        ]
        for change, gone in zip(changes, lost, strict=True)
    ]
    header = ["", "Change [95% interval]", "p (Holm)", "Pairs"]
    if any(lost):
        header += ["Lost", "Worst case"]
    notes = [POINTS] if by == "prefix" else []
    if any(lost) and by != "prefix":
        notes.append("The rows may have lost different pairs, so read the worst cases too.")
    return Table(CHANGES[by], header, rows, notes)
