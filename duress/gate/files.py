"""Writing a gate's JUnit and Markdown files, without replacing anybody else's."""

import os
from pathlib import Path

from duress.gate.junit import JUNIT_START, as_junit
from duress.gate.markdown import as_markdown
from duress.gate.types import Gate
from duress.settings.config_file import StrPath
from run_store.errors import InputError
from run_store.files.text_files import cannot_write, write_text

_BEGIN, _END = "<!-- duress check -->\n", "<!-- end of duress check -->\n"


def require_writable(junit: StrPath | None, markdown: StrPath | None) -> None:
    """Before anything is written, so that a refusal leaves both files as they were."""
    if junit and markdown and Path(junit).resolve() == Path(markdown).resolve():
        raise InputError(f"--junit and --markdown are both {junit}. Name two files.")
    if junit and (present := _held(Path(junit))) and not present.startswith(JUNIT_START):
        raise InputError(f"{junit} exists, and `check` did not write it. Name another --junit.")
    if markdown and (present := _held(path := Path(markdown))):
        is_markdown = path.suffix.lower() in (".md", ".markdown") or present.startswith(_BEGIN)
        if not is_markdown and not _is_step_summary(path):
            raise InputError(f"{path} exists, and is not Markdown. Name another --markdown.")


def _held(path: Path) -> str:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    except OSError as error:
        raise cannot_write(path, error) from None


def _is_step_summary(path: Path) -> bool:
    named = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(named and Path(named).resolve() == path.resolve())


def write_junit(gate: Gate, path: Path) -> None:
    write_text(path, as_junit(gate))


def write_markdown(gate: Gate, path: Path) -> None:
    """Replaces a file that holds one earlier summary and no more. Otherwise it appends."""
    present, text = _held(path), f"{_BEGIN}{as_markdown(gate)}\n{_END}"
    only_ours = present.startswith(_BEGIN) and present.find(_END) == len(present) - len(_END)
    if not path.exists() or (only_ours and not _is_step_summary(path)):
        write_text(path, text)
        return
    try:
        with path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(f"\n\n{text}" if present else text)
    except OSError as error:
        raise cannot_write(path, error) from None
