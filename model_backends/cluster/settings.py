"""Where the cluster is, and the environment in which Ray runs."""

import os
import re
import socket
import sys
from pathlib import Path

from model_backends.chat import ModelError

CORES = "DURESS_RAY_CORES"
_USUAL_CORES = 4
_USUAL_PORT = 6379

# A key's variable can have any name, so we list what may pass and not what may not.
_PASSED = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|(DY)?LD_LIBRARY_PATH|(CUDA|HIP|ROCR)_VISIBLE_DEVICES"
    r"|HF_(HOME|ASSETS_CACHE|ENDPOINT|HUB_\w+)|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE"
    r"|(?i:(HTTPS?|ALL|NO)_PROXY)|RAY_\w+"
)
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # Some heads report even that statistics are off.
    # Else Ray finds its own address by opening a socket towards 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_IMPATIENT = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": "5",
    "RAY_gcs_server_request_timeout_seconds": "15",
}


def locate(typed: str) -> str:
    """`local`, `auto`, or a HOST:PORT at which something listens."""
    typed = typed.strip()
    if typed.lower() in ("local", "auto"):
        return typed.lower()
    found = re.fullmatch(r"([\w.-]+|\[[\w:]+\])(?::(\d{1,5}))?", typed)
    if not found or not 0 < (port := int(found[2] or _USUAL_PORT)) < 2**16:
        raise ModelError(
            "--ray takes `local`, `auto`, or the HOST:PORT that `ray start --head` printed."
        )
    address = f"{found[1]}:{port}"
    try:
        socket.create_connection((found[1].strip("[]"), port), timeout=5).close()
    except (OSError, UnicodeError):
        raise ModelError(
            f"Nothing answers at {address}. Start a cluster there with `ray start --head`, "
            "or use --ray local."
        ) from None
    return address


def cores_per_worker() -> int:
    typed = os.environ.get(CORES, "").strip() or str(_USUAL_CORES)
    if not re.fullmatch(r"[1-9][0-9]{0,3}", typed):
        raise ModelError(f"{CORES} is not a number of cores. Set it to 1 or more, or unset it.")
    return int(typed)


def joining() -> dict[str, str]:
    """The environment in which to join a cluster."""
    passed = {name: value for name, value in os.environ.items() if _PASSED.fullmatch(name)}
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return _IMPATIENT | passed | _QUIET | {"PYTHONPATH": path}


def starting(home: Path) -> dict[str, str]:
    """The environment in which to start one on loopback. `home` is an empty, private folder."""
    from huggingface_hub import constants

    # Even with statistics off, a head asks three clouds' metadata addresses where it is running,
    # unless it finds this file (`get_cluster_config_to_report`).
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    models = {
        name: getattr(constants, name) for name in ("HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE")
    }
    usual = {name: value for name, value in joining().items() if _IMPATIENT.get(name) != value}
    return (
        usual
        | {name: os.path.abspath(folder) for name, folder in models.items()}
        | {"HOME": str(home), "RAY_AUTH_MODE": "token"}
        | {"RAY_worker_niceness": "0"}  # At Ray's 15, any other program would starve the models.
    )
