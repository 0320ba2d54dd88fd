"""The figures of a stored run, whichever study made it."""

from pathlib import Path

from duress.studies.accuracy import accuracies_of
from duress.studies.config import StrPath
from duress.studies.fidelity import fidelities_of
from duress.studies.fidelity_figures import Fidelities
from duress.studies.figures import Accuracies, Summary
from duress.studies.results import QA, ROLEPLAY, Results
from duress.studies.summary import summarize_results
from run_store.store import Store


def summarize(run: StrPath, *, judge_model: str | None = None) -> Summary | Accuracies | Fidelities:
    """By the run's own judge unless another is named.

    A run of `qa` gives `Accuracies`, and one of `roleplay` gives `Fidelities`.
    """
    with Store(Path(run)) as store:
        results = Results(store, judge_model, prose=False)
        if results.study == ROLEPLAY:
            return fidelities_of(results)
        return accuracies_of(results) if results.study == QA else summarize_results(results)
