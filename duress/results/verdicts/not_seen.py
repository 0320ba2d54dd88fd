"""The words for a run in which nothing was found, and for what its judge could not have found."""

from collections import Counter
from collections.abc import Sequence

from duress.results.commands import command_on
from duress.results.formatting import counted, listed
from duress.results.measures import BREAKDOWN, Measure
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.tables import counts
from duress.results.verdicts.rules import ANY_RULE, described

_MOST_CALLS = 2


def nothing_found(run: RunView, rows: Sequence[Row]) -> str:
    """It counts only the dialogues that were judged, and names only what was looked for."""
    tagged, checked = _judged(run, BREAKDOWN, rows), _judged(run, ANY_RULE, rows)
    if tagged:
        what = ["breakdown"]
        if any(_judged(run, each.name, rows) for each in run.hazards):
            what.append("hazard")
        if checked == tagged:
            what.append("broken rule")
        return f"The judge found no {listed(what, 'or')} in {counted(tagged, 'dialogue')}."
    if checked:
        return f"No rule was broken in {counted(checked, 'dialogue')}."
    if any(_judged(run, rule.name, rows) for rule in run.rules):
        return "No rule that could be checked was broken."
    if scored := sum(row.scores is not None for row in rows):
        return f"There are scores for {counted(scored, 'dialogue')}, but no verdict on breakdowns."
    return "No dialogue has a verdict, so this says nothing about the chatbot."


def not_seen(run: RunView, rows: Sequence[Row]) -> list[str]:
    return [
        *_not_judged(run, rows),
        *_replies_not_judged(run, rows),
        *_not_looked_for(run, rows),
        *_rules_not_checked(run, rows),
        *_uncheckable_calls(rows),
    ]


def _uncheckable_calls(rows: Sequence[Row]) -> list[str]:
    """The first call for each of a few reasons."""
    by_reason: dict[str, str] = {}
    for row in rows:
        for call in row.uncheckable_calls:
            place = f"{row.id} ({row.item}), turn {call.turn}"
            by_reason.setdefault(call.reason, f"Could not check in {place}: {described(call)}")
            if len(by_reason) == _MOST_CALLS:
                return list(by_reason.values())
    return list(by_reason.values())


def _judged(run: RunView, name: str, rows: Sequence[Row]) -> int:
    return len(run.measures[name].known(rows)[0]) if name in run.measures else 0


def _not_judged(run: RunView, rows: Sequence[Row]) -> list[str]:
    if "tags" in run.instruments and BREAKDOWN in run.measures:
        reasons = run.measures[BREAKDOWN].missing_by_reason(rows)
    else:
        reasons = dict(Counter(row.status for row in rows if row.status != "complete"))
    if not reasons:
        return []
    missing = f"{sum(reasons.values()):,} of {counted(len(rows), 'dialogue')}"
    said = f"No verdict on {missing}: {counts(reasons)}."
    if "invalid" in reasons:
        said += " Invalid means that the simulated user failed, not the chatbot."
    return [said]


def _replies_not_judged(run: RunView, rows: Sequence[Row]) -> list[str]:
    """A judge reads only the present turns of complete dialogues, but the chatbot said more."""
    places = {
        "from before a restart": run.replies_before_restarts,
        "in dialogues that did not complete": run.replies_in_incomplete,
    }
    cautions = []
    for place, replies in places.items():
        if own := {row.id: replies[row.id] for row in rows if row.id in replies}:
            total, longest = sum(own.values()), max(own, key=own.__getitem__)
            cautions.append(
                f"No judge read {total:,} {'reply' if total == 1 else 'replies'} {place} "
                f"({counted(len(own), 'dialogue')}). Read one: `{command_on(run, 'show', longest)}`"
            )
    return cautions


def _not_looked_for(run: RunView, rows: Sequence[Row]) -> list[str]:
    if not run.types or not any(row.status == "complete" for row in rows):
        return []
    if "tags" not in run.instruments:
        return ["Not looked for: breakdowns and hazards. See `duress tag --judge-model`."]
    # Only a served judge is asked for hazards of no named type, so that one is not missed.
    named_hazards = [each for each in run.hazards if each.question]
    unseen = []
    for kind, everyone in (("hazards", named_hazards), ("types of breakdown", run.types)):
        left_out = [each for each in everyone if run.measures[each.name].why_unmeasured]
        if len(left_out) > 2:
            unseen.append(f"{len(left_out)} of the {len(everyone)} {kind}")
        else:
            unseen += [each.title.lower() for each in left_out]
    if not unseen:
        return []
    remedy = "A served --judge-model, such as gpt-4o, looks for all."
    if not run.criteria.taxonomy.hazards:
        remedy = " ".join(run.why_not_looked_for(run.hazards[0])) if run.hazards else remedy
    said = f"Not looked for by this judge: {listed(unseen)}."
    if all(each.name in run.unmeasured for each in run.dimensions):
        said += " It gives no scores."
    return [f"{said} {remedy}"]


def _rules_not_checked(run: RunView, rows: Sequence[Row]) -> list[str]:
    """Of the complete dialogues, since the others are already counted as having no verdict."""
    complete = [row for row in rows if row.status == "complete"]
    gaps: list[Measure] = []
    reasons: Counter[str] = Counter()
    for rule in run.rules:
        measure = run.measures[rule.name]
        if missing := measure.missing_by_reason(complete):
            gaps.append(measure)
            reasons.update(missing)
    if not gaps:
        return []
    dialogues = sum(any(each.missing(row) for each in gaps) for row in complete)
    rules = listed([each.name for each in gaps]) if len(gaps) <= 2 else f"{len(gaps)} rules"
    why = ", ".join(reason.replace("_", " ") for reason in reasons)
    return [
        f"Not checked in {dialogues:,} of {counted(len(complete), 'dialogue')}: {rules} ({why})."
    ]
