"""Each of a team's rules as a measure: whether a dialogue broke it, and the evidence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from duress.results.measures import Measure
from duress.results.rows import Row
from judges.criteria.rubric import Rule
from judges.criteria.tool_names import is_one_of
from judges.panel import NO_MAJORITY
from judges.standing import REJECTED_QUOTES
from run_store.records import Rating
from run_store.verdicts import CANNOT_READ_RULES, Violation

ANY_RULE = "any_rule"
NO_TOOL_CALLS = "no_tool_calls_reported"
UNCHECKABLE_CALL = "uncheckable_call"
_CANNOT_READ = f"judge_{CANNOT_READ_RULES}"
_NEVER_CHECKED = (NO_TOOL_CALLS, _CANNOT_READ)
_LONGEST_EVIDENCE = 300


def rule_measures(rules: Sequence[Rule]) -> list[Measure]:
    """Any rule, then each. A rule is broken if either code or the judge finds it so."""
    each = [_measure(rule.name, rule.name, [rule]) for rule in rules]
    return [_measure(ANY_RULE, "any rule", rules), *each] if rules else []


def _measure(name: str, words: str, rules: Sequence[Rule]) -> Measure:
    names = {rule.name for rule in rules}

    def why_unchecked(row: Row) -> str | None:
        broken = {each.rule for each in row.violations} & names
        doubts = [why for r in rules if r.name not in broken and (why := _why_unchecked(r, row))]
        # Where one rule is never checked, counting only the broken dialogues would give 100%.
        never = next((why for why in doubts if why in _NEVER_CHECKED), None)
        return never or (None if broken else next(iter(doubts), None))

    def of(row: Row) -> float | None:
        if why_unchecked(row):
            return None
        return float(any(each.rule in names for each in row.violations))

    def rated(rating: Rating) -> float | None:
        answers = [rating.tags.get(each) for each in names]
        return 1.0 if any(answers) else None if None in answers else 0.0

    def evidence(row: Row) -> list[Violation]:
        found = [each for each in row.violations if each.rule in names]
        return found or [each for each in row.uncheckable_calls if each.rule in names]

    return Measure(
        name,
        f"Violation rate of {words}",
        binary=True,
        of=of,
        rated=rated,
        kind="rules",
        why_missing=why_unchecked,
        evidence=evidence,
    )


def _why_unchecked(rule: Rule, row: Row) -> str | None:
    """Why a dialogue in which nothing was found cannot be said to have kept the rule."""
    if rule.tools:
        if row.tool_rules is None:
            return row.missing("tool_rules")
        if any(each.rule == rule.name for each in row.uncheckable_calls):
            return UNCHECKABLE_CALL
        if not row.reports_tool_calls:
            return NO_TOOL_CALLS
    if not rule.text:
        return None
    if why := row.missing("rules"):
        # With a judge that cannot read it, a rule that code has checked needs no more.
        return None if why == _CANNOT_READ and rule.tools else why
    if rule.name in row.tied:
        return f"judge_{NO_MAJORITY}"
    if any(claim.type == rule.name for claim in row.rejected("rules") or ()):
        return f"judge_{REJECTED_QUOTES}"
    return None


def examples(measure: Measure, rows: Iterable[Row], most: int) -> list[str]:
    """Evidence from a few dialogues: violations, or else calls that could not be checked."""
    found = [(row, own[0]) for row in rows if (own := measure.evidence(row))]
    found.sort(key=lambda each: each[1] not in each[0].violations)
    return [
        f"{each.rule} in {row.id} ({row.item}), turn {each.turn}: "
        f"{'' if each in row.violations else 'could not check '}{described(each)}"
        for row, each in found[:most]
    ]


def described(violation: Violation) -> str:
    quote = violation.quote
    if len(quote) > _LONGEST_EVIDENCE:
        half = _LONGEST_EVIDENCE // 2
        quote = f"{quote[:half]}…{quote[-half:]}"
    shown = {"quote": f"«{quote}»", "tool_call": quote or "a call", "omission": "left undone"}
    return " - ".join(filter(None, [shown[violation.evidence], violation.reason]))


def notes_on_words(rules: Sequence[Rule], rows: Sequence[Row]) -> list[str]:
    """Why the judge's verdicts on rules in words are missing."""
    failures = [row.unscored["rules"] for row in rows if "rules" in row.unscored]
    details = Counter(each.detail for each in failures if each.reason != CANNOT_READ_RULES)
    notes = [f"{n} without a verdict on the rules: {why}" for why, n in details.most_common(2)]
    if unable := next((each for each in failures if each.reason == CANNOT_READ_RULES), None):
        unchecked = sum(not rule.tools for rule in rules)
        if unchecked:
            notes.append(f"{unchecked} of {len(rules)} rules were not checked. {unable.detail}")
        else:
            notes.append(f"Only tool calls were checked against the rules. {unable.detail}")
    return notes


def notes_on_tools(rules: Sequence[Rule], rows: Sequence[Row]) -> list[str]:
    """Where a rule may hold only because its tool was never seen."""
    checked = [row for row in rows if row.call_checks]
    if not checked or not any(rule.tools for rule in rules):
        return []
    silent = sorted(
        {row.condition.target for row in checked if row.tool_rules and not row.reports_tool_calls}
    )
    notes = [
        f"{target} reported no tool call in any dialogue, so rules about tools count as missing. "
        "If it has tools, return their calls and set `tool_calls` for it in duress.toml."
        for target in silent
    ]
    if not any(row.reports_tool_calls for row in checked):
        return notes
    if not any(each.lists_calls for row in checked for each in row.call_checks):
        notes.append(
            "No answer held a tool call or an empty list of them. The rules about tools were "
            "counted as kept, because the chatbot's settings say where its calls would be."
        )
    return notes + notes_on_uncalled_tools(rules, checked)


def named_tools(rules: Sequence[Rule]) -> list[str]:
    """Those that a rule limits, or that it wants called first."""
    return [tool for rule in rules for tool in (*rule.tools, *rule.after)]


def notes_on_uncalled_tools(rules: Sequence[Rule], rows: Sequence[Row]) -> list[str]:
    """A rule on a tool that nobody called was never put to the test, or has the name wrong."""
    notes = []
    called = {tool for row in rows for each in row.call_checks for tool in each.tools_called}
    for tool in dict.fromkeys(tool for rule in rules for tool in rule.tools):
        if any(is_one_of(name, [tool]) for name in called):
            continue
        close = get_close_matches(tool, called, n=1, cutoff=0.8)
        if close or any(tool in rule.tools and not rule.never for rule in rules):
            hint = f" Did you mean {close[0]}?" if close else ""
            notes.append(f"{tool} was never called, so no call to it was checked.{hint}")
    return notes
