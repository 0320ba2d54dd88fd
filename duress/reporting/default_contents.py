"""The report of a study that has none of its own: its summary's tables, and the transcripts."""

from duress.reporting.exhibits import Contents, Section, table_exhibit
from duress.reporting.transcripts import dialogue_browser
from duress.results.display import Result, display_of
from duress.results.run_view import RunView
from duress.results.signature import signature


def default_contents(run: RunView, summary: Result) -> Contents:
    display, signed = display_of(summary, True), signature(run)
    exhibits = [
        table_exhibit(f"figures-{number}", table, signed)
        for number, table in enumerate(display.tables, 1)
    ]
    return Contents(
        finding=display.headlines[0],
        findings=display.headlines[1:],
        cautions=[],
        notes=display.notes,
        facts={"Tested": ", ".join(dict.fromkeys(c.target for c in run.conditions.values()))},
        sections=[Section("figures", "Figures", exhibits, "")],
        signature=signed,
        **dialogue_browser(run),
    )
