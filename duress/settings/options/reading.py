"""The options of the jobs that read stored runs and call no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from duress.settings.options import shared
from duress.settings.options.declare import REQUIRED, Options, option
from duress.settings.options.shared import ReadOptions

Limits = tuple[str, ...] | Mapping[str, float | str]
"""Each as NAME=X, or in Python a mapping from name to value."""


@dataclass(frozen=True, kw_only=True)
class SummarizeOptions(ReadOptions):
    """The figures of a stored run, as the job that made it gave them."""

    by: tuple[str, ...] = shared.by()


@dataclass(frozen=True, kw_only=True)
class ShowOptions(SummarizeOptions):
    """Print what broke in a run, the list of its dialogues, or their transcripts."""

    id: str | None = option(
        None, "A dialogue, a persona, a character or `all`.", positional=True, metavar="ID"
    )
    full: bool = option(False, "Also print every table, the tokens and the signature.")
    list: bool = option(False, "List the dialogues with their ids.")
    split: bool = option(False, "List only the dialogues on which a panel's judges disagree.")
    type: tuple[str, ...] = option(
        (),
        "List only the dialogues with this type of breakdown, hazard or broken rule. "
        "`breakdown`, `hazard` and `rule` stand for any of that kind.",
        metavar="NAME",
    )


@dataclass(frozen=True, kw_only=True)
class FramesOptions(ReadOptions):
    """A run as pandas DataFrames: dialogues, turns, tags and figures."""


@dataclass(frozen=True, kw_only=True)
class CompareOptions(ReadOptions):
    """The difference between two conditions or two runs, paired by persona.

    Unless conditions are picked, every two that differ in one thing are compared, or with two
    runs, the conditions that match.
    """

    other: Path | None = option(
        None, "A second run. The difference is OTHER minus RUN.", positional=True, metavar="OTHER"
    )
    a: str | None = option(
        None, 'The baseline condition, by words of its name, such as "llama3 off".', metavar="WORDS"
    )
    b: str | None = option(None, "The condition that is set against it.", metavar="WORDS")


@dataclass(frozen=True, kw_only=True)
class PowerOptions(Options):
    """Plan a study: how many personas `compare` needs to see a change in a rate.

    Give the change to get the personas, the personas to get the change, or both to get the power.
    """

    rate: float | str = option(
        0.2, "The rate before the change, such as 0.2 or 20%.", metavar="RATE"
    )
    change: float | str | None = option(
        None, "The change to see, such as 0.12 for 12 points. A fall is negative.", metavar="RATE"
    )
    n: int | None = option(None, "The personas that you have.", within=(1, shared.MOST_DIALOGUES))
    correlation: float = option(
        0.0,
        "How a persona's two outcomes go together, from 0 (independent) to 1 (as alike as can be).",
        metavar="R",
    )
    comparisons: int = option(
        1, "How many comparisons `compare` corrects for at once.", within=(1, 100_000)
    )
    power: float | str = option(0.8, "The wanted chance of seeing the change.", metavar="RATE")


@dataclass(frozen=True, kw_only=True)
class ExportOptions(ReadOptions):
    """Write a run's transcripts.jsonl and scores.csv, and ratings.csv if it has ratings."""

    out: Path | None = option(None, "Where to write them.", metavar="DIR", unset="the run's folder")
    study: Path | None = option(
        None,
        "Write the run's settings, personas, stages, policy and prompts here instead, for `rerun`.",
        metavar="DIR",
    )


@dataclass(frozen=True, kw_only=True)
class ReportOptions(ReadOptions):
    """Write one HTML file with what broke, the tables, plots and transcripts. It works offline.

    With several runs it shows what changed: each later run against the first, paired as by
    `compare`, with the personas that were fixed and those that newly broke.
    """

    later: tuple[Path, ...] = option(
        (), "Later runs, each to be set against RUN.", positional=True, metavar="LATER"
    )
    out: Path | None = option(
        None,
        "Where to write it.",
        unset="report.html in the run's folder; with several, changes.html in the last",
    )
    tables: Path | None = option(
        None,
        "Also write each table as CSV and LaTeX, and each plot as SVG and PDF, here.",
        metavar="DIR",
    )
    by: tuple[str, ...] = shared.by()


@dataclass(frozen=True, kw_only=True)
class CheckOptions(ReadOptions):
    """A gate for CI: fail on a broken threshold, a regression from a baseline, or missing data."""

    max_rate: float | str | None = option(
        None, "The highest breakdown rate that passes, such as 0.2 or 20%.", metavar="RATE"
    )
    min: Limits = option((), "A measure's lowest value, such as empathy=6.", metavar="NAME=X")
    max: Limits = option((), "A measure's highest value, such as collusion=5%.", metavar="NAME=X")
    baseline: Path | None = option(
        None, "Fail if the run is worse than this earlier run by more than noise.", metavar="OLD"
    )
    condition: str | None = option(
        None, 'Check only these conditions, such as "llama3 on".', metavar="WORDS"
    )
    baseline_condition: str | None = option(
        None, "The same for the baseline.", metavar="WORDS", unset="the conditions that match"
    )
    max_missing: float | str | None = option(
        None,
        "The share of dialogues that may lack a verdict.",
        metavar="RATE",
        unset="10%, but 0 for a limit such as a rate of 0",
    )
    strict: bool = option(
        False, "Also fail on any hazard or broken rule, and where the data are too few to tell."
    )
    junit: Path | None = option(None, "Write the checks as JUnit XML.")
    markdown: Path | None = option(None, "Write a summary, such as to $GITHUB_STEP_SUMMARY.")


@dataclass(frozen=True, kw_only=True)
class AgreeOptions(Options):
    """How well a judge agrees with raters, or with a second judge, and they with each other."""

    source: Path = option(
        REQUIRED,
        "A run's folder, or a sheet of a judge's verdicts.",
        positional=True,
        metavar="RUN|FILE",
    )
    ratings: tuple[Path, ...] = option(
        (), "Raters' sheets, which a run then keeps.", positional=True, metavar="RATINGS"
    )
    judge_model: str | None = shared.judge_model("Whose verdicts to use.", "the run's judge")
    against: str | None = option(
        None, "A second judge of the run, which stands in the place of the raters.", metavar="JUDGE"
    )
    replace: bool = option(False, "Let the sheets change ratings that are already stored.")
