"""Other people's text, made fit for a page, an SVG or a LaTeX file."""

import re

# Controls but tab and newline, those that reorder the text around them, and what XML forbids.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Control characters spelt out as the terminal spells them, such as `\\x1b`."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
