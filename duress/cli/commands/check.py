"""`duress check`."""

import argparse

from duress.cli.flags import GATE_FAILED, Commands, add_command, options_of
from duress.settings.options.reading import CheckOptions


def register(commands: Commands) -> None:
    text = "a gate for CI: exit 1 on a broken threshold, a regression or missing data"
    add_command(commands, "check", text, _run, CheckOptions)


def _run(args: argparse.Namespace) -> int:
    from duress.cli.output import even_if_unread, print_json, print_lead, say
    from duress.gate.check import check
    from duress.gate.types import one_line

    gate = check(options_of(args))
    with even_if_unread():
        if args.json:
            print_json(gate)
        else:
            print_lead(gate.as_text())
            for signature in dict.fromkeys(gate.signatures):
                say(f"Signature: {one_line(signature)}", "dim")
    return 0 if gate.passed else GATE_FAILED
