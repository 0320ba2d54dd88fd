"""duress.toml, and which model plays a role when the user names none."""

import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from model_backends.spec import ModelEntry, ModelSpec, resolve
from run_store.errors import InputError
from run_store.records import Record
from run_store.text_files import read_toml

StrPath = str | os.PathLike[str]
PAPER_MODEL = "gpt-4o"
FILE_NAME = "duress.toml"


class Config(Record):
    models: dict[str, ModelEntry] = Field(default_factory=dict)

    def spec(self, name: str) -> ModelSpec:
        return resolve(name, self.models)

    def targets(self, names: str | Sequence[str]) -> list[ModelSpec]:
        if not names:
            raise InputError("There is nothing to test. Name a model with --model.")
        return [self.spec(name) for name in dict.fromkeys(several(names))]

    def at_hand(self, targets: Iterable[ModelSpec] = ()) -> ModelSpec:
        """GPT-4o as in the paper; without its key the first Ollama target, else `local`."""
        paper = self.spec(PAPER_MODEL)
        if not paper.key_env or os.environ.get(paper.key_env, "").strip():
            return paper
        for target in targets:
            if target.backend == "ollama":
                # A target's own sampling and reply length would not suit the other roles.
                plain = target.name not in self.models
                return target if plain else resolve(f"ollama/{target.model}")
        return self.spec("local")


def several(value: StrPath | Sequence[StrPath]) -> list[str]:
    """An argument that takes one value or a list of them."""
    return [str(each) for each in (value if isinstance(value, list | tuple) else [value])]


def load_config(path: StrPath | None) -> Config:
    """The named file, else duress.toml in the current folder if there is one."""
    file = Path(path or FILE_NAME)
    if path is None and not file.exists():
        return Config()
    try:
        return Config.model_validate(read_toml(file))
    except ValidationError as error:
        # An unknown key first: a misspelt one also shows up as a missing one.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise InputError(f"{file}: {_explain(dict(first))}") from None


def _explain(error: dict[str, Any]) -> str:
    place = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"{place}: {error['msg']}. Correct it."
    known = [*ModelEntry.model_fields, "input", "output"] if "." in place else ["models"]
    close = get_close_matches(str(error["loc"][-1]), known, n=1)
    remedy = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
    return f"{place} is not a setting. {remedy}"
