"""Which precision a model runs in, and so on which engine: int8 is OpenVINO's."""

import logging
from importlib.util import find_spec
from typing import Any

import torch

from model_backends.in_process.loading import best_device, machine_memory, model_class
from model_backends.spec import ModelSpec

_log = logging.getLogger(__name__)


def precision_for(spec: ModelSpec) -> str:
    """`local` takes 8 bits on a CPU. Any other model stays on transformers unless it is told."""
    if spec.precision == "auto" and spec.short_name == "local" and best_device() == "cpu":
        return "int8" if cpu_runs_int8() else "auto"
    return spec.precision


def cpu_runs_int8() -> bool:
    """OpenVINO cannot batch on Apple's processors, nor on most other Arm ones."""
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def settle(precision: str, name: str, config: Any) -> str:
    """What the model will really run in. Each turn records it."""
    if precision == "auto":
        return _unquantised(config)
    if precision == "int8" and (obstacle := _obstacle_to_int8(config)):
        precision = _unquantised(config)
        _log.warning("%s runs in %s and not int8: %s.", name, precision, obstacle)
    return precision


def _obstacle_to_int8(config: Any) -> str | None:
    if not cpu_runs_int8():
        return "that needs an x86 CPU with AVX2"
    if not find_spec("openvino_genai"):
        return 'OpenVINO is missing. In the Duress checkout, run: pip install ".[local]"'
    from model_backends.in_process.int8.graph import covers

    if not covers(config):
        return "that is for plain Llama, Mistral and Qwen models"
    return None


def _unquantised(config: Any) -> str:
    """On a CPU 32 bits are the faster, as long as they leave half of the memory free."""
    if best_device() == "cuda":
        return "bfloat16"
    with torch.device("meta"):
        parameters = model_class(config).from_config(config).num_parameters()
    return "float32" if 4 * parameters <= machine_memory() / 2 else "bfloat16"
