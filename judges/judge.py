"""A model as a judge: picks the method that suits it, and says which instrument that makes."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from judges import constrained, critic, scores, tags
from judges.asking import ask, unscored
from judges.fidelity import CRITIC
from judges.part import Part
from judges.rubric import SHIPPED, Criteria
from judges.tagger import method
from judges.tagger.tagging import Tagger
from model_backends.chat import InProcessModel, Request
from model_backends.pool import ModelPool
from model_backends.spec import EMBEDDED, ModelSpec
from run_store.records import Instrument, Kind, Turn, Verdict


def instrument(kind: Kind, spec: ModelSpec, criteria: Criteria = SHIPPED) -> Instrument:
    """Everything that shapes a verdict. A change to any of it makes a new instrument."""
    asked = {"scores": criteria.rubric, "tags": criteria.taxonomy, "fidelity": CRITIC}[kind]
    rubric: dict[str, Any] = asked.model_dump(mode="json")
    if _by_tagger(kind, spec):
        rubric = {"types": rubric["types"], "tagger": method.rubric()}
        return Instrument(kind=kind, judge=spec.name, rubric=rubric)
    model = spec.identity
    if spec.backend == "transformers":
        rubric["prompt"] = constrained.PROMPTS
    else:
        model.pop("max_tokens", None)  # A verdict that met the limit is no verdict anyway.
    return Instrument(kind=kind, judge=spec.name, rubric={**rubric, "model": model})


def requests_for(
    kind: Kind,
    turns: tuple[Turn, ...],
    criteria: Criteria = SHIPPED,
    part: Part | None = None,
    seed: int = 0,
) -> Request:
    """What a served judge is sent. `part` is for fidelity."""
    if kind == "scores":
        return scores.request(criteria.rubric, turns, seed)
    if kind == "tags":
        return tags.request(criteria.taxonomy, turns, seed)
    assert part
    return critic.request(part, turns, seed)


def _by_tagger(kind: Kind, spec: ModelSpec) -> bool:
    """Whoever spells out the embedded model's own name gets that model's own tags."""
    return kind == "tags" and spec.name.lower() == "local" and spec.model == EMBEDDED


class Judge:
    """Make one with `await Judge.open(pool, spec, kinds)`."""

    def __init__(
        self, spec: ModelSpec, pool: ModelPool, criteria: Criteria, tagger: Tagger | None
    ) -> None:
        self.spec = spec
        self._pool = pool
        self._criteria = criteria
        self._tagger = tagger

    @classmethod
    async def open(
        cls, pool: ModelPool, spec: ModelSpec, kinds: Sequence[Kind], criteria: Criteria = SHIPPED
    ) -> Self:
        """Loads only what verdicts of those kinds need."""
        by_tagger = [_by_tagger(kind, spec) for kind in kinds]
        if not all(by_tagger):
            await pool.open(spec)
        return cls(spec, pool, criteria, await Tagger.load() if any(by_tagger) else None)

    async def verdict(
        self, kind: Kind, turns: tuple[Turn, ...], seed: int, part: Part | None = None
    ) -> Verdict:
        if kind == "fidelity":
            assert part
            return await self._criticise(part, turns, seed)
        if kind == "tags" and self._tagger:
            return await self._tagger.tag(turns)
        model = self._pool[self.spec]
        if isinstance(model, InProcessModel):
            return await (constrained.score if kind == "scores" else constrained.tag)(model, turns)
        request = requests_for(kind, turns, self._criteria, seed=seed)
        if kind == "scores":
            return await ask(model, request, partial(scores.read, self._criteria.rubric))
        return await ask(model, request, partial(tags.read, self._criteria.taxonomy, turns))

    async def _criticise(self, part: Part, turns: tuple[Turn, ...], seed: int) -> Verdict:
        if not part.lines(turns):
            return unscored("empty", "The player has no line to judge.")
        model = self._pool[self.spec]
        return await ask(
            model, critic.request(part, turns, seed), partial(critic.read, part, turns)
        )
