"""Replacing email addresses, phone numbers and card numbers before logs are stored or sent."""

import json
import re
import sys
from collections import Counter
from typing import Any

from duress.logs.ordering import TIME_KEYS
from duress.logs.unread import NOTED_CALL
from duress.logs.values import decoded
from model_backends.tools import UNREAD_CALL
from run_store.records import ToolCall, Turn

# Thai, Chinese, Japanese and Korean put no space between an address and the words beside it.
_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"
_LOCAL, _LABEL = rf"(?:{_LETTER}|[.%+-])", rf"(?:{_LETTER}|-)+"
_EMAIL = re.compile(
    rf"(?<!{_LOCAL}){_LOCAL}(?:{_LOCAL}|'){{0,200}}(?:[@＠]|%40){_LABEL}(?:\.{_LABEL})+"
)
_GAP = r"[\s.\u2010-\u2015-]{1,3}"
# With no check digit test: a mistyped card number gives nearly all of the real one away.
_CARD = re.compile(
    rf"(?<![\d+])(?:\d{{13,19}}|(?:\d{{4}}{_GAP}){{3}}\d{{1,7}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})"
    r"(?!\d)"
)
_SEVEN_DIGITS = re.compile(r"(?:\d\D{0,3}){7}")
_DATE_OR_AMOUNT = re.compile(
    r"(?<![\d+.-])(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d(?:[T ]\d\d:[\d:.]+)?"
    r"|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d|(?:19|20)\d\d ?[-–] ?(?:19|20)\d\d"
    r"|\d+\.\d\d?)(?![-.]?\d)"
)
_ANY_LENGTH = "DE"
"""A region whose numbers may have 4 to 15 digits, so that any country's national form is found."""


class Redactor:
    """For one conversation. Equal values get equal marks, such as `[email 1]`, so that a judge
    can still tell whether the chatbot used the one that the user gave."""

    def __init__(self) -> None:
        self._marks: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()

    def turn(self, turn: Turn) -> Turn:
        texts = {name: self.text(getattr(turn, name)) for name in ("text", "raw", "reasoning")}
        calls = tuple(map(self._call, turn.tool_calls))
        return turn.model_copy(update=texts | {"tool_calls": calls})

    def notes(self, turn: Turn) -> Turn:
        """Call it last: a mark's number is part of the text by which a stored log is known."""
        return turn.model_copy(update={"notes": tuple(map(self._note, turn.notes))})

    def _note(self, note: str) -> str:
        if not (call := NOTED_CALL.fullmatch(note)):
            return note
        arguments = self._value(call["arguments"])
        return f"{UNREAD_CALL}{self.text(call['name'])}({arguments}) at {self.text(call['path'])}"

    def fields(self, fields: dict[str, str]) -> dict[str, str]:
        """A time in seconds looks like a phone number, and is left as it is."""
        return {
            self.text(name): value if _is_time(name, value) else self.text(value)
            for name, value in fields.items()
        }

    def text(self, text: str) -> str:
        text = _EMAIL.sub(lambda found: self._mark("email", found[0].lower()), text)
        if not _SEVEN_DIGITS.search(text):
            return text
        return self._phones(_CARD.sub(lambda found: self._mark("card", _digits(found[0])), text))

    def _call(self, call: ToolCall) -> ToolCall:
        update = {"arguments": self._value(call.arguments), "result": self._value(call.result)}
        return call.model_copy(update=update)

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._value(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._value(each) for each in value]
        if isinstance(value, int) and (text := self.text(str(value))) != str(value):
            return text
        if not isinstance(value, str):
            return value
        if isinstance(inner := decoded(value), str):
            return self.text(value)
        # JSON text is redacted by its values, since an escape may hide what stands beside it.
        redacted = self._value(inner)
        return value if redacted == inner else json.dumps(redacted, ensure_ascii=False)

    def _phones(self, text: str) -> str:
        from phonenumbers import Leniency, PhoneNumberMatcher

        # Without its plus sign, a number is found even if its country code or length is wrong.
        masked = _DATE_OR_AMOUNT.sub(lambda found: "\n" * len(found[0]), text).replace("+", "\n")
        pieces, end = [], 0
        for found in PhoneNumberMatcher(masked, _ANY_LENGTH, Leniency.POSSIBLE, sys.maxsize):
            digits = _digits(found.raw_string)
            if len(digits) >= _least_digits(text, found.start, found.end):
                pieces += [text[end : found.start].removesuffix("+"), self._mark("phone", digits)]
                end = found.end
        return "".join([*pieces, text[end:]])

    def _mark(self, kind: str, value: str) -> str:
        if (kind, value) not in self._marks:
            self._counts[kind] += 1
            self._marks[kind, value] = f"[{kind} {self._counts[kind]}]"
        return self._marks[kind, value]


def _digits(text: str) -> str:
    return "".join(str(int(each)) for each in text if each.isdecimal())


def _least_digits(text: str, start: int, end: int) -> int:
    """More for what looks like an order number, as in `ORD12345678` or `7504069`."""
    beside = text[max(0, start - 1) : start] + text[end : end + 1]
    if text[start].isdecimal() and any(each.isascii() and each.isalpha() for each in beside):
        return 10
    return 8 if text[start:end].isdecimal() else 7


def _is_time(name: str, value: str) -> bool:
    named = name.rpartition(".")[2] in TIME_KEYS or name.endswith(("_time", "_at"))
    return named and value.replace(".", "", 1).isdecimal()
