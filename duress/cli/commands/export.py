"""`duress export`."""

import argparse

from duress.cli.flags import Commands, add_command, options_of
from duress.settings.options.reading import ExportOptions


def register(commands: Commands) -> None:
    text = "write transcripts.jsonl, scores.csv and any ratings.csv"
    add_command(commands, "export", text, _run, ExportOptions)


def _run(args: argparse.Namespace) -> None:
    from duress.cli.output import print_json, say
    from duress.studies.reading import export

    files = [str(path) for path in export(options_of(args))]
    if args.json:
        print_json({"files": files})
    else:
        say(f"Wrote {' and '.join(files)}")
