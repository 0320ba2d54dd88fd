"""Language models in 8 bits on a CPU, run by OpenVINO GenAI."""

import importlib
import sys

_TELEMETRY = "openvino_telemetry"


def _import_openvino_without_telemetry() -> None:
    """OpenVINO reports each import to an analytics service, unless it cannot import its client."""
    if _TELEMETRY in sys.modules:  # The program around Duress has made its own choice.
        return
    sys.modules[_TELEMETRY] = None  # type: ignore[assignment]
    try:
        importlib.import_module("openvino")
    finally:
        del sys.modules[_TELEMETRY]


_import_openvino_without_telemetry()
