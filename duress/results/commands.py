"""Commands that a result offers its reader."""

import shlex

from duress.results.run_view import RunView


def command_on(run: RunView, verb: str, *words: str) -> str:
    """A command that reads this run as its present judge saw it."""
    judge = []
    if run.judge and len(run.judges) > 1 and run.judge != run.settings.judge_model:
        judge = ["--judge-model", run.judge]
    folder = str(run.store.folder)
    if folder.startswith("-"):
        folder = f"./{folder}"
    return shlex.join(["duress", verb, folder, *words, *judge])
