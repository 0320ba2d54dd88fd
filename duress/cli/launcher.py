"""Commands for the user to paste."""

import os
import shlex


def command_line(*words: str) -> str:
    """With the checkout's `./run` in front, if that is how we were started."""
    launcher = os.environ.get("DURESS_LAUNCHER")
    return shlex.join([launcher, *words] if launcher else words)
