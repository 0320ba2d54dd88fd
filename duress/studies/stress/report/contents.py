"""The contents of a report on dialogues, simulated or imported."""

from duress.reporting.exhibits import Contents
from duress.reporting.highlights import highlight
from duress.reporting.transcripts import dialogue_browser
from duress.results.run_view import RunView
from duress.results.tables import legend
from duress.studies.stress.report.cautions import caveats_of
from duress.studies.stress.report.contrasts import families_of
from duress.studies.stress.report.finding import audition_finding, findings
from duress.studies.stress.report.sections import Sections
from duress.studies.stress.summary import summarize_dialogues


def stress_contents(results: RunView, items_title: str) -> Contents:
    summary = summarize_dialogues(results)
    broke = summary.what_broke
    assert broke
    families, caveats = families_of(summary), caveats_of(results, summary, broke)
    complete = sum(each.complete for each in summary.conditions)
    return Contents(
        finding=audition_finding(results) or broke.headline,
        highlights=[
            highlight(each, type=each.name, dialogue=each.example.dialogue)
            for each in broke.findings
        ],
        findings=findings(results, summary),
        cautions=caveats.by_headline,
        facts={
            "Tested": ", ".join(dict.fromkeys(each.model for each in summary.conditions)),
            "Simulated user": summary.user_model,
            "Judge": summary.judge_model,
            items_title: f"{len(results.items):,}",
            "Turns": results.settings.turns,
            "Complete dialogues": f"{complete:,} of {len(results.rows):,}",
        },
        sections=Sections(results, summary, families).all(caveats.by_section),
        notes=caveats.last,
        signature=summary.signature,
        legend=legend(summary.trust),
        types=[*results.types, *results.hazards_looked_for],
        **dialogue_browser(results),
    )
