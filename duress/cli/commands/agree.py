"""`duress agree`."""

import argparse

from duress.cli.flags import Commands, add_command, options_of
from duress.settings.options.reading import AgreeOptions


def register(commands: Commands) -> None:
    text = "how well a judge agrees with raters"
    add_command(commands, "agree", text, _run, AgreeOptions)


def _run(args: argparse.Namespace) -> None:
    from duress.cli.output import print_json, say
    from duress.cli.views.summary import print_tables
    from duress.results.display import display_of
    from duress.studies.reading import agree

    result = agree(options_of(args))
    if args.json:
        print_json(result)
    else:
        for line in display_of(result).headlines:
            say(line)
        print_tables(result, result.signatures)
