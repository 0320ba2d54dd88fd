"""`duress export`."""

import argparse
import os

from duress.cli.flags import Commands, add_command, options_of
from duress.settings.options.reading import ExportOptions


def register(commands: Commands) -> None:
    text = "write transcripts.jsonl, scores.csv and any ratings.csv, or the study"
    add_command(commands, "export", text, _run, ExportOptions)


def _run(args: argparse.Namespace) -> None:
    from duress.cli.launcher import command_line
    from duress.cli.output import print_json, say
    from duress.results.formatting import listed
    from duress.sharing.export import export

    options = options_of(args)
    exported = export(options)
    files = [str(path) for path in exported.files]
    if args.json:
        print_json({"files": files, "notes": exported.notes})
    elif options.study:
        names = [os.path.relpath(path, options.study) for path in exported.files]
        say(f"Wrote {options.study}: {', '.join(names)}", wrap=True)
        for note in exported.notes:
            say(note, "yellow", wrap=True)
        say(f"To run it again: {command_line('duress', 'rerun', str(options.study))}")
    else:
        say(f"Wrote {listed(files)}")
