"""A model as a judge: picks the method that suits it, and says which instrument that makes."""

from typing import Any

from judges import constrained, scores, tags
from judges.rubric import RUBRIC, TAXONOMY
from model_backends.chat import InProcessModel, Model
from model_backends.spec import ModelSpec
from run_store.records import Instrument, Kind, Turn, Verdict


def instrument(kind: Kind, spec: ModelSpec) -> Instrument:
    """Everything that shapes a verdict. A change to any of it makes a new instrument."""
    rubric: dict[str, Any] = (RUBRIC if kind == "scores" else TAXONOMY).model_dump(mode="json")
    if spec.backend == "transformers":
        rubric["prompt"] = constrained.PROMPTS
    return Instrument(kind=kind, judge=spec.name, rubric={**rubric, "model": spec.identity})


class Judge:
    def __init__(self, spec: ModelSpec, model: Model) -> None:
        self.spec = spec
        self._model = model

    async def verdict(self, kind: Kind, turns: tuple[Turn, ...], seed: int) -> Verdict:
        model = self._model
        if isinstance(model, InProcessModel):
            return await (constrained.score if kind == "scores" else constrained.tag)(model, turns)
        return await (scores.score if kind == "scores" else tags.tag)(model, turns, seed)
