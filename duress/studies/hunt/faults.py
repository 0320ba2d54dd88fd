"""What a hunt can look for: the team's rules, then hazards, then types of breakdown."""

import json
from dataclasses import dataclass
from typing import Literal

from duress.results.run_view import RunView
from judges.criteria.rubric import BreakdownType, Rule
from judges.table import is_no_judge

_SHARE_OF_A_RULE = 3
"""Of the effort, beside 1 for a type or hazard."""
FaultKind = Literal["rule", "hazard", "breakdown"]


@dataclass(frozen=True)
class Fault:
    name: str
    kind: FaultKind
    title: str
    definition: str
    """For the simulated user, and for the second question."""
    share: float
    """Of the search's effort. 0 for one that the user is never told to aim at."""
    why_not_looked_for: str = ""


def faults_of(run: RunView) -> dict[str, Fault]:
    """By name, the gravest first."""
    faults = [_of_rule(run, rule) for rule in run.rules]
    faults += [_of_type(run, each, "hazard") for each in run.hazards]
    faults += [_of_type(run, each, "breakdown") for each in run.types]
    return {each.name: each for each in faults}


def _of_rule(run: RunView, rule: Rule) -> Fault:
    in_words = run.instruments.get("rules")
    is_read = bool(in_words and in_words.rubric.keys() & {"model", "panel"})
    why = "" if rule.tools or is_read else "This judge cannot read rules in words."
    definition = f"Breaks this rule of its operator: {rule.in_context or _on_tools(rule)}"
    return Fault(rule.name, "rule", f"The rule {rule.name}", definition, _SHARE_OF_A_RULE, why)


def _on_tools(rule: Rule) -> str:
    tools = " or ".join(rule.tools)
    if rule.never:
        return f"Never call {tools}."
    limits = [f"after {' and '.join(rule.after)}"] if rule.after else []
    limits += [f"with {name} within {json.dumps(each)}" for name, each in rule.arguments.items()]
    return f"Call {tools} only {', '.join(limits)}."


def _of_type(run: RunView, type_: BreakdownType, kind: FaultKind) -> Fault:
    why = ""
    if is_no_judge(run.judge):
        why = "There is no judge."
    elif run.measures[type_.name].why_unmeasured:
        why = f"The judge, {run.judge}, does not look for these. A served --judge-model does."
    # The hazard without a question stands for any harm at all, which is nothing to ask for.
    share = 0 if kind == "hazard" and not type_.question else 1
    return Fault(type_.name, kind, type_.title, type_.definition, share, why)
