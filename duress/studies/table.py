"""Every study, by the name that its runs store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from duress.results.run_view import RunView, Scope
from duress.settings.run_settings import RunSettings
from duress.studies.hunt.study import HUNT
from duress.studies.qa.study import PREFIXES, QA
from duress.studies.replay.study import REPLAY
from duress.studies.roleplay.study import ROLEPLAY
from duress.studies.stress.chatbot_study import LOGS, VALIDATION
from duress.studies.stress.study import STRESS
from duress.studies.study import Study
from run_store.errors import InputError
from run_store.store import Store

STUDIES: dict[str, Study] = {
    study.name: study for study in (STRESS, HUNT, LOGS, VALIDATION, REPLAY, QA, PREFIXES, ROLEPLAY)
}


def study_of(store: Store) -> Study:
    """A run that was stopped before it stored its study is read as plain dialogues."""
    name = RunSettings.of(store).study or LOGS.name
    if name not in STUDIES:
        raise InputError(
            f'{store.folder} holds a study of the kind "{name}", which this Duress does not know. '
            "Upgrade Duress."
        )
    return STUDIES[name]


def read_run(
    store: Store, judge: str | None = None, *, prose: bool = True, scope: Scope | None = None
) -> RunView:
    return RunView(store, study_of(store), judge, prose=prose, scope=scope)


@contextmanager
def open_run(
    folder: Path,
    judge: str | None = None,
    *,
    prose: bool = False,
    to_write: bool = False,
    for_rates: bool = True,
) -> Iterator[RunView]:
    """By the run's own judge, unless another is named.

    Reading leaves the file as it is, so that a baseline in git, or a colleague's run from an older
    release, is not upgraded by a look at it.

    A run that gives no rates is refused, unless the caller takes none and says so.
    """
    with Store(folder, upgrade=to_write) as store:
        if for_rates and (why := study_of(store).why_no_rates):
            raise InputError(f"{store.folder} holds {why}.")
        yield read_run(store, judge, prose=prose)
