"""`duress judge` and `duress tag`."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from duress.cli.flags import Commands, add_command, flags_given
from duress.settings.options.judging import JudgeOptions, TagOptions


def register(commands: Commands) -> None:
    add_command(commands, "judge", "scores for a run or for chat logs", _judge, JudgeOptions)
    text = "breakdowns, with turn and quote, for a run or for chat logs"
    add_command(commands, "tag", text, _tag, TagOptions)


def _judge(args: argparse.Namespace) -> int:
    from duress.cli.jobs import run_job
    from duress.judging.rejudge import judge

    return run_job(args, judge, _view(args))


def _tag(args: argparse.Namespace) -> int:
    from duress.cli.jobs import run_job
    from duress.judging.rejudge import tag

    return run_job(args, tag, _view(args))


def _view(args: argparse.Namespace) -> Callable[[Any], None]:
    from duress.cli.views.summary import print_summary

    given = flags_given(args)
    named = bool(given.get("judge_model"))
    return partial(print_summary, named_judge=named, by=given.get("by") or ())
