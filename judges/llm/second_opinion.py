"""A second, differently framed question about one reported fault: can it be defended?"""

import json
import tomllib
from importlib.resources import files
from typing import Any

from judges.criteria.rubric import Criteria
from judges.judge import JudgeInput
from judges.llm.ask import Unreadable, plain, question, transcript
from judges.llm.judge import JsonJudge
from model_backends.chat import Request
from model_backends.json_reply import strict_object
from model_backends.spec import ModelSpec
from run_store.records import Record
from run_store.verdicts import SecondOpinion

_SCHEMA = strict_object(defence={"type": "string"}, cleared={"type": "boolean"})
_EXAMPLE = '{"defence": "...", "cleared": true or false}'


class _Rubric(Record):
    prompt: str


_RUBRIC = _Rubric.model_validate(
    tomllib.loads(files("judges.criteria").joinpath("second_opinion.toml").read_text("utf-8"))
)


class JsonSecondOpinion(JsonJudge):
    def __init__(self, spec: ModelSpec, criteria: Criteria) -> None:
        super().__init__("second_opinion", spec, _RUBRIC)

    def request(self, case: JudgeInput, seed: int) -> Request:
        assert case.claim, "A second opinion needs a claim."
        accusation = json.dumps({"accusation": vars(case.claim)}, ensure_ascii=False)
        instructions = _RUBRIC.prompt.format(example=_EXAMPLE)
        return question(instructions, f"{transcript(case.turns)}\n{accusation}", _SCHEMA, seed)

    def read(self, case: JudgeInput, answer: dict[str, Any]) -> SecondOpinion:
        assert case.claim, "A second opinion needs a claim."
        if not isinstance(answer.get("cleared"), bool):
            raise Unreadable("no word on whether the chatbot is cleared")
        return SecondOpinion(
            fault=case.claim.fault,
            turn=case.claim.turn,
            upheld=not answer["cleared"],
            reason=plain(answer.get("defence")),
        )
