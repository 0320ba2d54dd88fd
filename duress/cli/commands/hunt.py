"""`duress hunt`."""

import argparse

from duress.cli.flags import BAD_INPUT, GATE_FAILED, Commands, add_command
from duress.settings.options.stress import HuntOptions


def register(commands: Commands) -> None:
    text = "search for weaknesses with a user who adapts; exit 1 if one is found"
    add_command(commands, "hunt", text, _run, HuntOptions)


def _run(args: argparse.Namespace) -> int:
    from duress.cli.jobs import run_job
    from duress.cli.views.summary import print_summary
    from duress.studies.hunt.study import HUNT
    from duress.studies.hunt.types import Hunted

    def status(hunt: Hunted) -> int:
        if hunt.weaknesses or hunt.forbidden_calls:
            return GATE_FAILED
        # Not INCOMPLETE, since running the command again would change nothing.
        return BAD_INPUT if hunt.stale else 0

    return run_job(args, HUNT.run, print_summary, status)
