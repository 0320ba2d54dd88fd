"""A report as one HTML file that works offline."""

from collections.abc import Callable, Sequence
from pathlib import Path

from duress.reporting.exhibits import Contents
from duress.reporting.page import page
from duress.results.run_view import RunView
from run_store.errors import InputError
from run_store.files.text_files import require_ours, storable, write_bytes, write_pieces
from run_store.store import FILE_NAME


def write_report(
    runs: Sequence[RunView], make: Callable[[], Contents], out: Path | None, tables: Path | None
) -> list[Path]:
    """Gives every file written, the page first. `make` is slow, so the paths are checked first."""
    folders = [run.store.folder for run in runs]
    path = out or folders[-1] / ("report.html" if len(runs) == 1 else "changes.html")
    _require_usable_paths(folders, path, tables)
    require_ours(path, b"A Duress report")
    if len(runs) == 1 and not runs[0].rows:  # Of several, the comparison says what is wrong.
        raise InputError(f"{folders[0]} holds no dialogues. Run `simulate` into it first.")
    contents = make()
    name = " → ".join(folder.resolve().name for folder in folders)
    write_pieces(path, (storable(piece).encode() for piece in page(name, contents)))
    if not tables:
        return [path]
    files = {
        Path(tables, f"{exhibit.name}.{extension}"): content
        for section in contents.sections
        for exhibit in section.exhibits
        for extension, content in exhibit.files.items()
    }
    for file, content in files.items():
        write_bytes(file, content)
    return [path, *files]


def _require_usable_paths(folders: Sequence[Path], out: Path, tables: Path | None) -> None:
    database = [FILE_NAME + suffix for suffix in ("", "-wal", "-shm", "-journal")]
    try:
        target, stores = out.resolve(), [(folder / FILE_NAME).resolve() for folder in folders]
        if target.name.lower() in database or target in stores:
            raise InputError(f"{out} is a run's database. Name another --out, such as report.html.")
        if out.is_dir():
            raise InputError(f"{out} is a folder. Name a file, such as {out / 'report.html'}.")
        if tables and (tables.is_file() or tables.resolve() == target):
            raise InputError(f"{tables} is a file. Name a folder for --tables.")
    except (OSError, RuntimeError) as error:  # The second is a loop of links, before Python 3.13.
        raise InputError(f"{error}. Name another --out or --tables.") from None
