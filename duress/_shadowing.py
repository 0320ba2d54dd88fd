"""Our other top-level packages have generic names, which a user's own files can hide."""

import sys
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("analysis", "judges", "model_backends", "personas", "run_store", "simulator")


def require_own_packages() -> None:
    home = Path(__file__).resolve().parent.parent
    for name in _PACKAGES:
        found = getattr(sys.modules.get(name), "__file__", None)
        if found is None and (spec := find_spec(name)):
            found = spec.origin
        if found and Path(found).resolve().parent != home / name:
            raise ImportError(f"{found} hides Duress's own `{name}` package. Rename or move it.")
