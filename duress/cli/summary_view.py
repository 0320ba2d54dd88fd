"""A summary in the terminal."""

from duress.cli.launcher import command_line
from duress.cli.output import print_json, say, show_table
from duress.studies import tables
from duress.studies.figures import Summary


def print_summary(summary: Summary, *, as_json: bool, in_full: bool = False) -> None:
    """`in_full` adds the tables by category and by stage."""
    if as_json:
        print_json(summary)
        return
    for each in summary.conditions:
        show_table(tables.condition_table(summary, each))
        if in_full:
            show_table(tables.category_table(summary, each))
            show_table(tables.stage_table(summary, each))
    show_table(tables.escalation_table(summary))
    for comparison in summary.comparisons:
        show_table(tables.effect_table(comparison, summary.trust))
    say()
    for note in tables.summary_notes(summary):
        say(note, "yellow", wrap=True)
    for spend in summary.spend:
        cost = "" if spend.cost is None else f", costing {spend.cost:,.2f}"
        tokens = f"{spend.prompt_tokens:,} in, {spend.completion_tokens:,} out"
        say(f"Tokens of the {spend.role}, {spend.model}: {tokens}{cost}", "dim")
    say(f"Signature: {summary.signature}", "dim")
    say(f"Read the transcripts: {command_line('duress', 'show', summary.run, 'all')}")
