"""The contents of a report on a run of questions."""

from dataclasses import replace

from duress.reporting.exhibits import Contents, Exhibit, Section, plot_exhibit, table_exhibit
from duress.results.run_view import RunView
from duress.results.tables import POINTS
from duress.studies.qa.finding import finding, findings
from duress.studies.qa.report import plots
from duress.studies.qa.report.cautions import cautions, on_answers
from duress.studies.qa.report.highlights import highlights
from duress.studies.qa.report.transcripts import answer_browser
from duress.studies.qa.summary import accuracies_of
from duress.studies.qa.tables import accuracy_tables, shown_changes
from duress.studies.qa.types import Accuracies

_INTERVALS = "Brackets hold 95% intervals, with the question as the unit. A dash means no data."
_HOLM = "Holm's correction is over the rows of this table."
_HOLM_OF_PREFIXES = "Holm's correction is over all the comparisons of `duress compare`."
_LOST = "The worst case fills in lost pairs both ways and holds no sampling error."


def qa_contents(results: RunView) -> Contents:
    result = accuracies_of(results)
    replies = sum(each.accuracy.n for each in result.conditions)
    return Contents(
        finding=finding(result),
        findings=findings(result),
        highlights=highlights(results),
        cautions=cautions(result),
        notes=result.notes,
        facts={
            "Tested": ", ".join(dict.fromkeys(each.model for each in result.conditions)),
            "Task": ", ".join(dict.fromkeys(item.category for item in results.items.values())),
            "Questions": f"{len(results.items):,}",
            "Prefixes": len({each.prefix for each in result.conditions} - {""}),
            "Replies": f"{replies:,} of {len(results.rows):,}",
        },
        sections=_sections(result),
        signature=result.signature,
        **answer_browser(results),
    )


def _sections(result: Accuracies) -> list[Section]:
    overall, *tables = accuracy_tables(result)
    levels = [
        plot_exhibit("accuracy", "Accuracy of each condition", plots.accuracies(result)),
        table_exhibit("accuracy", overall, result.signature, _INTERVALS),
    ]
    changes: list[Exhibit | None] = []
    for (by, group), table in zip(shown_changes(result), tables, strict=True):
        if not any(change.difference.pairs for change in group):
            continue
        name = f"change-{by.replace('_', '-')}"
        notes = [POINTS, _INTERVALS, _HOLM_OF_PREFIXES if by == "prefix" else _HOLM]
        if "Worst case" in table.header:
            notes.append(_LOST)
        changes += [
            plot_exhibit(name, table.title, plots.accuracy_changes(result, group)),
            table_exhibit(name, table, result.signature, *notes),
        ]
    unpaired = "No question has a reply both with a prefix and without one."
    sections = [
        Section("changes", "Changes in accuracy", list(filter(None, changes)), unpaired),
        Section("accuracy", "Accuracy", list(filter(None, levels)), ""),
    ]
    first, second = sections if changes else sections[::-1]
    return [replace(first, notes=on_answers(result)), second]
