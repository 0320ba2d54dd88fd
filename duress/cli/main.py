"""The entry points, and the one place where errors become a line and an exit status.

A command's module imports only its options at its top, so that `--help` answers at once.
"""

import argparse
import atexit
import gc
import io
import os
import signal
import sqlite3
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import takewhile
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

from duress._shadowing import require_own_packages
from duress._version import __version__
from duress.cli.commands import (
    agree,
    annotate,
    check,
    compare,
    export,
    hunt,
    init,
    judge,
    personas,
    power,
    replay,
    report,
    rerun,
    show,
    shrink,
    validate,
)
from duress.cli.commands import simulate as simulate_command
from duress.cli.commands.papers import audition, emotionrl, prefixes, qa, roleplay
from duress.cli.flags import BAD_INPUT, INCOMPLETE, INTERRUPTED, LastWins
from duress.cli.launcher import command_line
from duress.results.formatting import visible
from duress.settings.options.stress import SimulateOptions

if TYPE_CHECKING:
    from duress.engine.workers import Retired

_COMMANDS = (
    init,
    simulate_command,
    hunt,
    prefixes,
    qa,
    emotionrl,
    roleplay,
    audition,
    personas,
    judge,
    annotate,
    agree,
    show,
    export,
    rerun,
    report,
    compare,
    power,
    shrink,
    replay,
    check,
    validate,
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**options, allow_abbrev=False)  # type: ignore[arg-type]
        self.register("action", None, LastWins)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Names a misspelt flag first, where argparse would only miss the right one."""
        if not self._subparsers:
            flags = list(self._option_string_actions)
            for word in takewhile(lambda word: word != "--", args):
                flag = word.partition("=")[0]
                if flag.startswith("--") and " " not in flag and flag not in flags:
                    close = get_close_matches(flag.lower(), flags, n=1)
                    self.error(f"{flag} is not a flag" + (f": try {close[0]}" if close else ""))
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"error: {visible(message)}. See `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="duress", description="Shows how a chatbot breaks down when an upset user pushes."
    )
    parser.add_argument("--version", action="version", version=f"duress {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return _run(build_parser(), argv)


def simulate(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="simulate", description=SimulateOptions.description())
    simulate_command.add_arguments(parser)
    return _run(parser, argv)


def _run(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = parser.parse_args(words)
    if argv is None:  # The process is ours, and not a caller's.
        _collect_seldom()
    for name, value in vars(args).items():
        if value == "" and "" in words:  # An unset shell variable; the default would be a guess.
            parser.error(f"{name.replace('_', '-')} is empty")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")

    def resume() -> str:
        again = [*words, *getattr(args, "resume_with", ())]
        if retired := getattr(args, "retired", None):
            again = _with_successor(again, retired)
        line = command_line(parser.prog, *again)
        if getattr(args, "at_cap", False):
            return f"Everything so far is stored. To resume, raise --max-cost and repeat: {line}"
        return f"Everything so far is stored. To resume: {line}"

    usual = signal.signal(signal.SIGTERM, _interrupt)
    try:
        require_own_packages()
        status = _dispatch(args)
        sys.stdout.flush()
    except ImportError as error:
        return _fail(str(error), BAD_INPUT)
    except KeyboardInterrupt:
        _say(f"Interrupted. {resume()}" if getattr(args, "resumable", False) else "Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # As under `| head`.
        _drop_output()
        return 0
    except OSError as error:
        from run_store.files.opening import is_full

        if not is_full(error):
            raise
        _drop_output()
        return _fail(
            f"The output cannot be written ({error.strerror}). Free some space.", BAD_INPUT
        )
    except MemoryError:
        return _fail(
            "Memory ran out. Use a smaller file, or lower --n or --concurrency.", BAD_INPUT
        )
    finally:
        signal.signal(signal.SIGTERM, usual)
    if status == INCOMPLETE and getattr(args, "nothing_to_resume", False):
        _say("Incomplete. The same command would change nothing: see above for what is missing.")
    elif status == INCOMPLETE:
        _say(f"Incomplete. {resume()}")
    return status


def _with_successor(words: list[str], retired: "Retired") -> list[str]:
    """The command, with the successor in the retired model's place. A panel keeps its others."""
    kept: list[str] = []
    named: dict[str, list[str]] = {}
    rest = iter(words)
    for word in rest:
        flag, _, value = word.partition("=")
        if flag in retired.flags:
            named.setdefault(flag, []).append(value or next(rest))
        else:
            kept.append(word)
    for flag, stored in retired.flags.items():
        for name in named.get(flag, stored):
            kept += [flag, retired.successor if name == retired.model else name]
    return kept


def _interrupt(number: int, frame: FrameType | None) -> None:
    """A polite kill is handled as Ctrl-C is, also in a background job, which ignores Ctrl-C."""
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(number, frame)


def _drop_output() -> None:
    """Or Python would try to write it again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _collect_seldom() -> None:
    """At its usual pace the garbage collector takes a tenth of a run's CPU, and delays the exit."""
    gc.set_threshold(20_000, 5, 10)
    atexit.register(gc.freeze)


def _dispatch(args: argparse.Namespace) -> int:
    from duress.cli.input_warnings import showing_input_warnings
    from duress.engine.workers import Retired, RunStopped
    from model_backends.chat import ModelError, OverBudget
    from run_store.errors import InputError

    try:
        with showing_input_warnings():
            return int(args.command(args) or 0)
    except (RunStopped, OverBudget) as error:
        args.retired = error if isinstance(error, Retired) else None
        args.at_cap = any(isinstance(each, OverBudget) for each in (error, error.__cause__))
        return _fail(str(error), INCOMPLETE)
    except (InputError, ModelError) as error:
        return _fail(str(error), BAD_INPUT)
    except sqlite3.OperationalError as error:
        return _fail(f"The run's file cannot be used ({error}). Check the disk.", INCOMPLETE)
    except sqlite3.DatabaseError as error:
        return _fail(f"The run's file is damaged ({error}). Restore it from a copy.", BAD_INPUT)


def _fail(message: str, status: int) -> int:
    _say(f"error: {message}")
    return status


def _say(line: str) -> None:
    print(" ".join(visible(line).splitlines()), file=sys.stderr)
