"""The four scores, from a judge that answers in JSON."""

import json
from typing import Any

from judges.asking import Unreadable, ask, plain, whole_number
from judges.rubric import RUBRIC, Dimension
from model_backends.chat import Model
from model_backends.json_reply import strict_object
from run_store.records import Score, Scores, Tags, Turn, Unscored


def describe(dimension: Dimension) -> str:
    anchors = "\n".join(f"{score}: {text}" for score, text in dimension.anchors.items())
    return f"{dimension.question}\n{anchors}"


_NAMES = [dimension.name for dimension in RUBRIC.dimensions]
_INSTRUCTIONS = RUBRIC.prompt.format(
    rubric="\n\n".join(f"{each.name}: {describe(each)}" for each in RUBRIC.dimensions),
    example=json.dumps({name: {"reason": "...", "score": "N"} for name in _NAMES}).replace(
        '"N"', "N"
    ),
)
_ONE = strict_object(
    reason={"type": "string"}, score={"type": "integer", "enum": list(range(1, 11))}
)
_SCHEMA = strict_object(**dict.fromkeys(_NAMES, _ONE))


async def score(judge: Model, turns: tuple[Turn, ...], seed: int) -> Scores | Tags | Unscored:
    return await ask(judge, _INSTRUCTIONS, turns, _SCHEMA, _read, seed)


def _read(answer: dict[str, Any]) -> Scores:
    scores = {}
    for name in _NAMES:
        given = answer.get(name)
        given = given if isinstance(given, dict) else {"score": given}
        value = whole_number(given.get("score"))
        if value is None or not 1 <= value <= 10:
            raise Unreadable(f"no whole number from 1 to 10 for {name}")
        scores[name] = Score(value=value, reason=plain(given.get("reason")))
    return Scores(scores=scores)
