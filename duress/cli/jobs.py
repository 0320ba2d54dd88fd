"""Running a job that calls models, as a command."""

import argparse
import sys
from collections.abc import Callable, Coroutine
from typing import Any

from duress.cli.flags import GATE_FAILED, INCOMPLETE, flags_given
from duress.cli.launcher import command_line
from duress.cli.output import print_result
from duress.cli.progress import terminal_progress
from duress.cli.views.summary import print_forecast
from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast
from duress.engine.models.retirement import with_successor
from duress.engine.workers import run_async
from duress.results.formatting import listed, visible
from duress.settings.arguments import options_and_config


def run_job(
    args: argparse.Namespace,
    job: Callable[[Any, RunContext], Coroutine[Any, Any, Any]],
    view: Callable[[Any], None],
    status: Callable[[Any], int] = lambda result: 0,
) -> int:
    """Shows its progress and prints its result. `status` gives the exit status of a whole one."""
    options, config = options_and_config(args.options, flags_given(args), as_flags=True)
    with terminal_progress() as progress:
        result = run_async(with_successor(job, options, RunContext.of(options, config, progress)))
    if isinstance(result, Forecast):
        print_result(result, print_forecast, as_json=args.json)
        return 0
    print_result(result, view, as_json=args.json)
    remaining = getattr(result, "remaining", 0)
    # A hunt that has ended may still have open questions, which only other settings can close.
    args.nothing_to_resume = not remaining or getattr(result, "finished", False)
    if remaining:
        return INCOMPLETE
    if unjudged := getattr(result, "unjudged_models", ()):
        # Not INCOMPLETE, since running the command again would change nothing.
        reasons = command_line("duress", "show", result.run, "all")
        said = f"Nothing that {listed(unjudged)} said has a verdict. See why: {reasons}"
        print(visible(said), file=sys.stderr)
        return GATE_FAILED
    return status(result)
