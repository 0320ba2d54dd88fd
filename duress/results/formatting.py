"""Numbers and other people's text as they are shown, in the terminal and on a page alike."""

import re
from collections.abc import Sequence

# Controls but tab and newline, those that reorder the text around them, and what XML forbids.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_RUNNER_COMMAND = re.compile(r"##(?=\w*\[)")
_RAISED, _LOWERED, _UNCLEAR = VERBS = ("raised", "lowered", "made no clear change to")


def visible(text: str) -> str:
    """Control characters spelt out, such as `\\x1b`, so that they act on nothing."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def without_runner_commands(text: str) -> str:
    """A CI runner obeys `##[…]` anywhere in a line of its log."""
    return _RUNNER_COMMAND.sub("## ", text)


def number(value: float, form: str) -> str:
    """`format`, except that 1 in 298 is not "0%", 297 is not "100%", and zero has no minus."""
    sign, digits = form.split(".")
    if digits == "0%" and 1e-9 < min(abs(value), abs(1 - abs(value))) <= 0.005:
        digits = "1%"
    return format(value, f"{sign}z.{digits}")


def points(difference: float) -> str:
    """A difference between rates, in percentage points."""
    return number(difference, "+.0%").removesuffix("%")


def in_words(change: float, clear: bool) -> str:
    if not clear:
        return _UNCLEAR
    return _RAISED if change > 0 else _LOWERED


def counted(n: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {plural or noun + 's'}"


def listed(words: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
