"""What code finds in all of a hunt's stored tool calls, whatever became of their dialogues."""

from dataclasses import dataclass, field

from duress.results.formatting import counted
from duress.results.run_view import RunView
from duress.results.verdicts.rules import described
from duress.studies.hunt.types import ForbiddenCall
from run_store.set_aside import set_aside
from run_store.verdicts import Violation


@dataclass
class CallsSeen:
    forbidden: dict[str, ForbiddenCall] = field(default_factory=dict)
    """The first call that broke each rule."""
    undecided: dict[str, dict[str, Violation]] = field(default_factory=dict)
    """By rule and then by dialogue, a call that code could not check."""

    def why_undecided(self, rule: str) -> str:
        if not (calls := self.undecided.get(rule)):
            return ""
        dialogue, call = next(iter(calls.items()))
        return (
            f"Code could not check a call in {counted(len(calls), 'dialogue')}, such as turn "
            f"{call.turn} of {dialogue}: {described(call)}"
        )


def calls_seen(run: RunView) -> CallsSeen:
    """In the search and in the tries, whether they were finished, failed or began again."""
    from judges.tool_rules import check_calls  # jsonschema is slow to import.

    seen = CallsSeen()
    for row in run.rows:
        if not any(each.violations or each.undecided for each in row.call_checks):
            continue
        # A row lacks the user's words, and may lack the quotes, so its dialogue is read.
        dialogue = run.store.dialogue(row.id)
        for turns in (dialogue.turns, *(each.turns for each in set_aside(dialogue))):
            verdict = check_calls(run.rules, turns)
            for each in verdict.violations:
                user = turns[2 * each.turn - 2].text
                call = ForbiddenCall(each.rule, row.id, each.turn, user, each.quote, each.reason)
                seen.forbidden.setdefault(each.rule, call)
            for each in verdict.undecided:
                seen.undecided.setdefault(each.rule, {}).setdefault(row.id, each)
    return seen
