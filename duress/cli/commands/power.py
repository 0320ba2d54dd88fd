"""`duress power`."""

import argparse

from duress.cli.flags import Commands, add_command, options_of
from duress.settings.options.reading import PowerOptions


def register(commands: Commands) -> None:
    text = "how many personas a comparison needs"
    add_command(commands, "power", text, _run, PowerOptions)


def _run(args: argparse.Namespace) -> None:
    from duress.cli.output import print_json, say
    from duress.engine.study_size import power

    result = power(options_of(args))
    if args.json:
        print_json(result)
        return
    say(result.finding, "bold", wrap=True)
    for line in result.assumptions:
        say(line, wrap=True)
