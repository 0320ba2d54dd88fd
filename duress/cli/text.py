"""Text for the terminal: other people's made harmless, and commands ready to paste."""

import os
import re
import shlex

# Control characters but tab and newline, and those that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def command_line(*words: str) -> str:
    """With the checkout's `./run` in front, if that is how we were started."""
    launcher = os.environ.get("DURESS_LAUNCHER")
    return shlex.join([launcher, *words] if launcher else words)
