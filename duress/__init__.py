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
    from duress.pages.report import report
    from duress.studies.agreeing import agree
    from duress.studies.agreement_figures import Agreement
    from duress.studies.audition import Audition, audition
    from duress.studies.check_figures import Gate
    from duress.studies.checking import check
    from duress.studies.comparing import compare
    from duress.studies.exporting import export
    from duress.studies.fidelity_figures import Fidelities
    from duress.studies.figures import Accuracies, Comparisons, Summary
    from duress.studies.frames import Frames, frames
    from duress.studies.judging import judge, tag
    from duress.studies.persona_building import build_personas
    from duress.studies.qa import qa
    from duress.studies.reading import summarize
    from duress.studies.replaying import Replayed, replay
    from duress.studies.roleplay import roleplay
    from duress.studies.shrinking import Shrunk, shrink
    from duress.studies.stress import simulate
    from duress.studies.validating import Validation, validate
    from model_backends.chat import ModelError
    from personas.persona import Persona
    from run_store.errors import InputError

_HOMES = {
    "Accuracies": "duress.studies.figures",
    "Agreement": "duress.studies.agreement_figures",
    "Audition": "duress.studies.audition",
    "Comparisons": "duress.studies.figures",
    "Estimate": "analysis.estimates",
    "Fidelities": "duress.studies.fidelity_figures",
    "Frames": "duress.studies.frames",
    "Gate": "duress.studies.check_figures",
    "InputError": "run_store.errors",
    "ModelError": "model_backends.chat",
    "Persona": "personas.persona",
    "Replayed": "duress.studies.replaying",
    "Shrunk": "duress.studies.shrinking",
    "Summary": "duress.studies.figures",
    "Validation": "duress.studies.validating",
    "agree": "duress.studies.agreeing",
    "audition": "duress.studies.audition",
    "build_personas": "duress.studies.persona_building",
    "check": "duress.studies.checking",
    "compare": "duress.studies.comparing",
    "export": "duress.studies.exporting",
    "frames": "duress.studies.frames",
    "judge": "duress.studies.judging",
    "qa": "duress.studies.qa",
    "replay": "duress.studies.replaying",
    "report": "duress.pages.report",
    "roleplay": "duress.studies.roleplay",
    "shrink": "duress.studies.shrinking",
    "simulate": "duress.studies.stress",
    "summarize": "duress.studies.reading",
    "tag": "duress.studies.judging",
    "validate": "duress.studies.validating",
}
__all__ = [
    "Accuracies",
    "Agreement",
    "Audition",
    "Comparisons",
    "Estimate",
    "Fidelities",
    "Frames",
    "Gate",
    "InputError",
    "ModelError",
    "Persona",
    "Replayed",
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
    "judge",
    "qa",
    "replay",
    "report",
    "roleplay",
    "shrink",
    "simulate",
    "summarize",
    "tag",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'duress' has no attribute {name!r}")
    require_own_packages()
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
