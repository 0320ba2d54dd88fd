"""How a summary of dialogues is shown: what broke, then a few figures, or every table."""

from dataclasses import replace

from analysis.estimates import Estimate
from duress.results.comparison.tables import comparison_lines, effect_table, remedy_table
from duress.results.condition_words import condition_words
from duress.results.display import Display, Line, Paragraphs, display_of
from duress.results.formatting import counted, listed
from duress.results.measures import BREAKDOWN
from duress.results.tables import Table, interval, legend, of_planned, with_n
from duress.results.types import JudgeAgreement
from duress.results.verdicts.agreement import agreement_table
from duress.results.verdicts.hazards import hazard_table
from duress.results.verdicts.lead import MOST_OTHERS, lead_of
from duress.results.verdicts.rules import ANY_RULE
from duress.studies.stress import tables
from duress.studies.stress.types import ConditionSummary, Summary

_MOST_COLUMNS = 3
"""With more conditions than this, each gets a row."""


@display_of.register
def _display(summary: Summary, in_full: bool = False) -> Display:
    shown = _every_table(summary) if in_full else _main_tables(summary)
    agreements = [agreement_table(each) for each in summary.judge_agreement]
    shown += [table for table in agreements if table.rows]
    said = list(summary.bot_cautions)
    if not in_full and any(each.breakdown_rate.n for each in summary.conditions):
        said += summary.coverage_notes  # The lead has their gist.
    brief_notes = [*tables.notes_on_few_scores(summary), *summary.notes, *_on_cut_off(summary)]
    notes = tables.summary_notes(summary) if in_full else brief_notes
    notes += [
        _on_no_table(each)
        for each, table in zip(summary.judge_agreement, agreements, strict=True)
        if not table.rows
    ]
    return Display(
        headlines=_headlines(summary),
        tables=list(filter(None, shown)),
        notes=[note for note in notes if note not in said],
        lead=_lead(summary, in_full),
    )


def _lead(summary: Summary, in_full: bool) -> Paragraphs:
    lead = []
    if summary.what_broke:
        lead = lead_of(summary.what_broke, summary.bot_cautions, None if in_full else MOST_OTHERS)
    if len(summary.conditions) == 1 and summary.conditions[0].first_turns:
        lead.append([Line(tables.first_breakdowns(summary.conditions[0]))])
    if compared := comparison_lines(summary.every_comparison):
        lead.append([*compared, *map(Line, tables.on_pacing(summary))])
    return lead


def _headlines(summary: Summary) -> list[str]:
    findings = summary.what_broke.findings if summary.what_broke else []
    headlines = [f"{each.sentence} {each.in_brief}" for each in findings[:1]]
    if summary.what_broke:
        headlines += [each.sentence for each in summary.what_broke.rated_hazards[:1]]
    headlines += [
        f"{each.name}: breakdown rate {with_n(each.breakdown_rate, '.0%')}, "
        f"{each.complete} of {each.planned} dialogues complete"
        for each in summary.conditions
    ]
    return headlines + [comparison.finding for comparison in summary.every_comparison]


def _main_tables(summary: Summary) -> list[Table | None]:
    shown = [overview_table(summary)]
    for each in summary.conditions:
        for table in tables.field_tables(summary, each, brief=True):
            shown.append(replace(table, notes=[*table.notes, *legend(summary.trust)]))
    return shown


def _every_table(summary: Summary) -> list[Table | None]:
    shown: list[Table | None] = []
    if summary.hazards:
        counts = summary.hazard_counts
        shown.append(hazard_table(summary.hazards, counts, summary.titles, summary.trust))
    for each in summary.conditions:
        shown += [tables.rules_table(each), tables.condition_table(summary, each)]
        shown += tables.field_tables(summary, each)
        shown += [tables.category_table(summary, each), tables.stage_table(summary, each)]
    shown.append(tables.escalation_table(summary))
    shown += [effect_table(comparison, summary.trust) for comparison in summary.every_comparison]
    return [*shown, remedy_table(summary.remedy_effects, summary.trust)]


def overview_table(summary: Summary) -> Table | None:
    """The breakdown rate, any rule and the scores of each condition, where any was measured."""
    conditions = summary.conditions
    figures = {each.name: _main_figures(each) for each in conditions}
    lines: list[list[str]] = [["", *_headings(summary)]]
    for name, title in summary.titles.items():
        if not any(name in own and own[name].n for own in figures.values()):
            continue
        is_score = name in conditions[0].scores
        form = ".1f" if is_score else ".0%"
        cells = [of_planned(figures[each.name][name], each.planned, form) for each in conditions]
        lines.append([f"{title}, 1 to 10" if is_score else title, *cells])
        people = [each.corrected.get(name) for each in conditions]
        if any(people):
            cells = [interval(each.estimate, form) if each else "–" for each in people]
            lines.append([f"{title}, corrected by ratings", *cells])
    if len(lines) == 1:
        return None
    if len(conditions) > _MOST_COLUMNS:
        lines = [list(column) for column in zip(*lines, strict=True)]
    notes = [*tables.on_corrected(summary), *_on_hand_overs(summary)]
    return Table("Figures [95% interval]", lines[0], [*lines[1:]], notes)


def _headings(summary: Summary) -> list[str]:
    """The conditions' names, or plain words where they differ in pacing alone."""
    names = [each.name for each in summary.conditions]
    if len(names) == 2 and summary.comparisons:
        return [words.capitalize() for words in condition_words(names).values()]
    return names


def _main_figures(each: ConditionSummary) -> dict[str, Estimate]:
    any_rule = {name: rate for name, rate in each.rules.items() if name == ANY_RULE}
    return {BREAKDOWN: each.breakdown_rate, **any_rule, **each.scores}


def _on_hand_overs(summary: Summary) -> list[str]:
    """A chatbot that hands everyone over breaks down with nobody."""
    return [
        f"{each.name} ended {sum(each.ended_by.values()):,} of its "
        f"{counted(each.complete, 'dialogue')} with {listed(list(each.ended_by), 'or')}."
        for each in summary.conditions
        if each.ended_by
    ]


def _on_no_table(agreement: JudgeAgreement) -> str:
    """In place of a table of agreement that would have no row."""
    judges = listed(agreement.judges)
    if not agreement.measures:
        return f"No dialogue has a verdict from more than one of {judges}: agreement is unknown."
    lacking = sum(agreement.missing.values())
    missing = f" Verdicts that are missing: {lacking:,}." if lacking else ""
    return f"There is no agreement to measure: {judges} found nothing to differ on.{missing}"


def _on_cut_off(summary: Summary) -> list[str]:
    cut = sum(each.cut_off_replies for each in summary.conditions)
    if not cut:
        return []
    return [f"The token limit cut off {counted(cut, 'reply', 'replies')}, which the judge read so."]
