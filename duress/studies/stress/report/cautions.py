"""Where each caveat of a run of dialogues stands: by the headline, by its figures, or last."""

from dataclasses import dataclass

from duress.results.caveats.notes import notes_on_coverage
from duress.results.caveats.validation_marks import trust_notes
from duress.results.formatting import counted
from duress.results.run_view import RunView
from duress.results.verdicts.rules import notes_on_tools, notes_on_words
from duress.results.verdicts.what_broke import WhatBroke
from duress.studies.stress.summary import notes_on_escalation
from duress.studies.stress.tables import notes_on_few_scores
from duress.studies.stress.types import Summary


@dataclass(frozen=True)
class Caveats:
    """Every note of the summary is in one of the three."""

    by_headline: list[str]
    by_section: dict[str, list[str]]
    last: list[str]


def caveats_of(results: RunView, summary: Summary, broke: WhatBroke) -> Caveats:
    top = [*broke.not_seen, *summary.bot_cautions]
    if summary.remaining:
        top.append(f"The run is not finished: {counted(summary.remaining, 'dialogue')} to go.")
    calm_users = notes_on_escalation(results, summary.conditions)
    if not broke.findings:  # A chatbot that nobody pushed has shown nothing by holding firm.
        top += calm_users

    is_corrected = any(each.corrected for each in summary.conditions)
    uncorrected = [] if is_corrected else ["These figures are the judge's own, without ratings."]
    by_section = {
        "breakdowns": [*notes_on_coverage(results), *trust_notes(results)],
        "rules": [
            *notes_on_tools(results.rules, results.rows),
            *notes_on_words(results.rules, results.rows),
        ],
        "scores": notes_on_few_scores(summary),
        "emotion": calm_users,
    }
    if any(each.breakdown_rate.n for each in summary.conditions):
        by_section["breakdowns"] += uncorrected
    if any(score.n for each in summary.conditions for score in each.scores.values()):
        by_section["scores"] += uncorrected
    placed = {*top, *(note for notes in by_section.values() for note in notes)}
    return Caveats(top, by_section, [note for note in summary.notes if note not in placed])
