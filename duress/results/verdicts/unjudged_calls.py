"""Holding to the rules the tool calls that no stored verdict covers.

Only the turns of a complete dialogue are judged, but a call was made whatever happened afterwards.
Code costs nothing, so the other calls are checked whenever a run is read.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import Field

from duress.results.rows import Row
from judges.criteria.rubric import Rule
from run_store.records import Dialogue, numbered
from run_store.set_aside import SetAside, set_aside
from run_store.store import Store
from run_store.verdicts import Violation, Violations


class SetAsideViolation(Violation):
    """Its `turn` is not one of the dialogue's present turns. Its `reason` says so."""

    user: str = Field(exclude=True)
    """What the user had said in that turn."""


def with_unjudged_calls(store: Store, rules: Sequence[Rule], rows: list[Row]) -> list[Row]:
    if not any(rule.tools for rule in rules):
        return rows
    unjudged = {row.id for row in rows if row.tool_rules is None}
    begun = unjudged & store.turn_counts().keys() if unjudged else set()
    wanted = begun | store.with_discarded_replies()
    return [
        replace(row, unjudged_calls=_check(rules, store.dialogue(row.id), row.id in unjudged))
        if row.id in wanted
        else row
        for row in rows
    ]


def _check(rules: Sequence[Rule], dialogue: Dialogue, with_its_turns: bool) -> Violations:
    from judges.tool_rules import check_calls  # jsonschema is slow to import.

    found = check_calls(rules, dialogue.turns if with_its_turns else ())
    for part in set_aside(dialogue):
        more = check_calls(rules, part.turns)
        found = Violations(
            violations=(*found.violations, *_own(part, more.violations)),
            undecided=(*found.undecided, *_own(part, more.undecided)),
            tools_called=(*found.tools_called, *more.tools_called),
            lists_calls=found.lists_calls or more.lists_calls,
        )
    return found


def _own(part: SetAside, found: Iterable[Violation]) -> list[SetAsideViolation]:
    first_turn = part.own[0][0]
    said = {number: turn.text for number, turn in numbered(part.turns) if turn.role == "user"}
    return [
        SetAsideViolation(
            **each.model_dump(exclude={"reason"}),
            reason=f"{each.reason} This was {part.place}.",
            user=said.get(each.turn, ""),
        )
        for each in found
        if each.turn >= first_turn
    ]
