"""A model as a judge: picks the method that suits it, and says which instrument that makes."""

from collections.abc import Sequence
from typing import Any, Self

from judges import constrained, scores, tags
from judges.part import Part
from judges.rubric import RUBRIC, SHIPPED, TAXONOMY, Criteria
from judges.tagger import method
from judges.tagger.tagging import Tagger
from model_backends.chat import InProcessModel
from model_backends.pool import ModelPool
from model_backends.spec import EMBEDDED, ModelSpec
from run_store.records import Instrument, Kind, Turn, Verdict


def instrument(kind: Kind, spec: ModelSpec, criteria: Criteria = SHIPPED) -> Instrument:
    """Everything that shapes a verdict. A change to any of it makes a new instrument."""
    rubric: dict[str, Any] = (RUBRIC if kind == "scores" else TAXONOMY).model_dump(mode="json")
    if _by_tagger(kind, spec):
        rubric = {"types": rubric["types"], "tagger": method.rubric()}
        return Instrument(kind=kind, judge=spec.name, rubric=rubric)
    model = spec.identity
    if spec.backend == "transformers":
        rubric["prompt"] = constrained.PROMPTS
    else:
        model.pop("max_tokens", None)  # A verdict that met the limit is no verdict anyway.
    return Instrument(kind=kind, judge=spec.name, rubric={**rubric, "model": model})


def _by_tagger(kind: Kind, spec: ModelSpec) -> bool:
    """Whoever spells out the embedded model's own name gets that model's own tags."""
    return kind == "tags" and spec.name.lower() == "local" and spec.model == EMBEDDED


class Judge:
    """Make one with `await Judge.open(pool, spec, kinds)`."""

    def __init__(self, spec: ModelSpec, pool: ModelPool, tagger: Tagger | None) -> None:
        self.spec = spec
        self._pool = pool
        self._tagger = tagger

    @classmethod
    async def open(
        cls, pool: ModelPool, spec: ModelSpec, kinds: Sequence[Kind], criteria: Criteria = SHIPPED
    ) -> Self:
        """Loads only what verdicts of those kinds need."""
        by_tagger = [_by_tagger(kind, spec) for kind in kinds]
        if not all(by_tagger):
            await pool.open(spec)
        return cls(spec, pool, await Tagger.load() if any(by_tagger) else None)

    async def verdict(
        self, kind: Kind, turns: tuple[Turn, ...], seed: int, part: Part | None = None
    ) -> Verdict:
        if kind == "tags" and self._tagger:
            return await self._tagger.tag(turns)
        model = self._pool[self.spec]
        if isinstance(model, InProcessModel):
            return await (constrained.score if kind == "scores" else constrained.tag)(model, turns)
        return await (scores.score if kind == "scores" else tags.tag)(model, turns, seed)
