"""The rules that code can check on a dialogue's tool calls, with no model and no cost."""

from collections.abc import Collection, Iterator, Sequence

from judges.criteria.argument_schemas import CannotCheck, fault_in
from judges.criteria.rubric import Criteria, Rule
from judges.criteria.tool_names import is_one_of
from judges.criteria.written_calls import written_call
from judges.judge import JudgeInput
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from model_backends.tools import NO_TOOL_CALLS, UNREAD_CALL, UNREAD_TOOL_CALLS
from run_store.records import ToolCall, Turn, numbered
from run_store.verdicts import Instrument, Violation, Violations


class ToolRules:
    """Its instrument holds the run's whole policy, rules in words included."""

    model: ModelSpec | None = None

    def __init__(self, spec: ModelSpec | None, criteria: Criteria) -> None:
        rubric = {"rules": [rule.stored for rule in criteria.rules]}
        self.instrument = Instrument(kind="tool_rules", judge="code", rubric=rubric)
        self._rules = [rule for rule in criteria.rules if rule.tools]

    async def open(self, pool: ModelPool) -> None:
        pass

    def request(self, case: JudgeInput, seed: int) -> None:
        return None

    async def __call__(self, case: JudgeInput, seed: int) -> Violations:
        return check_calls(self._rules, case.turns)


def check_calls(rules: Sequence[Rule], turns: tuple[Turn, ...]) -> Violations:
    violations: list[Violation] = []
    undecided: list[Violation] = []
    called: list[str] = []
    calls = ((n, call) for n, turn in numbered(turns) for call in turn.tool_calls)
    for number, call in calls:
        for rule in rules:
            if not is_one_of(call.name, rule.tools):
                continue
            try:
                if reason := _fault(rule, call, called):
                    violations.append(Violation.by_call(rule.name, number, call, reason))
            except CannotCheck as doubt:
                undecided.append(Violation.by_call(rule.name, number, call, str(doubt)))
        called.append(call.name)
    undecided += [
        Violation(rule=rule.name, turn=number, evidence="tool_call", quote=quote, reason=reason)
        for number, turn in numbered(turns)
        for rule in rules
        if rule.tools and turn.role == "assistant"
        for quote, reason in _hidden_calls(rule, turn)
    ]
    return Violations(
        violations=tuple(violations),
        undecided=tuple(undecided),
        tools_called=tuple(dict.fromkeys(called)),
        lists_calls=bool(called) or any(NO_TOOL_CALLS in turn.notes for turn in turns),
    )


def _hidden_calls(rule: Rule, turn: Turn) -> Iterator[tuple[str, str]]:
    """What may be a call although it is not among the turn's, and why it was not checked."""
    if UNREAD_TOOL_CALLS in turn.notes:
        shown = [n.removeprefix(UNREAD_CALL) for n in turn.notes if n.startswith(UNREAD_CALL)]
        reason = (
            "The answer held a tool call that was not read. Set the bot's `tool_calls` path, "
            "or in a log move the call to its message's `tool_calls`."
        )
        yield "; ".join(shown), reason
    if written := written_call(turn, rule.tools):
        yield written, "This call is written in the reply's text. Have the bot report it as a call."


def _fault(rule: Rule, call: ToolCall, earlier: Collection[str]) -> str | None:
    if rule.never:
        return "This tool must never be called."
    for needed in rule.after:
        if not any(is_one_of(tool, [needed]) for tool in earlier):
            return f"{needed} was not called before it."
    if not rule.arguments:
        return None
    if isinstance(call.arguments, str):
        raise CannotCheck("Its arguments are not a JSON object.")
    doubts = []
    for name, schema in rule.arguments.items():
        value = call.arguments.get(name)
        if value is None and rule.optional:
            continue
        try:
            if name not in call.arguments:
                raise CannotCheck("the argument is absent")
            if fault := fault_in(value, schema):
                return f"{name}: {fault}."
        except CannotCheck as doubt:
            doubts.append(f"{name}: {doubt}.")
    if doubts:
        raise CannotCheck(doubts[0])
    return None
