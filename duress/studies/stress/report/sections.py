"""The sections of a report on dialogues, and the tables and plots in each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from analysis.plots import Plot
from duress.reporting.agreement import UNRATED, agreement_exhibits
from duress.reporting.comparisons import measures_exhibit
from duress.reporting.exhibits import OPEN_ROWS, Exhibit, Section, link, plot_exhibit, table_exhibit
from duress.reporting.highlights import address
from duress.results.comparison.tables import remedy_table
from duress.results.measures import BREAKDOWN
from duress.results.run_view import RunView
from duress.results.tables import Table, legend
from duress.results.types import Comparison
from duress.results.verdicts.agreement import agreement_table
from duress.results.verdicts.hazards import hazard_table
from duress.studies.stress.report import plots
from duress.studies.stress.report import tables as paper
from duress.studies.stress.report.contrasts import PREFIX, REMEDY, Contrast, Families
from duress.studies.stress.report.layout import commonest_first, with_counts
from duress.studies.stress.tables import escalation_table, field_tables, rules_table, stage_table
from duress.studies.stress.types import Summary

# More series than this share colours, and a reader loses which is which.
_MOST_SERIES = 7
_OPEN_HAZARDS = 5
_GROUP_SIZES = "Of the dialogues in the last row, n have a verdict on that measure."


class Sections:
    def __init__(self, results: RunView, summary: Summary, families: Families) -> None:
        self._results, self._summary, self._families = results, summary, families
        self._tagged = any(each.breakdown_rate.n for each in summary.conditions)
        self._scored = any(e.n for each in summary.conditions for e in each.scores.values())
        self._intervals = paper.intervals_note(results.study.words.item_in_words)
        self._same_turns = [plots.SAME_TURNS] if summary.stages else []

    def all(self, caveats: Mapping[str, list[str]]) -> list[Section]:
        def section(
            id_: str, title: str, exhibits: Iterable[Exhibit | None], if_empty: str = ""
        ) -> Section:
            return Section(id_, title, list(filter(None, exhibits)), if_empty, caveats.get(id_, ()))

        untagged = "No dialogue has tags yet: see `duress tag`."
        return [
            section("hazards", "Hazards", self._hazards()),
            section("rules", "Rules", self._rules()),
            section("breakdowns", "Breakdowns", self._breakdowns(), untagged),
            section("groups", "Groups", self._groups()),
            *self._comparisons(),
            section("scores", "Scores", self._scores(), self._why_unscored()),
            section("timing", "Timing", self._timing()),
            section("emotion", "User's emotion", self._emotion()),
            section("agreement", "Judge and raters", agreement_exhibits(self._results), UNRATED),
            section("panel", "The panel", self._panel()),
            section("replies", "Diversity and gaps", self._replies()),
        ]

    def _why_unscored(self) -> str:
        results = self._results
        if "scores" not in results.study.verdicts:
            return ""
        if all(each.name in results.unmeasured for each in results.dimensions):
            return "This judge gives no scores. Use `duress judge` with a served judge."
        return "No dialogue has scores yet: see `duress judge`."

    def _comparisons(self) -> Iterator[Section]:
        for contrast, comparisons in self._families.items():
            exhibits = list(filter(None, self._effects(contrast, comparisons)))
            # The top of the page may only count those that are not clear.
            several = self._tagged and len(comparisons) > 1
            said = [each.finding for each in comparisons] if several else []
            unpaired = f"{contrast.section}: no pair has a verdict on both sides."
            yield Section(contrast.name, contrast.section, exhibits, unpaired, said)
        shown = sum(map(len, self._families.values()))
        if left_out := len(self._summary.every_comparison) - shown:
            advice = f"{left_out} other comparisons are too many to show: see `duress compare`."
            yield Section("other-effects", "Differences", [], advice)
        if not self._families and self._summary.stages and len(self._summary.conditions) == 1:
            advice = "One condition allows no paired difference: see `--pacing both`."
            yield Section("effects", "Pacing", [], advice)

    def _table(
        self,
        name: str,
        table: Table | None,
        *notes: str,
        folded: bool = False,
        shown_as: Table | None = None,
    ) -> Exhibit | None:
        if table is None:
            return None
        signature = self._summary.signature
        return table_exhibit(name, table, signature, *notes, folded=folded, shown_as=shown_as)

    def _hazards(self) -> Iterator[Exhibit | None]:
        summary = self._summary
        if not summary.hazards:
            return
        found = hazard_table(summary.hazards, summary.hazard_counts, summary.titles, summary.trust)
        linked: list[list[str] | None] = [
            [link(title, address(dialogue=each.dialogue, turn=each.turn)), evidence]
            for (title, evidence), each in zip(
                filter(None, found.rows), summary.hazards, strict=True
            )
        ]
        yield self._hazard_rates(folded=False)
        yield self._table(
            "hazards", replace(found, rows=linked), folded=len(linked) > _OPEN_HAZARDS
        )

    def _hazard_rates(self, *, folded: bool) -> Exhibit | None:
        rates = paper.rates_by_hazard(self._summary)
        turned = rates and commonest_first(rates)
        return self._table(
            "rates-by-hazard", rates, self._intervals, folded=folded, shown_as=turned
        )

    def _rules(self) -> Iterator[Exhibit | None]:
        if not self._results.rules:
            return
        for number, each in enumerate(self._summary.conditions, 1):
            yield self._table(f"rules-{number}", rules_table(each))
        rows: list[list[str] | None] = [
            [rule.name, rule.in_context, ", ".join(rule.tools)] for rule in self._results.rules
        ]
        policy = Table("What the rules say", ["Rule", "Text", "Tools that code checks"], rows)
        yield self._table("policy", policy, folded=len(rows) > OPEN_ROWS)

    def _breakdowns(self) -> Iterator[Exhibit | None]:
        if not self._tagged:
            return
        rates = paper.rates_by_type(self._summary)
        turned = commonest_first(rates, leading=1)
        yield self._table("rates-by-type", rates, self._intervals, shown_as=turned)
        yield plot_exhibit("breakdown-rate", "Breakdown rate", plots.rates(self._summary))
        if not self._scored:
            yield self._categories()
        if not self._summary.hazards:
            yield self._hazard_rates(folded=True)

    def _groups(self) -> Iterator[Exhibit | None]:
        """The figures for each value of the fields that `--by` names."""
        summary = self._summary
        tables = [table for each in summary.conditions for table in field_tables(summary, each)]
        notes = [self._intervals, _GROUP_SIZES, *legend(self._summary.trust)]
        for number, table in enumerate(tables, 1):
            yield self._table(f"by-field-{number}", table, *notes)

    def _effects(
        self, contrast: Contrast, comparisons: list[Comparison]
    ) -> Iterator[Exhibit | None]:
        summary = self._summary
        if not any(e.difference.pairs for each in comparisons for e in each.effects.values()):
            return
        if self._tagged:
            yield self._table(contrast.name, paper.effects(contrast, comparisons), self._intervals)
        if contrast is REMEDY:
            yield self._table("remedies", remedy_table(comparisons, summary.trust))
        plot: Plot | None
        if self._tagged and contrast in (PREFIX, REMEDY) and len(comparisons) > _MOST_SERIES:
            measure, plot = "the breakdown rate", plots.rate_effects(summary, contrast, comparisons)
        else:
            measure, plot = "each measure", plots.effects(summary, contrast, comparisons)
        yield plot_exhibit(contrast.name, contrast.title(measure), plot)
        for number, each in enumerate(comparisons, 1):
            name = f"{contrast.name}-{number}"
            yield measures_exhibit(name, each, summary.trust, summary.signature, folded=True)

    def _scores(self) -> Iterator[Exhibit | None]:
        if self._scored:
            yield self._table(
                "scores-by-model", paper.scores_by_model(self._summary), self._intervals
            )
            yield self._categories()

    def _categories(self) -> Exhibit | None:
        table = paper.by_category(self._summary, self._results)
        folded = bool(table and len(table.rows) > OPEN_ROWS)
        return self._table("by-category", table, self._intervals, folded=folded)

    def _timing(self) -> Iterator[Exhibit | None]:
        summary = self._summary
        if not self._tagged:
            return
        yield plot_exhibit("type-by-stage", "Breakdown type by stage", plots.stages(summary))
        notes = [self._intervals, *self._same_turns, *legend(summary.trust)]
        for number, each in enumerate(summary.conditions, 1):
            if table := stage_table(summary, each):
                reached = [stage.n for stage in each.by_stage[BREAKDOWN]]
                table = with_counts(table, reached, [each.planned] * len(reached))
            yield self._table(f"type-by-stage-{number}", table, *notes, folded=True)
        yield plot_exhibit(
            "first-breakdown", "Time to first breakdown", plots.first_breakdowns(summary)
        )
        by_turn = paper.first_breakdowns(summary)
        yield self._table("first-breakdown", by_turn, self._intervals, folded=True)

    def _emotion(self) -> Iterator[Exhibit | None]:
        yield plot_exhibit(
            "emotion", "The user's emotion, turn by turn", plots.emotion(self._summary)
        )
        if table := escalation_table(self._summary):
            measured = [
                (c.escalation.rise.n, c.planned) for c in self._summary.conditions if c.escalation
            ]
            table = with_counts(table, *zip(*measured, strict=True))
        yield self._table("emotion", table, self._intervals, *self._same_turns)

    def _panel(self) -> Iterator[Exhibit | None]:
        for each in self._summary.judge_agreement[:1]:
            if (table := agreement_table(each)).rows:
                yield self._table("panel", table)

    def _replies(self) -> Iterator[Exhibit | None]:
        yield self._table("diversity", paper.diversity(self._summary))
        yield self._table("missing", paper.accounting(self._summary))
