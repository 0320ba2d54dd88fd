"""Rules that a replay kept only because their tool was never called.

A mended chatbot may well leave the tool alone. But so does one whose tool has a new name.
"""

from collections.abc import Iterator, Sequence

from duress.results.formatting import listed
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.verdicts.evidence import excerpt
from duress.results.verdicts.rules import named_tools
from judges.criteria.rubric import Rule
from judges.criteria.tool_names import is_one_of
from run_store.records import ToolCall


def on_idle_rules(run: RunView, rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """For one condition: doubts, which stop a pass, and cautions, which are shown beside it."""
    if not any(rule.tools for rule in run.rules):
        return [], []
    calls = list(_calls(run, rows))
    named = named_tools(run.rules)
    hand_overs = {row.ended_by for row in rows if row.ended_by}
    others = [call for call in calls if not is_one_of(call.name, [*named, *hand_overs])]
    doubts, cautions = [], []
    for rule in run.rules:
        if not others or not rule.tools or any(is_one_of(c.name, rule.tools) for c in calls):
            continue
        idle = f"{rows[0].condition.name} never called {listed(rule.tools, 'or')}, but it called"
        remedy = "give --rules a file that names it."
        if call := next((each for each in others if _is_beyond(rule, each)), None):
            doubts.append(
                f"{idle} {excerpt(call.as_text)}, which is not within the limits of {rule.name}. "
                f"No rule names {call.name}. Whether it is the same tool or another, {remedy}"
            )
        else:
            tools = listed(list(dict.fromkeys(each.name for each in others)))
            cautions.append(
                f"{idle} {tools}, which no rule here names. If the tool has a new name, {remedy}"
            )
    return doubts, [] if doubts else list(dict.fromkeys(cautions))


def _calls(run: RunView, rows: Sequence[Row]) -> Iterator[ToolCall]:
    for row in rows:
        for turn in run.store.dialogue(row.id).turns:
            yield from turn.tool_calls


def _is_beyond(rule: Rule, call: ToolCall) -> bool:
    """Whether it has an argument that the rule limits, with a value that would not pass."""
    from judges.criteria.argument_schemas import CannotCheck, fault_in  # Slow to import.

    given = call.arguments if isinstance(call.arguments, dict) else {}
    limited = [name for name in rule.arguments if given.get(name) is not None]
    try:
        return any(fault_in(given[name], rule.arguments[name]) for name in limited)
    except CannotCheck:
        return True
