"""Writes the reference pages that follow from the code: `python docs/reference/generate.py`."""

import argparse
import ast
import dataclasses
import inspect
import textwrap
import typing
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import duress
from duress.cli.main import build_parser
from duress.settings.options.stress import SimulateOptions
from model_backends.spec import ModelEntry

_GENERATED = "<!-- Do not edit: `./run python docs/reference/generate.py` writes this page. -->"


def pages() -> dict[str, str]:
    """The text of each page, by its file name."""
    found = {"commands.md": commands(), "config.md": config(), "python.md": python()}
    return {name: "\n\n".join([_GENERATED, *parts]) + "\n" for name, parts in found.items()}


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Every command and flag. `duress COMMAND --help` prints the same, and `simulate` is short "
        "for `duress simulate`. [Statuses](statuses.md) explains the exit codes. If a flag that "
        "takes one value is given twice, the last is used, with a warning."
    )
    parsers = list(_leaves(build_parser()))
    yield ", ".join(f"[{p.prog[7:]}](#{p.prog.replace(' ', '-')})" for p in parsers)
    for parser in parsers:
        yield f"## {parser.prog}"
        description = parser.description or ""
        yield description[0].upper() + description[1:].rstrip(".") + "."
        actions = [each for each in parser._actions if each.dest != "help"]
        yield _table(("Argument", "Meaning"), [(_usage(a), _help(a)) for a in actions])


def _leaves(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if not groups:
        yield parser
    for group in groups:
        for inner in group.choices.values():
            yield from _leaves(inner)


def _usage(action: argparse.Action) -> str:
    words = [*action.option_strings, action.metavar if action.nargs != 0 else None]
    return f"`{' '.join(str(word) for word in words if word)}`"


def _help(action: argparse.Action) -> str:
    text = (action.help or "").replace("%%", "%")
    return f"{text} Required." if action.required and action.option_strings else text


def config() -> Iterator[str]:
    yield "# duress.toml"
    yield (
        "Every key of the file that names your models and sets defaults. Duress reads it from the "
        "current folder, or from `--config FILE`. `duress init` writes a commented one. An unknown "
        "key is an error."
    )
    yield "## [simulate]"
    yield (
        "Defaults for the flags of `simulate`. A flag overrides its key. Relative paths are read "
        "from the file's own folder, except for `out` and a `policy:FILE`, which are read from the "
        "current one. `hunt`, `replay`, `shrink` and `audition` take the limits on rate and cost "
        "from here too, and all but `shrink` also the model and the judge. `tag` and `judge` take "
        "the judge from here only for new logs, and never the rules."
    )
    declared, rows = SimulateOptions.declared(), []
    for key in SimulateOptions.config_keys():
        several = " One value or a list." if declared[key].is_list else ""
        rows.append((f"`{key}`", declared[key].description + several))
    yield _table(("Key", "Meaning"), rows)
    yield "## [models.NAME]"
    yield (
        "A model or a bot that any flag can then call NAME. It needs exactly one of `model`, `url` "
        "and `callable`. See [Choose models](../guides/choose-models.md) and "
        "[Connect a bot](../guides/connect-a-bot.md)."
    )
    yield _table(("Key", "Meaning"), list(_model_keys()))


def _model_keys() -> Iterator[tuple[str, str]]:
    docs = _field_docs(ModelEntry)
    if undocumented := ModelEntry.model_fields.keys() - docs.keys():
        raise SystemExit(f"Give these keys of a model a docstring: {sorted(undocumented)}")
    for name, text in docs.items():
        field = ModelEntry.model_fields[name]
        if choices := [c for c in typing.get_args(field.annotation) if isinstance(c, str) and c]:
            text += f" One of {', '.join(choices)}."
        if field.default_factory is None and field.default:
            default = str(field.default)
            text += f" Default: {default.lower() if field.default is True else default}."
        yield f"`{name}`", text


def python() -> Iterator[str]:
    yield "# Python reference"
    yield (
        "Everything that `duress` exports. `help(duress.simulate)` prints the same, and the "
        "[Python guide](../guides/python.md) has examples. The fields of a result are also the "
        "keys of its command's `--json`."
    )
    exported = {name: getattr(duress, name) for name in duress.__all__}
    yield "## Functions"
    for name, function in exported.items():
        if inspect.isfunction(function) and not inspect.iscoroutinefunction(function):
            yield f"### duress.{name}"
            if f"{name}_async" in exported:
                yield f"`await duress.{name}_async(...)` takes the same arguments."
            yield f"```text\n{inspect.getdoc(function)}\n```"
    yield "## Classes"
    for name, kind in exported.items():
        if inspect.isclass(kind):
            yield f"### duress.{name}"
            if kind.__doc__ and not kind.__doc__.startswith(f"{name}("):
                yield inspect.cleandoc(kind.__doc__)
            if names := _field_names(kind):
                docs = _field_docs(kind)
                yield "\n".join(f"- `{n}`: {docs[n]}" if n in docs else f"- `{n}`" for n in names)


def _field_names(kind: Any) -> list[str]:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(kind.model_fields) if issubclass(kind, BaseModel) else []


def _field_docs(kind: type) -> dict[str, str]:
    """The docstring below each field, in the class and in those of its bases that are ours."""
    docs = {}
    for owner in kind.__mro__:
        if owner not in (BaseModel, object):
            (source,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
            for field, after in pairwise(source.body):
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                    docs[field.target.id] = " ".join(after.value.value.split())
    return docs


def _table(header: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [header, ("---", "---"), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, encoding="utf-8")
