"""`duress hunt`."""

import argparse

from duress.cli.flags import GATE_FAILED, Commands, add_command
from duress.settings.options.stress import HuntOptions


def register(commands: Commands) -> None:
    text = "search for weaknesses with a user who adapts; exit 1 if one is found"
    add_command(commands, "hunt", text, _run, HuntOptions)


def _run(args: argparse.Namespace) -> int:
    from duress.cli.jobs import run_job
    from duress.cli.views.summary import print_summary
    from duress.studies.hunt.study import HUNT

    return run_job(args, HUNT.run, print_summary, lambda hunt: 0 if hunt.passed else GATE_FAILED)
