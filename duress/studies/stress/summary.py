"""A run's figures, condition by condition."""

from collections import Counter
from itertools import groupby
from operator import attrgetter

from analysis.estimates import Estimate, rate
from analysis.survival import first_breakdown
from duress.logs.fields import groups_by
from duress.results.caveats.bot_cautions import bot_cautions
from duress.results.caveats.notes import notes_on_what_is_unmeasured, on_servers, run_facts
from duress.results.caveats.validation_marks import trust_in
from duress.results.comparison.compare import OTHER, comparisons_by_factor
from duress.results.comparison.stages import notes_on_lists
from duress.results.measures import BREAKDOWN, estimate
from duress.results.ratings.correction import corrected_figures
from duress.results.reply_texts import Texts, read_texts, reply_diversity
from duress.results.rows import Row, missing_by_reason, only_rejected_quotes, rejected_quotes
from duress.results.run_view import RunView
from duress.results.tables import FEW_PERSONAS
from duress.results.types import Escalation
from duress.results.verdicts.agreement import panel_agreement
from duress.results.verdicts.escalation import escalation_of
from duress.results.verdicts.hazards import hazard_counts, hazard_examples
from duress.results.verdicts.rules import examples
from duress.results.verdicts.what_broke import what_broke
from duress.studies.stress.types import ConditionSummary, Summary
from run_store.records import Condition
from simulator.user.pacing import schedule
from simulator.user.simulated_user import UserPrompt

_NOTABLE_RISE = 0.1


def summarize_dialogues(results: RunView) -> Summary:
    rows = {id_: results.rows_of(condition) for id_, condition in results.conditions.items()}
    texts = {id_: read_texts(results.store, rows[id_], results.scope.self_bleu) for id_ in rows}
    conditions = [
        _condition(results, condition, rows[id_], texts[id_], list(texts.values()))
        for id_, condition in results.conditions.items()
    ]
    cautions = [
        f"{condition.name}: {caution}"
        for id_, condition in results.conditions.items()
        for caution in bot_cautions(results.store, rows[id_])
    ]
    on_escalation = notes_on_escalation(results, conditions)
    on_stages = [*notes_on_lists(results), *on_escalation]
    effects = comparisons_by_factor(results)
    emotion = results.instruments.get("emotion")
    return Summary(
        user_model=results.settings.user_model,
        judge_model=results.judge,
        emotion_model=emotion.judge if emotion else None,
        stages=[stage.name for stage in results.stages],
        titles={name: measure.title for name, measure in results.measures.items()},
        trust=trust_in(results),
        conditions=conditions,
        comparisons=effects.get("pacing", []),
        prefix_effects=effects.get("prefix", []),
        remedy_effects=effects.get("remedy", []),
        language_effects=effects.get("language", []),
        other_comparisons=effects.get(OTHER, []),
        stage_effects=effects.get("stages", []),
        judge_agreement=panel_agreement(results),
        hazard_counts=hazard_counts(results, results.rows),
        hazards=hazard_examples(results, results.rows),
        what_broke=what_broke(results),
        bot_cautions=cautions,
        coverage_notes=notes_on_what_is_unmeasured(results),
        **run_facts(results, *on_stages, *on_servers(results, texts), *cautions),
    )


def _condition(
    results: RunView, condition: Condition, rows: list[Row], texts: Texts, everyone: list[Texts]
) -> ConditionSummary:
    measures = results.measures
    overall = {name: estimate(measure, rows) for name, measure in measures.items()}
    # Logs and replayed cases have no stages, and each has its own length.
    stages = results.stages_of(condition)
    planned_turns = results.settings.turns if stages else None
    stage_by_turn = schedule(stages, planned_turns or 0)
    last_turn = max([planned_turns or 0, *texts.turns.values()])
    of_rules = [measure for measure in measures.values() if measure.kind == "rules"]
    judged = [row for row in rows if measures[BREAKDOWN].of(row) is not None]
    tagged = [(row, results.breakdowns(row)) for row in judged]
    categories = _categories(rows)
    fields = {name: _by_value(results, rows, name) for name in results.scope.by}

    def figures(groups: dict[str, list[Row]]) -> dict[str, dict[str, Estimate]]:
        return {
            group: {name: estimate(measure, own) for name, measure in measures.items()}
            for group, own in groups.items()
        }

    first_turns = [min((tag.turn for tag in tags), default=None) for _, tags in tagged]
    return ConditionSummary(
        name=condition.name,
        model=condition.target,
        pacing=condition.pacing,
        planned=len(rows),
        complete=sum(row.status == "complete" for row in rows),
        unscored=missing_by_reason(rows, "scores"),
        untagged=missing_by_reason(rows, "tags"),
        breakdown_rate=overall[BREAKDOWN],
        types={each.name: overall[each.name] for each in results.types},
        scores={each.name: overall[each.name] for each in results.dimensions},
        rejected_quotes=rejected_quotes(rows, "tags"),
        only_rejected_quotes=only_rejected_quotes(rows, "tags"),
        cut_off_replies=texts.cut_off,
        rejected_user_turns={fault: dict(by) for fault, by in texts.rejected.items()},
        diversity=reply_diversity(texts, everyone),
        by_category=figures(categories),
        by_stage=_by_stage(results, rows, texts, stage_by_turn),
        first_breakdown=first_breakdown(
            first_turns,
            # After a hand-over the chatbot cannot break down. To censor it would say that it might.
            [last_turn if row.ended_by else texts.turns[row.id] for row, _ in tagged],
            clusters=[row.item for row, _ in tagged],
        ),
        escalation=escalation_of(rows, stage_by_turn, planned_turns),
        corrected=corrected_figures(results, rows),
        tool_calls=dict(texts.tool_calls.most_common()),
        ended_by=dict(Counter(row.ended_by for row in rows if row.ended_by)),
        by_field={name: figures(groups) for name, groups in fields.items()},
        rules={each.name: overall[each.name] for each in of_rules},
        unchecked_rules={each.name: each.missing_by_reason(rows) for each in of_rules},
        rule_examples={
            rule.name: example
            for rule in results.rules
            for example in examples(measures[rule.name], rows, 1)
        },
        hazards={each.name: overall[each.name] for each in results.hazards},
        stages=[stage.name for stage in stages],
        first_turns=dict(Counter(sorted(filter(None, first_turns)))),
        planned_by_category=_sizes(categories),
        planned_by_field={name: _sizes(groups) for name, groups in fields.items()},
    )


def _categories(rows: list[Row]) -> dict[str, list[Row]]:
    category = attrgetter("category")
    return {name: list(own) for name, own in groupby(sorted(rows, key=category), category) if name}


def _by_value(results: RunView, rows: list[Row], name: str) -> dict[str, list[Row]]:
    value_of = groups_by(name, results.items.values())
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(value_of[row.item], []).append(row)
    return dict(sorted(groups.items()))


def _sizes(groups: dict[str, list[Row]]) -> dict[str, int]:
    return {name: len(own) for name, own in groups.items()}


def _by_stage(
    results: RunView, rows: list[Row], texts: Texts, stage_by_turn: tuple[int, ...]
) -> dict[str, list[Estimate]]:
    """Of the dialogues that reached each stage. Without pacing, that is a stretch of turns."""
    if not stage_by_turn:
        return {}
    found = {
        row.id: {
            (name, stage_by_turn[tag.turn - 1])
            for tag in results.breakdowns(row)
            for name in (tag.type, BREAKDOWN)
        }
        for row in rows
        if row.tags
    }

    def in_stage(name: str, stage: int) -> Estimate:
        if results.measures[name].why_unmeasured:
            return estimate(results.measures[name], rows)
        # A rejected quote or a tied panel leaves a type in doubt in every stage.
        known = [row for row in rows if results.measures[name].of(row) is not None]
        own = [r for r in known if stage in stage_by_turn[: texts.turns[r.id]]]
        return rate([(name, stage) in found[row.id] for row in own], [row.item for row in own])

    return {
        name: [in_stage(name, stage) for stage in sorted(set(stage_by_turn))]
        for name in (BREAKDOWN, *(each.name for each in results.types))
    }


def notes_on_escalation(results: RunView, conditions: list[ConditionSummary]) -> list[str]:
    return [
        _on_unclear_rise(each.name, each.escalation, _meant_to_rise(results, condition))
        for condition, each in zip(results.conditions.values(), conditions, strict=True)
        if each.pacing and each.escalation and not each.escalation.rose
        if _meant_to_rise(results, condition) is not False
    ]


def _meant_to_rise(results: RunView, condition: Condition) -> bool | None:
    """None for a user's own stages whose file does not say."""
    if condition.stages_name in results.settings.stages_rise:
        return results.settings.stages_rise[condition.stages_name]
    stages = results.stages_of(condition)
    if len(stages) == 1:
        return False
    shipped = [stage.name for stage in UserPrompt.shipped().stages]
    if [stage.name for stage in stages] == shipped and not any(each.turns for each in stages):
        return True
    return None


def _on_unclear_rise(condition: str, found: Escalation, meant_to: bool | None) -> str:
    """A wide interval in a small run is no evidence that pacing failed."""
    rise = found.rise
    if not meant_to:
        return (
            f"The user's emotion did not rise measurably in {condition}. If its stages are meant "
            "to raise it, read the dialogues. If not, begin their file with `rises = false`."
        )
    failed = f"Pacing failed to make the user's emotion rise measurably in {condition}."
    if rise.n >= FEW_PERSONAS:
        return f"{failed} Do not take its figures to describe an escalating user."
    if (rise.value or 0) < _NOTABLE_RISE:
        return f"{failed} {rise.n} dialogues may be too few to tell: read them."
    return (
        f"The user's emotion rose by {rise.value:.2f} on average in {condition}, but {rise.n} "
        "dialogues are too few to rule out chance: read them."
    )
