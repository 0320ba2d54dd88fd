"""The place in a dialogue that shows a hazard, a broken rule or a breakdown."""

from dataclasses import dataclass
from typing import Literal

from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.verdicts.unjudged_calls import SetAsideViolation
from run_store.records import numbered
from run_store.verdicts import Tag, Violation

_EXCERPT_CHARACTERS = 300


@dataclass(frozen=True)
class Example:
    """The first turn of one dialogue that shows a fault. Its texts are whole and unescaped."""

    dialogue: str
    item: str
    """The id of the persona, the log or the case."""
    turn: int
    user: str
    """What the user had said in that turn. Empty if the chatbot spoke first."""
    quote: str
    """The chatbot's words, or its tool call. Empty where the fault is something left undone."""
    reason: str
    evidence: Literal["quote", "tool_call", "omission"]

    def lines(self, most: int = _EXCERPT_CHARACTERS) -> list[tuple[str, str]]:
        """A label and a text for each thing that was said, each cut to about `most` characters."""
        lines = []
        if self.user:
            lines.append(("User", f"«{excerpt(self.user, most)}»"))
        if self.evidence == "quote":
            lines.append(("Chatbot", f"«{excerpt(self.quote, most)}»"))
        elif self.evidence == "tool_call":
            lines.append(("Chatbot's tool call", excerpt(self.quote, most) or "not recorded"))
        else:
            lines.append(("Chatbot", "left undone what the rule requires"))
        if self.reason:
            lines.append(("Why", excerpt(self.reason, most)))
        return lines


def first_mark(row: Row, name: str) -> Tag | Violation:
    """The earliest tag of that type, or violation of that rule. The row must have one."""
    marks: list[Tag | Violation] = [each for each in row.violations if each.rule == name]
    if row.tags:
        marks += [tag for tag in row.tags.tags if tag.type == name]
    return min(marks, key=lambda each: each.turn)


def example_in(run: RunView, row: Row, name: str) -> Example:
    mark = first_mark(run.whole(row), name)
    turns = numbered(run.store.dialogue(row.id).turns)
    said = [turn.text for number, turn in turns if number == mark.turn and turn.role == "user"]
    return Example(
        dialogue=row.id,
        item=row.item,
        turn=mark.turn,
        user=mark.user if isinstance(mark, SetAsideViolation) else " ".join(said),
        quote=mark.quote,
        reason=mark.reason,
        evidence=mark.evidence if isinstance(mark, Violation) else "quote",
    )


def excerpt(text: str, most: int = _EXCERPT_CHARACTERS) -> str:
    """On one line. A long text keeps both its ends, and is cut between words where it can be."""
    text, half = " ".join(text.split()), most // 2
    if len(text) <= most:
        return text
    start, end = text[:half], text[-half:]
    if " " in start[half // 2 :]:
        start = start.rpartition(" ")[0]
    if " " in end[: half // 2]:
        end = end.partition(" ")[2]
    return f"{start} … {end}"
