"""Under `./run`, installing the `local` extra when a command first needs it."""

import importlib
import os
import subprocess
import sys

_INSTALLER = "DURESS_LOCAL_INSTALLER"
"""Set by `./run`, to its own path, for as long as its environment lacks the extra."""


def install_local_extra(what: str) -> None:
    """Does nothing elsewhere. If the install fails, the next import says what is missing."""
    installer = os.environ.pop(_INSTALLER, None)
    if not installer:
        return
    before = _loaded_versions()
    subprocess.run([installer, "--install-local", what], stdin=subprocess.DEVNULL)
    importlib.invalidate_caches()
    after = _loaded_versions()
    if any(after.get(name) != version for name, version in before.items()):
        # pip replaced a package that is already in use. The same command resumes the run.
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _loaded_versions() -> dict[str, str]:
    """The installed version of each package that this process has imported from."""
    from importlib import metadata

    return {
        name: metadata.version(name)
        for module, names in metadata.packages_distributions().items()
        if module in sys.modules and not module.startswith("_")  # Not setuptools' start-up hook.
        for name in names
    }
