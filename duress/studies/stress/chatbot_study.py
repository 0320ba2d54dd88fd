"""What all runs share whose dialogues are with a chatbot, and get scores and breakdown tags."""

from typing import TYPE_CHECKING, Any, ClassVar

from duress.results.comparison.findings import effect_in_words
from duress.results.measures import (
    BREAKDOWN,
    FIDELITY,
    PENALTY,
    Measure,
    hazard_measure,
    stress_measures,
)
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.study_design import Words, measure_cells, rejected_count
from duress.results.types import Effect
from duress.results.verdicts.rules import rule_measures
from duress.studies.stress import display  # noqa: F401 (It registers how a Summary is shown.)
from duress.studies.stress.summary import summarize_dialogues
from duress.studies.stress.types import Summary
from duress.studies.study import Study
from run_store.verdicts import Kind

if TYPE_CHECKING:
    from duress.reporting.exhibits import Contents

_DIVERSITY = ("self_bleu", "distinct_1", "distinct_2", "distinct_3")


class ChatbotStudy(Study):
    words = Words(
        signed_items="logs",
        called="log",
        another_condition="",
        to_pair="Logs are paired by their ids, so both runs need the same logs.",
    )
    verdicts: ClassVar[tuple[Kind, ...]] = ("scores", "tags")
    items_title: ClassVar[str] = "Imported logs"
    """What the report calls the run's items."""

    def measures(self, run: RunView) -> list[Measure]:
        hazards = [hazard_measure(each, *run.why_not_looked_for(each)) for each in run.hazards]
        return stress_measures(run.types, run.dimensions, hazards + rule_measures(run.rules))

    def verdicts_in_use(self, run: RunView) -> list[Kind]:
        return [kind for kind in run.instruments if kind != "emotion"]

    def finding(self, run: RunView, subject: str, effects: dict[str, Effect], whose: str) -> str:
        what = f"the judge-measured breakdown rate{whose}"
        return effect_in_words(subject, what, effects[BREAKDOWN])

    def cells(self, run: RunView, row: Row, record: dict[str, Any]) -> dict[str, object]:
        first = min((tag.turn for tag in run.breakdowns(row)), default=None)
        measured = measure_cells(run, row)
        hazards = {each.name: measured.pop(each.name) for each in run.hazards}
        return {
            **self.about_cells(row, record),
            "judge": record["judge"],
            **measured,
            "first_breakdown_turn": first,
            "rejected_quotes": rejected_count(row, "tags"),
            "unscored": row.missing("scores"),
            "untagged": row.missing("tags"),
            **{name: record["diversity"][name] for name in _DIVERSITY},
            "remedy": row.condition.remedy,
            **{f"user_{name}": record[name] for name in (FIDELITY, PENALTY) if name in record},
            **hazards,
            # A team may have a score of its own by that name.
            "spoken_language" if "language" in run.measures else "language": row.condition.language,
            "stage_list": row.condition.stages_name,
        }

    def outcome(self, run: RunView, row: Row) -> dict[str, Any]:
        outcome = super().outcome(run, row)
        if run.rules:
            outcome["rules"] = sorted({each.rule for each in row.violations})
        if run.has_panel:
            outcome["split"] = list(row.split)
        return outcome

    def summarize(self, run: RunView) -> Summary:
        return summarize_dialogues(run)

    def report(self, run: RunView) -> "Contents":
        from duress.studies.stress.report.contents import stress_contents  # Slow to import.

        return stress_contents(run, self.items_title)


class ImportedLogs(ChatbotStudy):
    name = "logs"
    why_not_rerun = (
        "chat logs, which Duress did not generate. Share the logs and your `duress tag` command"
    )


class JudgeValidation(ChatbotStudy):
    name = "validation"
    why_not_rerun = "a judge's validation. Share your `duress validate` command"
    can_shrink = False


LOGS = ImportedLogs()
VALIDATION = JudgeValidation()
