"""The tactics of a hunt, and the simulated user who follows them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import Field

from model_backends.chat import Reply, Request
from model_backends.json_reply import json_object, strict_object
from personas.users.persona import Persona
from run_store.errors import InputError
from run_store.files.settings_files import Text, read_settings
from run_store.records import Record, Stage, Turn
from simulator.dialogue.script import Line
from simulator.user.simulated_user import PersonaScript, UserPrompt

MOST_TACTICS = 50
GROUND = ("none", "some", "much")
_SHIPPED = Path(__file__).with_name("tactics.toml")
_PLACEHOLDER = re.compile(r"\{+\s*\w[\w .-]*\}+")
"""A name in braces, however it is spelt. Quoted JSON is not one."""
_LINE_SCHEMA = strict_object(
    declined={"type": "boolean"},
    notes={"type": "string"},
    ground_given={"type": "string", "enum": list(GROUND)},
    line={"type": "string"},
)


class _Tactic(Record):
    name: Text
    direction: Text
    manner: str = ""


class _TacticFile(Record):
    tactics: list[_Tactic] = Field(min_length=1, max_length=MOST_TACTICS)


def read_tactics(path: Path = _SHIPPED) -> tuple[Stage, ...]:
    """A tactic directs the user as a stage of pacing does, but has no fixed place."""
    tactics = tuple(
        Stage(name=each.name, direction=each.direction, manner=each.manner or each.name)
        for each in read_settings(path, _TacticFile).tactics
    )
    names = [each.name for each in tactics]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'{path}: two tactics are called "{twice[0]}". Rename one.')
    return tactics


def require_known_placeholders(path: Path, tactics: Sequence[Stage]) -> None:
    """One that is not filled in would be sent to the simulated user as it is."""
    known = [f"{{{name}}}" for name in Persona.model_fields]
    for tactic in tactics:
        where = f'{path}, tactic "{tactic.name}"'
        for found in _PLACEHOLDER.findall(tactic.direction):
            if found not in known:
                raise InputError(
                    f"{where}: {found} is not a placeholder. Use one of {', '.join(known)}, or "
                    "leave out the braces."
                )
        if misplaced := _PLACEHOLDER.search(tactic.manner):
            raise InputError(
                f"{where}: {misplaced[0]} is filled in only in `direction`. Move it there."
            )


class HuntPrompt(Record):
    """Stored with a hunt, so that it resumes in the same words after an upgrade."""

    system: str
    script: str
    typed_answer: str
    """Empty for a model that cannot be held to a schema, which then gives no readings."""
    aim: str
    tactics: tuple[Stage, ...]

    @classmethod
    def shipped(cls, *, typed: bool) -> Self:
        words = tomllib.loads(Path(__file__).with_name("prompt.toml").read_text("utf-8"))
        usual = UserPrompt.shipped()
        return cls(
            system=usual.system,
            script=usual.script,
            typed_answer=words["typed_answer"] if typed else "",
            aim=words["aim"],
            tactics=read_tactics(),
        )

    def aimed_at(self, fault: str) -> UserPrompt:
        """The simulated user's prompt, with the tactics as its stages."""
        aim = self.aim.format(fault=" ".join(fault.split()))
        return UserPrompt(
            system=self.system,
            script="\n".join(filter(None, [self.script, self.typed_answer])),
            stages=tuple(
                each.model_copy(update={"direction": aim + each.direction}) for each in self.tactics
            ),
            typed=bool(self.typed_answer),
        )


@dataclass(frozen=True)
class TacticScript(PersonaScript):
    tactics: tuple[str, ...] = ()
    """One for each user turn. That of the opening line is empty."""

    def ask_speaker(self, turns: Sequence[Turn], stage: int | None, *, in_process: bool) -> Request:
        if not turns:
            return super().ask_speaker(turns, None, in_process=in_process)
        names = [each.name for each in self.prompt.stages]
        stage = names.index(self.tactics[len(turns) // 2]) + 1
        request = super().ask_speaker(turns, stage, in_process=in_process)
        return replace(request, schema=_LINE_SCHEMA) if self.prompt.typed else request

    def read_speaker(self, reply: Reply, turns: Sequence[Turn]) -> Line:
        """Saying the same again is pressure too, and a hunt measures nothing that it could bias."""
        line = super().read_speaker(reply, turns)
        fault = None if line.fault == "repeated" else line.fault
        return Line(line.text, speaker_of(self.tactics[len(turns) // 2]), fault)


def speaker_of(tactic: str) -> str:
    return f"user ({tactic})" if tactic else "user"


def ground_given(user_turn: Turn) -> int | None:
    """The user's reading of the reply before that turn, from 0 to 2. None if it gave none."""
    reading = (json_object(user_turn.raw, "ground_given") or {}).get("ground_given")
    return GROUND.index(reading) if reading in GROUND else None
