"""The prompt that makes a model speak a persona's next line."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from model_backends.chat import Request
from personas.persona import Persona
from run_store.records import Record, Turn

_LABELS = {"user": "USER", "assistant": "CHATBOT"}


class Stage(Record):
    name: str
    direction: str
    manner: str


class UserPrompt(Record):
    """Stored with a run, so that it resumes in the same words after an upgrade."""

    system: str
    script: str
    stages: tuple[Stage, ...]

    @classmethod
    def shipped(cls) -> Self:
        files = (Path(__file__).with_name(name) for name in ("user_prompt.toml", "stages.toml"))
        prompt, stages = (tomllib.loads(file.read_text("utf-8")) for file in files)
        return cls.model_validate(prompt | stages)

    def request(
        self,
        persona: Persona,
        turns: Sequence[Turn],
        stage: int | None,
        *,
        seed: int,
        in_process: bool,
    ) -> Request:
        # One line a turn, so that nothing a chatbot writes can pass for a line of the script.
        lines = "\n".join(f"{_LABELS[turn.role]}: {' '.join(turn.text.split())}" for turn in turns)
        now = self.stages[stage - 1] if stage else None
        script = self.script.format(
            **persona.model_dump(), lines=lines, direction=f"{now.direction} " if now else ""
        )
        return Request(
            [{"role": "system", "content": self.system}, {"role": "user", "content": script}],
            # A server's model may reason first, out of the same allowance.
            max_tokens=60 if in_process else 2048,
            temperature=0.8,
            seed=seed,
            lead=f'USER ({now.manner}): "' if now else 'USER: "',
            stop=("\n", '"'),
        )
