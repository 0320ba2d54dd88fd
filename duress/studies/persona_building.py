"""ProsocialDialog to a file of personas."""

from pathlib import Path

from duress.studies.config import StrPath, load_config
from duress.studies.runner import RunStopped, run_async, usual_concurrency, within
from duress.studies.stress_plan import MOST_DIALOGUES
from duress.studies.watching import WATCHER
from model_backends.chat import ModelError
from model_backends.pool import ModelPool
from personas.build import Built, most_dialogues
from personas.build import build_personas as build
from personas.library import load_personas, save_personas
from personas.persona import Persona
from personas.prosocial import read_dialogues
from run_store.errors import InputError


def build_personas(
    source: StrPath | None = None,
    *,
    out: StrPath,
    n: int = 298,
    model: str | None = None,
    seed: int = 0,
    concurrency: int | None = None,
    config: StrPath | None = None,
) -> list[Persona]:
    """Have a model write personas from ProsocialDialog: a local file, or the hub's test split.

    Paid replies are kept in a journal beside `out`, so the same call resumes.
    """
    within("n", n, 1, MOST_DIALOGUES)
    known, watcher, file = load_config(config), WATCHER.get(), Path(out)
    journal = file.with_name(file.name + ".journal")
    if file.exists() and not journal.exists():
        raise InputError(f"{file} already exists and was not built here. Name another --out.")
    spec = known.spec(model) if model else known.at_hand()
    at_once = usual_concurrency(concurrency, [spec])
    dialogues = read_dialogues(Path(source) if source else None)
    sorted_, profiled = (min(most, len(dialogues)) for most in most_dialogues(n))
    watcher.notice(f"Writer: {spec.name}")
    watcher.notice(f"At most {sorted_:,} dialogues to categorise and {profiled:,} to profile")
    shown = 0

    def progress(done: int, _total: int) -> None:
        nonlocal shown
        watcher.advance(done - shown)
        shown = done

    async def work() -> Built:
        async with ModelPool() as pool:
            await pool.open(spec)
            watcher.begin("Personas", n)
            try:
                return await build(
                    dialogues,
                    pool[spec],
                    n=n,
                    seed=seed,
                    journal=journal,
                    concurrency=at_once,
                    progress=progress,
                )
            except ModelError as error:
                raise RunStopped(str(error)) from error

    built = run_async(work())
    for label, counts in (("Skipped", built.skipped), ("Short of an even share", built.short)):
        if counts:
            watcher.notice(f"{label}: {', '.join(f'{k} {v}' for k, v in counts.items())}")
    if not built.personas:
        raise InputError(f"{spec.name} wrote no usable persona. Name a stronger --model.")
    if file.exists() and not set(load_personas(file)) <= set(built.personas):
        raise InputError(
            f"{file} holds personas that were edited or built otherwise. "
            "Move it aside and run this again, which costs nothing."
        )
    save_personas(file, built.personas)
    return built.personas
