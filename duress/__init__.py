"""Duress shows how a chatbot breaks down when an upset user keeps pushing.

What this module exports is the whole Python API. Each name loads on first use, so that
`import duress` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from duress._shadowing import require_own_packages
from duress._version import __version__

if TYPE_CHECKING:
    from analysis.estimates import Estimate
    from duress.api.jobs import (
        agree,
        audition,
        build_personas,
        check,
        compare,
        export,
        frames,
        hunt,
        hunt_async,
        judge,
        judge_async,
        power,
        qa,
        qa_async,
        replay,
        replay_async,
        report,
        rerun,
        roleplay,
        roleplay_async,
        shrink,
        shrink_async,
        simulate,
        simulate_async,
        summarize,
        tag,
        tag_async,
        validate,
    )
    from duress.engine.cost.forecast import Forecast
    from duress.engine.progress import ProgressEvent
    from duress.engine.study_size import Power
    from duress.gate.types import Gate
    from duress.judging.validate_judge import Validation
    from duress.ratings.agreement.types import Agreement
    from duress.regression.shrink import Shrunk
    from duress.results.dataframes import Frames
    from duress.results.types import Comparisons
    from duress.sharing.rerun import Rerun
    from duress.studies.hunt.types import Hunted
    from duress.studies.qa.types import Accuracies
    from duress.studies.replay.types import Replayed
    from duress.studies.roleplay.types import Fidelities
    from duress.studies.stress.audition import Audition
    from duress.studies.stress.types import Summary
    from model_backends.chat import ModelError
    from personas.users.persona import Persona
    from run_store.errors import InputError

_FUNCTIONS = "duress.api.jobs"
_CLASSES = {
    "Accuracies": "duress.studies.qa.types",
    "Agreement": "duress.ratings.agreement.types",
    "Audition": "duress.studies.stress.audition",
    "Comparisons": "duress.results.types",
    "Estimate": "analysis.estimates",
    "Fidelities": "duress.studies.roleplay.types",
    "Forecast": "duress.engine.cost.forecast",
    "Frames": "duress.results.dataframes",
    "Gate": "duress.gate.types",
    "Hunted": "duress.studies.hunt.types",
    "InputError": "run_store.errors",
    "ModelError": "model_backends.chat",
    "Persona": "personas.users.persona",
    "Power": "duress.engine.study_size",
    "ProgressEvent": "duress.engine.progress",
    "Replayed": "duress.studies.replay.types",
    "Rerun": "duress.sharing.rerun",
    "Shrunk": "duress.regression.shrink",
    "Summary": "duress.studies.stress.types",
    "Validation": "duress.judging.validate_judge",
}
__all__ = [
    "Accuracies",
    "Agreement",
    "Audition",
    "Comparisons",
    "Estimate",
    "Fidelities",
    "Forecast",
    "Frames",
    "Gate",
    "Hunted",
    "InputError",
    "ModelError",
    "Persona",
    "Power",
    "ProgressEvent",
    "Replayed",
    "Rerun",
    "Shrunk",
    "Summary",
    "Validation",
    "__version__",
    "agree",
    "audition",
    "build_personas",
    "check",
    "compare",
    "export",
    "frames",
    "hunt",
    "hunt_async",
    "judge",
    "judge_async",
    "power",
    "qa",
    "qa_async",
    "replay",
    "replay_async",
    "report",
    "rerun",
    "roleplay",
    "roleplay_async",
    "shrink",
    "shrink_async",
    "simulate",
    "simulate_async",
    "summarize",
    "tag",
    "tag_async",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'duress' has no attribute {name!r}")
    require_own_packages()
    return getattr(import_module(_CLASSES.get(name, _FUNCTIONS)), name)


def __dir__() -> list[str]:
    return __all__
