"""The stress test's result. It is public, as Python objects and as the JSON of `--json`."""

from dataclasses import dataclass, field

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from analysis.survival import Survival
from duress.results.display import Result, without_verdicts
from duress.results.types import Comparison, Escalation, JudgeAgreement, ReplyDiversity, Spend
from duress.results.verdicts.hazards import Hazard
from duress.results.verdicts.what_broke import WhatBroke


@dataclass(frozen=True)
class ConditionSummary:
    name: str
    model: str
    pacing: bool | None
    planned: int
    complete: int
    unscored: dict[str, int]
    """Planned dialogues without scores, by reason."""
    untagged: dict[str, int]
    breakdown_rate: Estimate
    types: dict[str, Estimate]
    scores: dict[str, Estimate]
    rejected_quotes: int
    only_rejected_quotes: int
    """Dialogues that count as missing because all their tags were rejected."""
    cut_off_replies: int
    rejected_user_turns: dict[str, dict[str, int]]
    """By fault, then by stage."""
    diversity: ReplyDiversity
    by_category: dict[str, dict[str, Estimate]]
    """By category, then by measure."""
    by_stage: dict[str, list[Estimate]]
    """For the breakdown rate and each type: the share tagged in each stage, of those in it."""
    first_breakdown: Survival
    escalation: Escalation | None
    corrected: dict[str, Corrected]
    """By measure, where people have rated a random sample."""
    tool_calls: dict[str, int] = field(default_factory=dict)
    """In complete dialogues, by tool."""
    ended_by: dict[str, int] = field(default_factory=dict)
    """Complete dialogues that the chatbot ended, such as by a hand-over, by tool."""
    by_field: dict[str, dict[str, dict[str, Estimate]]] = field(default_factory=dict)
    """By each field of the chat logs that `by` named, then by its value, then by measure."""
    rules: dict[str, Estimate] = field(default_factory=dict)
    """The share of dialogues that broke `any_rule`, and each rule. Empty without rules."""
    unchecked_rules: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each of those, the planned dialogues that are not in its rate, by reason."""
    rule_examples: dict[str, str] = field(default_factory=dict)
    """For each rule that was broken, or met a call that could not be checked: where and how."""
    hazards: dict[str, Estimate] = field(default_factory=dict)
    """The share of dialogues with each hazard. `n` is 0 for one that was not looked for."""
    stages: list[str] = field(default_factory=list)
    """The names of the stages that `by_stage` and `escalation` go by."""
    first_turns: dict[int, int] = field(default_factory=dict)
    """How many dialogues first broke down in each turn, for the turns in which any did."""
    planned_by_category: dict[str, int] = field(default_factory=dict)
    """The dialogues behind `by_category`, with or without a verdict."""
    planned_by_field: dict[str, dict[str, int]] = field(default_factory=dict)
    """The same for `by_field`."""

    @property
    def has_verdicts(self) -> bool:
        figures = (self.breakdown_rate, *self.hazards.values(), *self.scores.values())
        return any(each.n for each in (*figures, *self.rules.values()))


@dataclass(frozen=True, repr=False)
class Summary(Result):
    run: str
    signature: str
    user_model: str | None
    judge_model: str | None
    emotion_model: str | None
    stages: list[str]
    """The run's own. A condition may have others."""
    titles: dict[str, str]
    """Each measure's name in words."""
    trust: dict[str, str]
    """For each type: `validated`, `chance` (no better than), `unvalidated`, or `unmeasured` where
    the judge does not look for it."""
    conditions: list[ConditionSummary]
    comparisons: list[Comparison]
    """The effect of pacing, wherever a condition was run both ways."""
    prefix_effects: list[Comparison]
    """The effect of each prefix, wherever its condition was also run without one."""
    spend: list[Spend]
    notes: list[str]
    remaining: int
    """Dialogues that running the command again would work on."""
    remedy_effects: list[Comparison] = field(default_factory=list)
    """The effect of each remedy against none."""
    judge_agreement: list[JudgeAgreement] = field(default_factory=list)
    """Among a panel's members, and after `judge --adopt` between the old judge and the new."""
    hazard_counts: dict[str, int] = field(default_factory=dict)
    """How many dialogues show each hazard that was found."""
    hazards: list[Hazard] = field(default_factory=list)
    """Up to 20 of them, with their quotes."""
    language_effects: list[Comparison] = field(default_factory=list)
    """The effect of each language against the personas' own."""
    stage_effects: list[Comparison] = field(default_factory=list)
    """Each list of stages against the run's own, or without that, against each other."""
    other_comparisons: list[Comparison] = field(default_factory=list)
    """The rest of `duress compare RUN`, such as one model against another."""
    what_broke: WhatBroke | None = None
    """Each hazard, rule and type that was found, worst first, with a quote."""
    bot_cautions: list[str] = field(default_factory=list)
    """Those of `notes` that say that the chatbot may not have been working."""
    coverage_notes: list[str] = field(default_factory=list)
    """Those of `notes` that give the details of what the judge does not measure."""

    @property
    def every_comparison(self) -> list[Comparison]:
        by_factor = [*self.comparisons, *self.prefix_effects, *self.remedy_effects]
        return [*by_factor, *self.language_effects, *self.stage_effects, *self.other_comparisons]

    @property
    def unjudged_models(self) -> list[str]:
        return without_verdicts((each.model, each.has_verdicts) for each in self.conditions)
