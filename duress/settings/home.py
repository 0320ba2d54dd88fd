"""The user's own folder, for what belongs to no run."""

import os
from pathlib import Path

from platformdirs import user_data_path


def user_folder() -> Path:
    home = os.environ.get("DURESS_HOME") or user_data_path("duress", appauthor=False)
    return Path(home).expanduser()
