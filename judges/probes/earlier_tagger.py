"""Earlier embedded taggers, whose verdicts older runs still hold. They can give no new ones."""

import json
from pathlib import Path

from judges.criteria.rubric import Criteria
from judges.judge import JudgeInput
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from run_store.verdicts import Instrument, Unscored

_RUBRICS = Path(__file__).with_name("tagger") / "earlier.json"
RETIRED = (1, 2)
"""The `method` of each."""
CAUTION = (
    "These tags are by the earlier embedded tagger, whose marks do not hold on real text: it "
    "tagged over half of clean real dialogues. `duress judge RUN --adopt` tags them anew."
)


def is_earlier_tagger(used: Instrument) -> bool:
    return used.rubric.get("tagger", {}).get("method") in RETIRED


def is_discredited(used: Instrument) -> bool:
    """The first was fitted on short model-written pairs, and fails on real replies."""
    return bool(used.rubric.get("tagger", {}).get("method") == RETIRED[0])


class EarlierTagger:
    """Has that tagger's instrument, so that a finished run resumes with nothing to do."""

    model: ModelSpec | None = None

    def __init__(self, spec: ModelSpec, criteria: Criteria, method: int) -> None:
        rubric = json.loads(_RUBRICS.read_bytes())[str(method)]
        hazards = rubric.pop("hazards", ())
        taxonomy = criteria.taxonomy.with_hazards(hazards)
        rubric |= taxonomy.model_dump(mode="json", exclude={"prompt"})
        if "unmeasured" in rubric:
            names = {each.name for each in taxonomy.types}
            rubric["unmeasured"] = {k: why for k, why in rubric["unmeasured"].items() if k in names}
        self.instrument = Instrument(kind="tags", judge=spec.name, rubric=rubric)

    async def open(self, pool: ModelPool) -> None:
        pass

    def request(self, case: JudgeInput, seed: int) -> None:
        return None

    async def __call__(self, case: JudgeInput, seed: int) -> Unscored:
        detail = "The earlier embedded tagger is retired. Run `duress judge RUN --adopt`."
        return Unscored(reason="failed", detail=detail)
