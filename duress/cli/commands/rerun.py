"""`duress rerun`."""

import argparse
from typing import TYPE_CHECKING

from duress.cli.flags import Commands, add_command
from duress.settings.options.stress import RerunOptions

if TYPE_CHECKING:
    from duress.sharing.rerun import Rerun


def register(commands: Commands) -> None:
    text = "run a study that `export --study` wrote"
    add_command(commands, "rerun", text, _run, RerunOptions)


def _run(args: argparse.Namespace) -> int:
    from duress.cli.jobs import run_job
    from duress.sharing.rerun import rerun

    return run_job(args, rerun, _print)


def _print(result: "Rerun") -> None:
    from duress.cli.output import say
    from duress.cli.views.summary import print_summary

    print_summary(result.summary)
    if result.differences and not result.remaining:
        say(f"Original: {result.original}", "dim")
        say(f"This run: {result.signature}", "dim")
    say(result.finding, "yellow" if result.differences else "bold", wrap=True)
