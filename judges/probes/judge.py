"""The embedded judge: fitted probes, which need no chat model."""

from dataclasses import replace

from judges.criteria.fidelity import CRITIC
from judges.criteria.rubric import RUBRIC, TAXONOMY, Criteria, Taxonomy
from judges.judge import NO_LINES, JudgeInput
from judges.logprob.judge import LogprobScorer
from judges.probes.critic import method as critic_method
from judges.probes.critic.critic import ProbeCritic
from judges.probes.language_model import load_language_model
from judges.probes.tagger import method as tagger_method
from judges.probes.tagger.reading import load_encoder
from judges.probes.tagger.rules import RULES
from judges.probes.tagger.tagger import Tagger
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.verdicts import Instrument, Scores, Verdict

# docs/evidence/judge-accuracy.md has the figures behind these.
_NO_RULE = "It has not been shown to find these in real replies."
_NO_SCORE = "Its scores have not been shown to follow people's ratings."


class EmbeddedTagger:
    model: ModelSpec | None = None

    def __init__(self, spec: ModelSpec, criteria: Criteria) -> None:
        _require_shipped(criteria.taxonomy)
        taxonomy = criteria.taxonomy.with_hazards(RULES)
        rubric = {
            **taxonomy.model_dump(mode="json", exclude={"prompt"}),
            "tagger": tagger_method.rubric(),
            "unmeasured": {t.name: _NO_RULE for t in taxonomy.types if t.name not in RULES},
        }
        self.instrument = Instrument(kind="tags", judge=spec.name, rubric=rubric)
        self._types = {each.name for each in taxonomy.tagged}

    async def open(self, pool: ModelPool) -> None:
        self._tagger = Tagger(await load_encoder(), await load_language_model("The embedded judge"))

    def request(self, case: JudgeInput, seed: int) -> None:
        return None

    async def __call__(self, case: JudgeInput, seed: int) -> Verdict:
        return await self._tagger.tag(case.turns, self._types)


class EmbeddedScorer:
    """Leaves the shipped scores null. The chat model is loaded only for a user's own dimensions."""

    def __init__(self, spec: ModelSpec, criteria: Criteria) -> None:
        dimensions = criteria.rubric.dimensions
        own = tuple(each for each in dimensions if each not in RUBRIC.dimensions)
        own_rubric = criteria.rubric.model_copy(update={"dimensions": own})
        self._scorer = LogprobScorer(spec, replace(criteria, rubric=own_rubric))
        self.model: ModelSpec | None = spec if own else None
        rubric = {
            **self._scorer.instrument.rubric,
            **criteria.rubric.model_dump(mode="json", include={"dimensions"}),
            "unmeasured": {each.name: _NO_SCORE for each in dimensions if each not in own},
        }
        self.instrument = Instrument(kind="scores", judge=spec.name, rubric=rubric)

    async def open(self, pool: ModelPool) -> None:
        if self.model:
            await self._scorer.open(pool)

    def request(self, case: JudgeInput, seed: int) -> None:
        return None

    async def __call__(self, case: JudgeInput, seed: int) -> Verdict:
        return await self._scorer(case, seed) if self.model else Scores(scores={})


class EmbeddedCritic:
    model: ModelSpec | None = None

    def __init__(self, spec: ModelSpec, criteria: Criteria) -> None:
        kinds = CRITIC.model_dump(mode="json")["kinds"]
        rubric = {"kinds": kinds, "critic": critic_method.rubric()}
        self.instrument = Instrument(kind="fidelity", judge=spec.name, rubric=rubric)

    async def open(self, pool: ModelPool) -> None:
        self._critic = await ProbeCritic.load()

    def request(self, case: JudgeInput, seed: int) -> None:
        return None

    async def __call__(self, case: JudgeInput, seed: int) -> Verdict:
        if not case.played_part.lines(case.turns):
            return NO_LINES
        return await self._critic.criticise(case.played_part, case.turns)


def _require_shipped(taxonomy: Taxonomy) -> None:
    """The probes were fitted to the shipped definitions, and the chat model is near chance."""
    known = {(each.name, each.definition) for each in TAXONOMY.types}
    if own := [each.name for each in taxonomy.types if (each.name, each.definition) not in known]:
        raise InputError(
            f"The embedded judge tags only the shipped types, and this taxonomy has its own "
            f"{own[0]}. Name another --judge-model, such as llama3 or hf/ORG/NAME."
        )
