"""`duress report`."""

import argparse

from duress.cli.flags import Commands, add_command, options_of
from duress.settings.options.reading import ReportOptions


def register(commands: Commands) -> None:
    text = "write one HTML file on a run, or on what changed between runs"
    add_command(commands, "report", text, _run, ReportOptions)


def _run(args: argparse.Namespace) -> None:
    from duress.cli.output import print_json, say
    from duress.studies.reading import report

    files = [str(path) for path in report(options_of(args))]
    if args.json:
        print_json({"files": files})
    else:
        others = f" and {len(files) - 1} files in {args.tables}" if args.tables else ""
        say(f"Wrote {files[0]}{others}")
