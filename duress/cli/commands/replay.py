"""`duress replay`."""

import argparse
from pathlib import Path

from duress.cli.flags import GATE_FAILED, INCOMPLETE, Commands, add_command
from duress.settings.options.stress import ReplayOptions


def register(commands: Commands) -> None:
    text = "play shrunk cases against a chatbot; exit 1 if a breakdown recurs"
    add_command(commands, "replay", text, _run, ReplayOptions)


def _run(args: argparse.Namespace) -> int:
    from duress.cli.jobs import run_job
    from duress.cli.views.summary import print_summary
    from duress.studies.replay.study import REPLAY, new_folder
    from duress.studies.replay.types import Replayed
    from judges.standing import REJECTED_QUOTES

    def status(result: Replayed) -> int:
        recurs = any(each.reproduced for each in result.cases)
        misquoted = any(f"judge_{REJECTED_QUOTES}" in each.missing for each in result.cases)
        if misquoted and not recurs:
            return INCOMPLETE
        return 0 if result.passed else GATE_FAILED

    if args.out is None:
        args.out = str(new_folder(Path(args.cases)))
        args.resume_with = ["--out", args.out]
    return run_job(args, REPLAY.run, print_summary, status)
