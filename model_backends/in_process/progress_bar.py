"""Progress of a download or a conversion: a bar in a terminal, plain lines when piped."""

import io
import sys
from typing import Any

from huggingface_hub.utils.tqdm import tqdm

_SECONDS_BETWEEN_LINES = 30


def progress_bar(task: str) -> Any:
    """A class for the `tqdm_class` of transformers and the hub, labelled `task`.

    The hub's own bar is labelled with the end of a URL, and shows nothing in a log.
    `HF_HUB_DISABLE_PROGRESS_BARS` turns this one off too.
    """

    class Bar(tqdm):
        def __init__(self, *args: Any, **settings: Any) -> None:
            self._piped = not sys.stderr.isatty()
            settings |= {"desc": task, "disable": False}
            if self._piped:
                settings |= {
                    "file": io.StringIO(),  # Takes what would move the cursor.
                    "bar_format": "{desc}: {n_fmt} of {total_fmt}{unit}, {remaining} left",
                    "mininterval": _SECONDS_BETWEEN_LINES,
                    "miniters": 1,
                }
            super().__init__(*args, **settings)

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if not self._piped:
                super().display(msg, pos)
            elif msg is None:
                sys.stderr.write(f"{self}\n".replace(", ? left", ""))

    return Bar
