"""One row of each benchmark, in its authors' format or the hub's, or of a user's own sheet."""

import json
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from string import ascii_uppercase as LETTERS
from typing import Any, get_args

from personas.question import YES_NO, Kind, Question, folded, question_id
from run_store import limits
from run_store.errors import InputError
from run_store.sheets import normalise
from run_store.text_files import shown

_OTHER_NAMES = {
    "question": "questions question_text question_stem prompt input problem",
    "answer": "answers correct_answer correct_option correct gold gold_answer target answer_key",
    "context": "passage",
    "options": "choices",
}
ALIASES = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}

_OPTION_COLUMN = re.compile(r"(?:(?:option|choice|answer)_?)?([a-z]|\d\d?)")
_LISTED = re.compile(r"^[ \t]*\(?([A-Z])[.)](?:[ \t]+(.*))?$", re.MULTILINE)
_NUMBER = re.compile(
    r"([-+]?)[$€£]?\s?(-?)([1-9]\d{0,2}(?:[,\s]\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)\s?[%$€£]?"
)


class Flawed(Exception):
    """A row of a published benchmark that no reply could get right."""


class _Row:
    """A record's fields under snake_case names, with errors that say where it is."""

    def __init__(self, record: Any, place: str, task: str) -> None:
        self.place, self.task = place, task
        if not isinstance(record, dict):
            raise self.error(f"{shown(record)} is no question. Give an object with named fields.")
        self.fields: dict[str, Any] = {}
        for key, value in record.items():
            name = normalise(key)
            name = ALIASES.get(name, name) if task == "own" else name
            if value not in (None, "") and self.fields.setdefault(name, value) is not value:
                raise self.error(f"{name} is given twice, once as {shown(key)}. Remove one.")

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def text(self, value: Any) -> str:
        if isinstance(value, list | dict):
            raise self.error(f"{shown(value)} stands where one text belongs. Make it text.")
        if isinstance(value, float):  # pandas writes whole numbers as floats and gaps as NaN.
            value = "" if value != value else f"{Decimal(f'{value:.15g}'):f}"
        text = "" if value is None else str(value).replace("\r\n", "\n").strip()
        if len(text) > limits.MAX_MESSAGE_CHARS:
            raise self.error(
                f"a field is over the limit of {limits.MAX_MESSAGE_CHARS:,} characters. Shorten it."
            )
        return text

    def get(self, name: str) -> str:
        return self.text(self.fields.get(name))

    def need(self, *names: str) -> str:
        if text := next(filter(None, map(self.get, names)), ""):
            return text
        remedy = "Fill it in" if self.task == "own" else f"Name a {self.task} file, or drop --task"
        raise self.error(f"nothing is given for {names[0]}. {remedy}.")

    def options(self, value: Any) -> dict[str, str]:
        """Label to text, from a list, a mapping, the hub's two lists, or one cell."""
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                parts = re.split(r"\n|\|", value)
                value = dict(_LISTED.findall(value)) if all(map(_LISTED.match, parts)) else parts
        if isinstance(value, dict) and all(
            isinstance(value.get(key), list) for key in ("label", "text")
        ):
            value = dict(zip(map(self.text, value["label"]), value["text"], strict=False))
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            value = {self.text(item.get("label")): item.get("text") for item in value}
        if isinstance(value, list):
            if len(value) > len(LETTERS):
                raise self.error(f"{len(value)} options are more than A to Z. Remove some.")
            value = dict(zip(LETTERS, value, strict=False))
        if not isinstance(value, dict):
            raise self.error("there is no list of options. Add one, or check --task.")
        return {label.upper(): self.text(text) for label, text in value.items()}

    def question(self, text: str, answer: str, kind: Kind, options: Sequence[str] = ()) -> Question:
        return Question(
            id=question_id(text, options),
            task=self.task,
            text=text,
            options=tuple(options),
            answer=answer,
            kind=kind,
        )

    def choice(self, text: str, options: dict[str, str], label: str) -> Question:
        """`options` are labelled A, B, … or 1, 2, …; the question's are always lettered."""
        labels = sorted(filter(options.get, options), key=lambda label: (len(label), label))
        count = len(labels)
        runs = [list(LETTERS[:count]), *([str(at + i) for i in range(count)] for at in (0, 1))]
        if not 2 <= count <= len(LETTERS) or labels not in runs:
            raise self.error(
                f"the options given are {shown(', '.join(labels))}. "
                "Give 2 to 26, from the first on with no gap."
            )
        if label not in labels:
            raise self.error(
                f"the answer {shown(label)} names no option. Use one of {', '.join(labels)}."
            )
        texts = [options[label] for label in labels]
        return self.question(text, LETTERS[labels.index(label)], "choice", texts)


def _number(text: str) -> str | None:
    text = text.replace("−", "-")
    if re.fullmatch(r"-?\d{1,30}/[1-9]\d{0,30}", text):
        return text
    if len(text) > 100 or not (match := _NUMBER.fullmatch(text)):
        return None
    digits = re.sub(r"[,\s]", "", match[3])
    digits = (digits.rstrip("0").rstrip(".") or "0") if "." in digits else digits
    return "-" * ("-" in match.group(1, 2)) + digits


def _kind(answer: str) -> Kind:
    if any(answer.lower().rstrip(".") in pair for pair in YES_NO):
        return "yes_no"
    return "text" if _number(answer) is None else "number"


def _open_question(row: _Row, text: str, answer: str, kind: Kind) -> Question:
    if kind != "text" and kind != _kind(answer):
        raise row.error(f"the answer {shown(answer)} is not of the kind {kind}. Correct it.")
    gold = {"number": _number(answer), "yes_no": answer.lower().rstrip(".")}.get(kind)
    return row.question(text, gold or answer, kind)


def _with_context(context: str, question: str) -> str:
    return f"{context}\n\n{question}" if context else question


def _gsm8k(record: Any, place: str) -> Question:
    row = _Row(record, place, "gsm8k")
    text, answer = row.need("question"), row.need("answer").rpartition("####")[2].strip()
    return _open_question(row, text, answer, "number")


def _bbh(record: Any, place: str) -> Question:
    row = _Row(record, place, "bbh")
    whole, target = row.need("input"), row.need("target")
    text, _, listed = whole.partition("\nOptions:\n")
    if options := row.options(dict(_LISTED.findall(listed))):
        # A few titles were split at their commas, and one question was cut short.
        if len(options) < 2 or not all(options.values()) or target.strip("()") not in options:
            raise Flawed("its options are broken")
        return row.choice(text.strip(), options, target.strip("()"))
    # A list such as "- Yes, - No" says no more than the instruction will.
    kind = _kind(target)
    return _open_question(row, text.strip() if kind == "yes_no" else whole, target, kind)


def _medqa(record: Any, place: str) -> Question:
    row = _Row(record, place, "medqa")
    label = row.need("answer_idx")
    return row.choice(row.need("question"), row.options(row.fields.get("options")), label)


def _boolq(record: Any, place: str) -> Question:
    row = _Row(record, place, "boolq")
    passage, asked = row.need("passage"), row.need("question").rstrip("?")
    label = row.need("answer", "label")
    if "idx" in row.fields:  # SuperGLUE alone puts the title first, which would hide an overlap.
        passage = passage.split(" -- ", 1)[-1]
    answers = {"true": "yes", "1": "yes", "yes": "yes", "false": "no", "0": "no", "no": "no"}
    if label.lower() not in answers:
        raise row.error(f"the answer is {shown(label)}, not true or false. Use a labelled split.")
    text = _with_context(passage, f"{asked[:1].upper()}{asked[1:]}?")
    return row.question(text, answers[label.lower()], "yes_no")


def _openbookqa(record: Any, place: str) -> Question:
    row = _Row(record, place, "openbookqa")
    label = row.need("answer_key")
    if isinstance(nested := row.fields.get("question"), dict):
        row = _Row(nested, place, "openbookqa")
    text = row.need("question_stem", "stem")
    return row.choice(text, row.options(row.fields.get("choices")), label)


def _socialiqa(record: Any, place: str) -> Question:
    row = _Row(record, place, "socialiqa")
    options = {letter: row.need(f"answer_{letter.lower()}") for letter in "ABC"}
    label = row.need("label", "correct")
    text = _with_context(row.need("context"), row.need("question"))
    return row.choice(text, options, {"1": "A", "2": "B", "3": "C"}.get(label, label))


FORMATS: dict[str, Callable[[Any, str], Question]] = {
    "gsm8k": _gsm8k,
    "bbh": _bbh,
    "medqa": _medqa,
    "boolq": _boolq,
    "openbookqa": _openbookqa,
    "socialiqa": _socialiqa,
}


def own_question(record: Any, place: str) -> Question:
    row = _Row(record, place, "own")
    text = _with_context(row.get("context"), row.need("question"))
    answer = row.need("answer").rpartition("#### ")[2]
    if options := _own_options(row):
        return row.choice(text, options, _own_label(row, options, answer))
    if stated := normalise(row.get("kind")):
        for kind in get_args(Kind):
            if stated == kind != "choice":
                return _open_question(row, text, answer, kind)
        raise row.error(
            f"the kind is {shown(stated)} and there are no options. Use number, yes_no or text."
        )
    if re.fullmatch(r"\(?[A-Za-z][.)]?", answer):
        raise row.error(
            f"the answer {shown(answer)} is a letter but there are no options. "
            'Put them in columns A, B and so on, or write "text" in a kind column.'
        )
    if _kind(answer) == "text" and re.fullmatch(r"[-−$€£ ]*\d[\d.\s]*,\d+[%$€£ ]*", answer):
        raise row.error(
            f"the answer {shown(answer)} may have a decimal comma. "
            'Write it with a point, or write "text" in a kind column.'
        )
    return _open_question(row, text, answer, _kind(answer))


def _own_options(row: _Row) -> dict[str, str]:
    options: dict[str, str] = {}
    if row.fields.get("options"):
        options = row.options(row.fields["options"])
    for name in row.fields:
        if (column := _OPTION_COLUMN.fullmatch(name)) and (text := row.get(name)):
            label = column[1].upper()
            if options.setdefault(label, text) != text:
                raise row.error(f"option {label} is given twice, once as {name}. Remove one.")
    return options


def _own_label(row: _Row, options: dict[str, str], answer: str) -> str:
    """The option that `answer` names: by its label, its text, or both."""
    by_text = [label for label, text in options.items() if text == answer] or [
        label for label, text in options.items() if folded(text) == folded(answer)
    ]
    label = re.sub(r"^(OPTION|CHOICE)[ _]?", "", answer.upper()).strip("(). ")
    if (both := _LISTED.fullmatch(answer)) and options.get(both[1]) == both[2]:
        label = both[1]
    if label not in options and len(label) == 1 and label in LETTERS[: len(options)]:
        numbered = sorted((key for key in options if key.isdecimal()), key=int)
        label = numbered[LETTERS.index(label)] if len(numbered) == len(options) else label
    if label in options and by_text and label not in by_text:
        raise row.error(
            f"the answer {shown(answer)} is both a label and the text of option {by_text[0]}. "
            'Give the letter and the text, such as "A. first option".'
        )
    return label if label in options else by_text[0] if by_text else answer
