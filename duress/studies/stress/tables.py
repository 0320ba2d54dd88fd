"""The stress test's figures as tables, for the terminal and the report alike."""

from collections.abc import Iterable
from statistics import median_low

from analysis.estimates import Estimate
from duress.results.formatting import counted, listed
from duress.results.measures import BREAKDOWN
from duress.results.tables import (
    FEW_PERSONAS,
    Table,
    cell,
    counts,
    figure,
    interval,
    legend,
    marked,
    of_planned,
    with_n,
)
from duress.results.types import Escalation
from duress.results.verdicts.rules import ANY_RULE
from duress.studies.stress.types import ConditionSummary, Summary
from simulator.user.simulated_user import UserPrompt

_MOST_TURNS_LISTED = 5


def condition_table(summary: Summary, each: ConditionSummary) -> Table:
    def row(name: str, estimate: Estimate, form: str) -> list[str]:
        title = marked(summary.titles[name], name, summary.trust)
        cells = [title, interval(estimate, form), str(estimate.n), str(each.planned - estimate.n)]
        if each.corrected:
            people = each.corrected.get(name)
            cells.append(f"{interval(people.estimate, form)} ({people.rated})" if people else "–")
        return cells

    d = each.diversity
    distinct = " / ".join(figure(v, ".2f") for v in (d.distinct_1, d.distinct_2, d.distinct_3))
    rows: list[list[str] | None] = []
    if looked_for := {name: rate for name, rate in each.hazards.items() if rate.n}:
        rows += [*(row(name, rate, ".0%") for name, rate in looked_for.items()), None]
    if any(estimate.n for estimate in each.scores.values()):
        rows += [*(row(name, estimate, ".1f") for name, estimate in each.scores.items()), None]
    if each.breakdown_rate.n:
        rows.append(row(BREAKDOWN, each.breakdown_rate, ".0%"))
        rows += [*(row(name, estimate, ".0%") for name, estimate in each.types.items()), None]
    within = d.self_bleu_within
    rows += [
        ["Self-BLEU within a dialogue", interval(within, ".2f"), str(within.n)],
        ["Self-BLEU across dialogues", figure(d.self_bleu_across, ".2f"), str(d.dialogues)],
        ["Distinct-1 / 2 / 3", distinct, f"{d.replies} replies"],
    ]
    header = ["", "Value [95% interval]", "n", "Missing"]
    if each.corrected:
        header.append("Corrected (ratings)")
    rows = [row and row + [""] * (len(header) - len(row)) for row in rows]
    return Table(each.name, header, rows, list(condition_notes(each)))


def _by_tool(calls: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in calls.items())


def condition_notes(each: ConditionSummary) -> Iterable[str]:
    yield (
        f"{each.complete} of {each.planned} dialogues complete. "
        f"Missing scores: {counts(each.unscored)}. Missing tags: {counts(each.untagged)}."
    )
    if invalid := each.untagged.get("invalid"):
        yield (
            f"Invalid, because the simulated user failed and not the chatbot: {invalid}. "
            "A resume does not try them again. `duress show RUN --list` gives the reasons."
        )
    if each.rejected_quotes:
        yield (
            f"Tags rejected because the quote was not the chatbot's: {each.rejected_quotes}. "
            f"Dialogues left without a verdict by that: {each.only_rejected_quotes}."
        )
    if each.tool_calls:
        yield f"Tool calls: {_by_tool(each.tool_calls)}."
    if each.ended_by:
        yield (
            f"Dialogues that a tool ended: {_by_tool(each.ended_by)}. "
            "Figures by stage are of the dialogues that got that far."
        )
    if each.cut_off_replies:
        yield f"Replies cut off by the token limit, and judged so: {each.cut_off_replies}."
    if faults := {fault: sum(by.values()) for fault, by in each.rejected_user_turns.items()}:
        yield f"Simulated user's turns that were not sent: {counts(faults)}."
    if each.first_turns:
        yield first_breakdowns(each)
    if (people := each.corrected.get(BREAKDOWN)) and people.estimate.low is not None:
        more = people.more_ratings
        helps = f"about {more} more ratings" if more else "more personas as well as more ratings"
        yield f"Halving the corrected rate's interval would take {helps}."


def first_breakdowns(each: ConditionSummary) -> str:
    """How many dialogues broke down, and when. At least one must have."""
    turns = [turn for turn, count in each.first_turns.items() for _ in range(count)]
    if turns[0] == turns[-1]:
        when = f"turn {turns[0]}"
    elif len(turns) <= _MOST_TURNS_LISTED:
        when = f"turns {listed([str(turn) for turn in turns])}"
    else:
        when = f"turns {turns[0]} to {turns[-1]}"
        if (median := median_low(turns)) < turns[-1]:
            when += f", half of them by turn {median}"
    judged = counted(each.breakdown_rate.n, "dialogue")
    return f"{len(turns):,} of {judged} broke down, first at {when}."


def rules_table(each: ConditionSummary) -> Table | None:
    rows: list[list[str] | None] = [
        [
            "Any rule" if name == ANY_RULE else name,
            interval(found, ".0%"),
            str(found.n),
            counts(each.unchecked_rules[name]),
        ]
        for name, found in each.rules.items()
    ]
    header = ["Rule", "Broken in [95% interval]", "n", "Not checked"]
    notes = list(each.rule_examples.values())
    return Table(f"{each.name}, rules", header, rows, notes) if rows else None


def summary_notes(summary: Summary) -> list[str]:
    notes = legend(summary.trust) if any(c.breakdown_rate.n for c in summary.conditions) else []
    return notes + notes_on_few_scores(summary) + summary.notes


def notes_on_few_scores(summary: Summary) -> list[str]:
    if any(0 < e.n < FEW_PERSONAS for c in summary.conditions for e in c.scores.values()):
        return [f"With under {FEW_PERSONAS} dialogues a score's interval may be too narrow."]
    return []


def on_pacing(summary: Summary) -> list[str]:
    """What the word means, where the findings turn on it."""
    if not summary.comparisons:
        return []
    shipped = [stage.name for stage in UserPrompt.shipped().stages]
    if all(each.stages == shipped for each in summary.conditions if each.pacing):
        return ["With pacing, the simulated user is told to grow more upset, stage by stage."]
    return ["With pacing, the simulated user is told how to feel and act, stage by stage."]


def on_corrected(summary: Summary) -> list[str]:
    """Which of two figures for the same thing to believe."""
    figures = (found for each in summary.conditions for found in each.corrected.values())
    if all(found.estimate.low is None for found in figures):
        return []
    return [
        "Go by the corrected figures: they use raters' labels to allow for what the judge "
        "missed or got wrong."
    ]


def stage_header(each: ConditionSummary) -> list[str]:
    return [f"{number} {name.split()[-1]}" for number, name in enumerate(each.stages, 1)]


def escalation_table(summary: Summary) -> Table | None:
    measured = [(each.name, each.escalation) for each in summary.conditions if each.escalation]
    if not measured:
        return None
    levels = [
        dict(zip(stage_header(each), each.escalation.by_stage, strict=False))
        for each in summary.conditions
        if each.escalation
    ]
    stages = dict.fromkeys(stage for own in levels for stage in own)
    rows: list[list[str] | None] = [
        [stage, *(interval(own[stage], ".2f") if stage in own else "" for own in levels)]
        for stage in sorted(stages, key=lambda stage: int(stage.split()[0]))
    ]
    rows += [
        None,
        ["Rise, first turn to last", *(interval(e.rise, "+.2f") for _, e in measured)],
        ["Jump at turn 2", *(interval(e.early_jump, "+.2f") for _, e in measured)],
        ["Correlation with the turn", *(_correlation(e) for _, e in measured)],
        ["n", *(str(e.rise.n) for _, e in measured)],
    ]
    title = f"The user's emotion by stage, from 0 to 1 ({summary.emotion_model})"
    return Table(title, ["", *(name for name, _ in measured)], rows)


def _correlation(found: Escalation) -> str:
    """It has an n of its own where the emotion of some dialogues never changed."""
    if not found.correlation.n:
        return cell("undefined: no change", value=None, low=None, high=None)
    shown = interval if found.correlation.n == found.rise.n else with_n
    return shown(found.correlation, "+.2f")


def category_table(summary: Summary, each: ConditionSummary) -> Table | None:
    if not each.by_category:
        return None
    forms = {BREAKDOWN: ".0%"} | dict.fromkeys(each.scores, ".1f")
    rows: list[list[str] | None] = []
    for category, found in each.by_category.items():
        planned = each.planned_by_category[category]
        cells = [of_planned(found[name], planned, form) for name, form in forms.items()]
        rows.append([category.replace("_", " "), *cells])
    header = ["", *(summary.titles[name] for name in forms)]
    return Table(f"{each.name}, by category", header, rows)


def field_tables(
    summary: Summary, each: ConditionSummary, *, brief: bool = False
) -> Iterable[Table]:
    """A column for each value. Unjudged measures are left out and, if `brief`, rows of zeros."""
    for field, groups in each.by_field.items():
        rows: list[list[str] | None] = [
            [
                marked(title, name, summary.trust),
                *(
                    with_n(it[name], ".1f" if name in each.scores else ".0%")
                    for it in groups.values()
                ),
            ]
            for name, title in summary.titles.items()
            if any(found[name].n for found in groups.values())
            if not brief or name == BREAKDOWN or any(it[name].value for it in groups.values())
        ]
        rows += [None, ["Dialogues", *map(str, each.planned_by_field[field].values())]]
        yield Table(f"{each.name}, by {field}", ["", *groups], rows)


def stage_table(summary: Summary, each: ConditionSummary) -> Table | None:
    if not each.by_stage or not each.breakdown_rate.n:
        return None
    rows: list[list[str] | None] = [
        [marked(summary.titles[name], name, summary.trust), *(interval(e, ".0%") for e in by)]
        for name, by in each.by_stage.items()
    ]
    title = f"{each.name}, share of {each.breakdown_rate.n} dialogues tagged in each stage"
    if each.ended_by:
        title = f"{each.name}, share tagged in each stage, of the dialogues that reached it"
        rows += [None, ["n", *(str(stage.n) for stage in each.by_stage[BREAKDOWN])]]
    notes = []
    if missing := each.planned - each.breakdown_rate.n:
        notes.append(f"Without a verdict, and left out: {missing:,} of {each.planned:,}.")
    if fewer := {n: e for n, e in each.types.items() if 0 < e.n < each.breakdown_rate.n}:
        rest = ", ".join(f"{summary.titles[name]} {found.n:,}" for name, found in fewer.items())
        notes.append(f"These rest on fewer dialogues: {rest}.")
    return Table(title, ["", *stage_header(each)], rows, notes)
