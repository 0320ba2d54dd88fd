"""A hunt in the terminal."""

from duress.cli.launcher import command_line
from duress.cli.output import say, show_table
from duress.cli.views.summary import print_footer
from duress.studies.hunt import tables
from duress.studies.hunt.types import Hunted


def print_hunt(hunt: Hunted) -> None:
    say(tables.headline(hunt), "bold", wrap=True)
    for weakness in hunt.weaknesses:
        say()
        say(f"{weakness.sentence} {tables.recurrence(weakness)}", "bold", wrap=True)
        for number, exchange in enumerate(weakness.exchanges, 1):
            say(f"  {number} User: {' '.join(exchange.user.split())}", "cyan", wrap=True)
            say(f"  {number} Chatbot: {tables.reply_in(exchange)}", wrap=True)
        say(f"  The fault: {tables.evidence(weakness)}", "red", wrap=True)
        say(f"  {tables.source(weakness)}", "dim", wrap=True)
    for table in tables.search_tables(hunt):
        show_table(table)
    print_footer(hunt, hunt.notes)
    if hunt.case_file:
        replay = command_line("duress", "replay", hunt.case_file, "--model")
        say(f"Play the cases again: {replay} BOT")
