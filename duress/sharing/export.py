"""`export --study`: a folder from which somebody else runs the same study."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from duress._version import __version__
from duress.results.formatting import counted, visible
from duress.results.run_view import RunView
from duress.settings.config_file import Config
from duress.settings.options.reading import ExportOptions
from duress.sharing.design import Design, design_of
from duress.sharing.models import config_for, other_judging, secrets_of, what_is_needed
from duress.sharing.study_files import MAIN, files_of, listed_files
from duress.studies import reading
from duress.studies.table import open_run
from judges.panel import member_names
from model_backends.chat import ModelError
from model_backends.keys import MARK
from run_store.errors import InputError
from run_store.files.text_files import write_text

README = "README.md"
_README = """\
# A Duress study

This folder holds the design of a study, and none of its transcripts or keys. To run it again, with
Duress {version}, give this command in the folder. Add `--dry-run` to see the cost first.

    duress rerun .

It plans {size}, and says at the end whether the signature is the original one:

    {signature}

## What you need

{notes}
"""


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    notes: list[str]
    """What cannot travel with a study, and where its signature will differ."""


def export(options: ExportOptions) -> Exported:
    """With a folder for the study, the transcripts are written only if they have one too."""
    if not options.study:
        return Exported(reading.export(options), [])
    with open_run(options.run, options.judge_model, for_rates=False) as run:
        study = _write_study(run, options.study)
    return Exported(study.files + (reading.export(options) if options.out else []), study.notes)


def _write_study(run: RunView, folder: Path) -> Exported:
    design = design_of(run)
    earlier, secrets = _earlier_files(folder), secrets_of(design)
    notes = [*what_is_needed(design), *_on_signature(run, design)]
    whole = files_of(design)
    files = {name: secrets.out_of_reply(text) for name, text in whole.items()}
    notes += [
        f"Something in {name} looked like a key, and is written as {MARK}. "
        "The signature differs unless it is put back."
        for name in files
        if files[name] != whole[name]
    ]
    notes = [secrets.out_of_reply(note) for note in notes]
    files[README] = _README.format(
        version=run.settings.version or __version__,
        size=counted(len(run.rows), run.study.words.dialogue),
        signature=_one_line(secrets.out_of_reply(design.signature)),
        notes="\n".join(f"    {_one_line(note)}" for note in notes),
    )
    # The main file goes first. It lists the others, so a folder that is cut short is never run.
    for name in sorted(files, key=lambda name: name != MAIN):
        write_text(folder / name, files[name])
    for path in earlier:
        if path.relative_to(folder).as_posix() not in files:
            path.unlink(missing_ok=True)
    return Exported([folder / name for name in sorted(files)], notes)


def _earlier_files(folder: Path) -> list[Path]:
    """Those of an earlier export. A folder with anything else may hold what must not be shared."""
    if (folder / MAIN).is_file():
        with suppress(InputError):
            listed = set(listed_files(folder))
            own = [*folder.glob("*"), *folder.glob("stages/*")]
            return [path for path in own if path.relative_to(folder).as_posix() in listed]
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} exists, and is no exported study. Name a new folder for --study."
        )
    return []


def _on_signature(run: RunView, design: Design) -> Iterator[str]:
    settings = run.settings
    if run.remaining:
        yield "The run is not finished, so its signature may still change."
    if settings.former_users:
        yield (
            f"The run had several {run.study.words.user}s. A rerun has only the last, "
            f"{settings.user_model}, so its signature will differ."
        )
    # A judge that needs this machine's environment is checked when the study is rerun.
    with suppress(ModelError, InputError):
        targets = [each.target for each in design.conditions]
        names = member_names(run.judge) if run.judge else []
        config = config_for(design, Config(), given=set(targets) - set(names))
        yield from other_judging(design, [config.spec(name) for name in names])


def _one_line(text: str) -> str:
    """For an indented block, in which no name is read as Markdown."""
    return " ".join(visible(text).splitlines())
