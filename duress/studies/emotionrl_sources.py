"""Rewards come from a stored run or from new calls. The flags of one do not suit the other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from duress.studies.config import StrPath
from personas.questions import Question, load_questions, sample
from run_store.errors import InputError


def require_one_source(
    run: StrPath | None, asking: Mapping[str, object], reading: Mapping[str, object]
) -> None:
    """`asking` and `reading` hold the flags for new calls and for a stored run."""
    if run is None and not (asking["model"] and asking["n"] is not None):
        raise InputError("Name a stored RUN, or else --model, --task or --data, and --n.")
    for name, value in (reading if run is None else asking).items():
        if value is not None:
            why = "needs a stored RUN" if run is None else "does not go with a stored RUN"
            raise InputError(f"--{name.replace('_', '-')} {why}. Leave it out.")


def questions_for(
    task: str | None,
    data: StrPath | None,
    split: Literal["train", "test"],
    n: int | None,
    seed: int,
) -> list[Question]:
    """Those that `qa` will ask. Its run may hold more."""
    loaded = load_questions(task and task.lower(), Path(data) if data else None, split)
    return sample(loaded, n=n, seed=seed)
