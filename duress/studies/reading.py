"""The jobs that read a stored run, whichever study made it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duress.ratings.agreement import tables  # noqa: F401 (It registers how agreement is shown.)
from duress.ratings.agreement.agree import agree_in_run, agree_without_run
from duress.ratings.agreement.types import Agreement
from duress.results.comparison.compare import compare_runs
from duress.results.export import write_exports
from duress.results.run_view import RunView, Scope
from duress.results.types import Comparisons
from duress.settings.options.reading import (
    AgreeOptions,
    CompareOptions,
    ExportOptions,
    ReportOptions,
    SummarizeOptions,
)
from duress.settings.options.shared import ReadOptions
from duress.studies.table import open_run, study_of
from run_store.errors import InputError
from run_store.store import FILE_NAME

if TYPE_CHECKING:
    from duress.results.dataframes import Frames


def summarize(options: SummarizeOptions) -> Any:
    with open_run(options.run, options.judge_model, for_rates=False) as run:
        _group(run, options.by)
        return study_of(run.store).summarize(run)


def _group(run: RunView, by: tuple[str, ...]) -> None:
    if by and ("tags" not in run.study.verdicts or run.study.why_no_rates):
        raise InputError(f"--by groups chat logs, and {run.store.folder} has none. Leave it out.")
    run.scope = Scope(by=by)


@contextmanager
def _open_runs(
    folders: Sequence[Path], judge: str | None, *, for_rates: bool = True
) -> Iterator[list[RunView]]:
    """A folder that is named twice gives the same view twice."""
    with ExitStack() as stack:
        views: dict[Path, RunView] = {}
        for folder in folders:
            if folder.resolve() not in views:
                views[folder.resolve()] = stack.enter_context(
                    open_run(folder, judge, for_rates=for_rates)
                )
        yield [views[folder.resolve()] for folder in folders]


def compare(options: CompareOptions) -> Comparisons:
    folders = [options.run, options.other or options.run]
    with _open_runs(folders, options.judge_model) as (first, second):
        return compare_runs(first, second, options.a, options.b)


def export(options: ExportOptions) -> list[Path]:
    with open_run(options.run, options.judge_model, for_rates=False) as run:
        return write_exports(run, options.out or run.store.folder)


def frames(options: ReadOptions) -> "Frames":
    from duress.results.dataframes import frames_of  # pandas is slow to import.

    with open_run(options.run, options.judge_model, for_rates=False) as run:
        return frames_of(run)


def report(options: ReportOptions) -> list[Path]:
    """Gives every file written, the page first."""
    # matplotlib is slow to import.
    from duress.reporting.changes.contents import changes_contents
    from duress.reporting.write import write_report

    if options.later and options.by:
        raise InputError("--by groups the logs of one run. Leave it out, or name one run.")
    if len({each.resolve() for each in options.later}) < len(options.later):
        raise InputError("One of the later runs is named twice. Name each once.")
    folders = [options.run, *options.later]
    with _open_runs(folders, options.judge_model, for_rates=bool(options.later)) as runs:
        if options.later:
            make = partial(changes_contents, runs, lambda run: study_of(run.store).browser(run))
        else:
            _group(runs[0], options.by)
            make = partial(study_of(runs[0].store).report, runs[0])
        return write_report(runs, make, options.out, options.tables)


def agree(options: AgreeOptions) -> Agreement:
    if not options.source.is_dir() and options.source.name != FILE_NAME:
        return agree_without_run(options)
    with open_run(
        options.source, options.judge_model, prose=True, to_write=bool(options.ratings)
    ) as run:
        return agree_in_run(run, options)
