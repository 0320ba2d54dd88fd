"""A command's flags, made from its `Options` class, and the exit statuses."""

import argparse
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from duress.results.formatting import visible
from duress.settings.options.declare import Option, Options
from duress.settings.options.shared import CallOptions

GATE_FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3
INTERRUPTED = 130

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[Any]
else:
    Commands = Any
Command = Callable[[argparse.Namespace], int | None]


class LastWins(argparse.Action):
    """A later flag overrides an earlier one, as scripts expect, but never in silence."""

    def __call__(self, parser: Any, args: Any, value: Any, flag: str | None = None) -> None:
        earlier = getattr(args, self.dest, self.default)
        if earlier not in (self.default, value):
            warning = f"warning: {flag} is given twice. The last, {value}, is used."
            print(" ".join(visible(warning).splitlines()), file=sys.stderr)
        setattr(args, self.dest, value)


def add_command(
    commands: Commands, name: str, text: str, run: Command, options: type[Options] | None = None
) -> argparse.ArgumentParser:
    """`text` is its line in the list of commands."""
    description = options.description() if options else text
    parser: argparse.ArgumentParser = commands.add_parser(name, help=text, description=description)
    parser.set_defaults(command=run)
    if options:
        add_options(parser, options)
        add_json(parser)
    return parser


def add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    """Values stay text here. `options_of` converts and checks them, as it does for Python."""
    parser.set_defaults(options=options, resumable=issubclass(options, CallOptions))
    for option in options.declared().values():
        if option.about.positional:
            _add_positional(parser, option)
        elif option.about.flag is not None:
            _add_flag(parser, option)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def options_of(args: argparse.Namespace) -> Any:
    """An instance of the command's `Options` class."""
    from duress.settings.arguments import options_from

    return options_from(args.options, flags_given(args), as_flags=True)


def flags_given(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name, None) for name in args.options.declared()}


def _add_positional(parser: argparse.ArgumentParser, option: Option) -> None:
    how_many = {} if option.required else {"nargs": "*" if option.is_list else "?", "default": None}
    help_ = option.description.replace("%", "%%")
    parser.add_argument(option.name, metavar=option.flag, help=help_, **how_many)  # type: ignore[arg-type]


def _add_flag(parser: argparse.ArgumentParser, option: Option) -> None:
    how: dict[str, Any] = {"metavar": _metavar(option), "action": LastWins}
    help_ = option.description.replace("%", "%%")
    if option.type is bool:
        how = {"action": "store_true"}
    elif option.is_list and option.about.words == "several at once":
        how |= {"action": "extend", "nargs": "+"}
    elif option.about.joined_by or (option.is_list and option.about.words == "many"):
        how["action"] = "append"
        help_ += " May be repeated."
    parser.add_argument(option.flag, dest=option.name, required=option.required, help=help_, **how)


def _metavar(option: Option) -> str:
    if option.about.metavar:
        return option.about.metavar
    if option.choices:
        return "|".join(option.choices)
    if option.is_path:
        return "FILE"
    return "N" if option.value_types[0] in (int, float) else option.name.upper()
