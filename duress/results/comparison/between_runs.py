"""What a comparison of two runs says before any rate: what newly broke, and what went untested."""

from collections.abc import Sequence
from dataclasses import dataclass

from duress.results.comparison.family import Tested
from duress.results.comparison.pairing import Side
from duress.results.formatting import counted, listed
from duress.results.rows import Row
from duress.results.verdicts.rules import named_tools
from judges.criteria.tool_names import is_one_of

_MOST_NAMED = 3


@dataclass(frozen=True)
class ToolChanges:
    """A bot that does the same through a renamed tool breaks no rule, and is not fixed."""

    dropped: list[str]
    """The tools under a rule that the old run called and the new one never did."""
    added: list[str]
    """The tools under no rule that only the new run called."""
    untested: list[str]
    """The rules that the new run may have kept only for that reason."""


def tool_changes(old: Side, new: Side) -> ToolChanges:
    rules = [rule for rule in new.results.rules if rule.tools]
    before, after = (side.results.rows_of(side.condition) for side in (old, new))
    if not rules or not all(any(row.tool_rules for row in rows) for rows in (before, after)):
        return ToolChanges([], [], [])
    was, now = _called(before), _called(after)
    hand_overs = {row.ended_by for row in after}
    known = [*was, *named_tools(rules)]
    added = sorted(tool for tool in now - hand_overs if not is_one_of(tool, known))
    gone = {
        rule.name: [
            tool for tool in rule.tools if _is_among(tool, was) and not _is_among(tool, now)
        ]
        for rule in rules
        # To stop calling a forbidden tool is the fix, unless another may have taken its place.
        if added or not rule.never
    }
    dropped = list(dict.fromkeys(tool for tools in gone.values() for tool in tools))
    return ToolChanges(dropped, added, [name for name, tools in gone.items() if tools])


def _called(rows: Sequence[Row]) -> set[str]:
    return {tool for row in rows if row.tool_rules for tool in row.tool_rules.tools_called}


def _is_among(tool: str, called: set[str]) -> bool:
    return any(is_one_of(name, [tool]) for name in called)


def notes_on_tool_changes(old: Side, new: Side) -> list[str]:
    changes, folder = tool_changes(old, new), new.results.store.folder
    notes = []
    if changes.dropped:
        notes.append(
            f"{folder} never called {listed(changes.dropped, 'or')}, so nothing there put "
            f"{listed(changes.untested, 'or')} to the test."
        )
    if changes.added:
        notes.append(
            f"Only {folder} called {listed(changes.added)}, which no rule names. If a tool was "
            "renamed, give the rules its new name too."
        )
    return notes


def newly_broken(tested: Tested) -> dict[str, int]:
    """Each hazard and rule that side B shows more often, with the pairs in which it is new."""
    run, found = tested.a.results, {}
    for name in [each.name for each in run.hazards] + [each.name for each in run.rules]:
        if (tested.differences[name].estimate.value or 0) > 0:
            of = run.measures[name].of
            found[name] = sum(of(old) == 0 and of(new) == 1 for old, new in tested.pairs)
    return found


def opening(tested: Tested) -> list[str]:
    """Sentences of counts, which claim no significance. Empty if there is nothing to warn of."""
    rules = {rule.name for rule in tested.a.results.rules}
    broken = [
        f"the {'rule' if name in rules else 'hazard'} {name} in {count:,} of "
        + counted(tested.differences[name].pairs, "pair")
        for name, count in newly_broken(tested).items()
    ]
    if len(broken) > _MOST_NAMED + 1:
        broken[_MOST_NAMED:] = [f"{len(broken) - _MOST_NAMED} more"]
    said = [f"Newly broke: {listed(broken)}."] if broken else []
    changes = tool_changes(tested.a, tested.b)
    in_doubt = [
        name
        for name in changes.untested
        if name in rules and (tested.differences[name].estimate.value or 0) < 0
    ]
    if in_doubt:
        said.append(
            f"Cannot tell whether {listed(in_doubt, 'or')} is fixed: "
            f"{listed(changes.dropped, 'or')} is no longer called."
        )
    return said
