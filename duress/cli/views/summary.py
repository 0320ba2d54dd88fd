"""A job's result in the terminal."""

from collections.abc import Sequence
from typing import Protocol

from duress.cli.launcher import command_line
from duress.cli.output import print_lead, say, show_table
from duress.cli.views.spend import cost_line, print_spend
from duress.engine.cost.forecast import Forecast
from duress.results.display import display_of
from duress.results.types import Spend


class Signed(Protocol):
    @property
    def run(self) -> str: ...

    @property
    def spend(self) -> list[Spend]: ...

    @property
    def signature(self) -> str: ...


def print_summary(
    result: Signed, *, in_full: bool = False, named_judge: bool = False, by: Sequence[str] = ()
) -> None:
    """The finding and the main figures. `in_full` adds every table, tokens and the signature.

    With `named_judge` and `by`, the command that it ends on shows the same judge and groups.
    """
    display = display_of(result, in_full)
    print_lead(display.lead)
    for table in display.tables:
        show_table(table)
    if in_full or not display.lead:
        print_footer(result, display.notes)
        return
    print_notes(display.notes)
    if cost := cost_line(result.spend):
        say(cost, "dim", wrap=True)
    words = ["duress", "show", result.run, "--full"]
    if named_judge and (judge := getattr(result, "judge_model", None)):
        words += ["--judge-model", judge]
    for field in by:
        words += ["--by", field]
    say(f"Every figure, and the signature: {command_line(*words)}")


def print_footer(result: Signed, notes: Sequence[str]) -> None:
    print_notes(notes)
    print_spend(result.spend)
    say(f"Signature: {result.signature}", "dim")
    say(f"Read the transcripts: {command_line('duress', 'show', result.run, 'all')}")


def print_notes(notes: Sequence[str]) -> None:
    say()
    for note in notes:
        say(note, "yellow", wrap=True)


def print_tables(result: object, signatures: Sequence[str]) -> None:
    """For a result that rests on several runs, or on none."""
    display = display_of(result)
    print_lead(display.lead)
    for table in display.tables:
        show_table(table)
    print_notes(display.notes)
    for signature in dict.fromkeys(signatures):
        say(f"Signature: {signature}", "dim")


def print_forecast(forecast: Forecast) -> None:
    display = display_of(forecast)
    for table in display.tables:
        show_table(table)
    for line in display.notes:
        say(line, wrap=True)
    left = "" if forecast.spend else ", and no call is left to make"
    say(f"This was a dry run: nothing was called{left}.")
