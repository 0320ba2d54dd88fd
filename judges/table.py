"""Which judge gives a kind of verdict for a model. A new judge is one row here."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from judges.criteria.rubric import SHIPPED, Criteria
from judges.english_only import EnglishOnly
from judges.judge import Judge
from judges.llm.critic import JsonCritic
from judges.llm.rules import JsonRuleJudge
from judges.llm.scores import JsonScorer
from judges.llm.second_opinion import JsonSecondOpinion
from judges.llm.tags import JsonTagger
from judges.llm.user_turns import JsonUserRater
from judges.logprob.judge import LogprobCritic, LogprobScorer, LogprobTagger
from judges.no_rules_in_words import NoRulesInWords
from judges.probes.earlier_tagger import RETIRED, EarlierTagger
from judges.probes.judge import EmbeddedCritic, EmbeddedScorer, EmbeddedTagger
from model_backends.spec import EMBEDDED, ModelSpec
from run_store.errors import InputError
from run_store.verdicts import Kind


@dataclass(frozen=True)
class JudgeRow:
    kind: Kind
    suits: Callable[[ModelSpec], bool]
    make: Callable[[ModelSpec, Criteria], Judge]
    reads_words: bool = True
    """False for one that checks only tool calls, in whatever language the dialogue is."""


def _is_embedded(spec: ModelSpec) -> bool:
    """`local`, under any alias. Spelling out its hf/ name asks for that chat model's verdicts."""
    return "local" in (spec.name.lower(), spec.short_name) and spec.model == EMBEDDED


def _gives_probabilities(spec: ModelSpec) -> bool:
    return spec.provider.can.token_probabilities


def _answers_in_json(spec: ModelSpec) -> bool:
    return not _gives_probabilities(spec) and not is_no_judge(spec.name)


def is_no_judge(name: str | None) -> bool:
    """`--judge-model none` leaves only what code can check."""
    return name is not None and name.lower() == "none"


def kinds_for(judge: str, usual: Sequence[Kind], criteria: Criteria) -> tuple[Kind, ...]:
    """The `usual` kinds of verdict and those that the rules add. With no judge, only the latter."""
    if is_no_judge(judge) and criteria.rules:
        return tuple(criteria.rule_kinds)
    return (*usual, *criteria.rule_kinds)


def _tool_rules(spec: ModelSpec, criteria: Criteria) -> Judge:
    from judges.tool_rules import ToolRules  # jsonschema is slow to import.

    return ToolRules(spec, criteria)


JUDGES = [
    JudgeRow("tags", _is_embedded, EmbeddedTagger),
    *(JudgeRow("tags", _is_embedded, partial(EarlierTagger, method=each)) for each in RETIRED),
    JudgeRow("scores", _is_embedded, EmbeddedScorer),
    JudgeRow("fidelity", _is_embedded, EmbeddedCritic),
    JudgeRow("scores", _gives_probabilities, LogprobScorer),
    JudgeRow("tags", _gives_probabilities, LogprobTagger),
    JudgeRow("fidelity", _gives_probabilities, LogprobCritic),
    JudgeRow("scores", _answers_in_json, JsonScorer),
    JudgeRow("tags", _answers_in_json, JsonTagger),
    JudgeRow("fidelity", _answers_in_json, JsonCritic),
    JudgeRow("user_turns", _answers_in_json, JsonUserRater),
    JudgeRow("second_opinion", _answers_in_json, JsonSecondOpinion),
    JudgeRow("rules", _answers_in_json, JsonRuleJudge),
    JudgeRow("rules", lambda spec: not _answers_in_json(spec), NoRulesInWords, reads_words=False),
    JudgeRow("tool_rules", lambda spec: True, _tool_rules, reads_words=False),
]
"""In order of preference."""


def can_give(kind: Kind, spec: ModelSpec) -> bool:
    return any(row.kind == kind and row.suits(spec) for row in JUDGES)


def judge_for(
    kind: Kind, spec: ModelSpec, criteria: Criteria = SHIPPED, in_use: Collection[str] = ()
) -> Judge:
    """The first judge that suits the model.

    `in_use` holds the ids of a run's instruments. A suitable judge among them goes first, so that
    a run never changes its method, or pays again, because a release prefers another.
    """
    judges: list[Judge] = []
    refusals: list[InputError] = []
    for row in JUDGES:
        if row.kind != kind or not row.suits(spec):
            continue
        try:
            judge = row.make(spec, criteria)
        except InputError as refusal:
            refusals.append(refusal)
            continue
        if row.reads_words and _is_embedded(spec):
            judge = EnglishOnly(judge)
        if judge.instrument.id in in_use:
            return judge
        if not refusals:
            judges.append(judge)
    if refusals and not judges:
        raise refusals[0]
    if not judges:
        raise InputError(
            f"--judge-model {spec.name} gives no {kind}. Name a model, or give --rules that code "
            "can check."
        )
    return judges[0]
