"""Commands for the user to paste."""

import os
import shlex


def command_line(*words: str) -> str:
    return with_launcher(shlex.join(words))


def with_launcher(command: str) -> str:
    """With the checkout's `./run` in front, if that is how we were started."""
    launcher = os.environ.get("DURESS_LAUNCHER")
    return f"{shlex.quote(launcher)} {command}" if launcher else command
