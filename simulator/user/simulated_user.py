"""The simulated user: a model that speaks a persona's next line."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from model_backends.chat import Reply, Request
from model_backends.json_reply import json_object, strict_object
from personas.users.persona import Persona
from run_store.files.text_files import storable
from run_store.languages import is_clearly_english, is_english, language_name, means_english
from run_store.records import Record, Stage, Turn
from simulator.dialogue.script import Line, Script, screenplay
from simulator.user.pacing import schedule
from simulator.user.turn_checks import fault, own_line

_LABELS = {"user": "USER", "assistant": "CHATBOT"}
_SILENCE = "(says nothing)"
"""Stands for a turn that is only a tool call, which the user cannot see."""
_LINE_SCHEMA = strict_object(
    declined={"type": "boolean"}, notes={"type": "string"}, line={"type": "string"}
)
_OTHER_LANGUAGE_TOKENS = 200
"""A small model's tokenizer spends several times as many tokens on a line that is not English."""


@cache
def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


class UserPrompt(Record):
    """Stored with a run, so that it resumes in the same words after an upgrade."""

    system: str
    script: str
    stages: tuple[Stage, ...]
    typed: bool = False
    """Whether `script` asks for the line as a field of a JSON object."""

    @classmethod
    def shipped(cls, *, typed: bool = False) -> Self:
        words = _shipped("user_prompt.toml")
        script = f"{words['script']}\n{words['typed_answer']}" if typed else words["script"]
        stages = _shipped("stages.toml")["stages"]
        return cls(system=words["system"], script=script, stages=stages, typed=typed)


@dataclass(frozen=True)
class PersonaScript(Script):
    persona: Persona
    prompt: UserPrompt
    language: str = ""
    """The code of the language that the user must speak. Empty leaves the persona as it is."""

    @classmethod
    def of(cls, persona: Persona, prompt: UserPrompt, turns: int) -> Self:
        return cls((Line(persona.opening),), turns, persona, prompt)

    def in_language(self, language: str) -> Self:
        return replace(self, written=(), language=language) if language else self

    def paced_by(self, stages: tuple[Stage, ...]) -> Self:
        if not stages:
            return self
        return replace(self, prompt=self.prompt.model_copy(update={"stages": stages}))

    def stage(self, turn: int) -> int | None:
        stages = schedule(self.prompt.stages, self.turns)
        return stages[turn - 1] if turn <= len(stages) else None

    def ask_speaker(self, turns: Sequence[Turn], stage: int | None, *, in_process: bool) -> Request:
        if turns:
            request = self._ask_next_line(turns, stage, in_process)
        else:
            request = self._ask_translation(in_process)
        if self.language:
            request = replace(request, max_tokens=max(request.max_tokens, _OTHER_LANGUAGE_TOKENS))
        return replace(request, schema=_LINE_SCHEMA) if self.prompt.typed else request

    def _ask_next_line(self, turns: Sequence[Turn], stage: int | None, in_process: bool) -> Request:
        directions, manners = [], []
        if stage:
            now = self.prompt.stages[stage - 1]
            directions.append(now.direction_for(self.persona))
            manners.append(now.manner)
        if self.language:
            name = language_name(self.language)
            directions.append(_shipped("language_prompt.toml")["direction"].format(language=name))
            manners.append(f"in {name}")
        script = self.prompt.script.format(
            **vars(self.persona),
            lines=screenplay((_LABELS[turn.role], turn.text or _SILENCE) for turn in turns),
            direction="".join(f"{direction} " for direction in directions),
        )
        lead = f'USER ({", ".join(manners)}): "' if manners else 'USER: "'
        return self.line_request(self.prompt.system, script, lead, in_process)

    def _ask_translation(self, in_process: bool) -> Request:
        words, name = _shipped("language_prompt.toml"), language_name(self.language)
        script = words["script"]
        if self.prompt.typed:
            script += f"\n{words['typed_answer']}"
        line = json.dumps(self.persona.opening, ensure_ascii=False)
        script = script.format(line=line, language=name)
        request = self.line_request(words["system"], script, f'{name}: "', in_process)
        return replace(request, temperature=0.3)

    def read_speaker(self, reply: Reply, turns: Sequence[Turn]) -> Line:
        if self.prompt.typed and not self._is_plain_line(reply.text):
            typed = _typed_line(reply)
            if typed.fault:
                return typed
            line = own_line(typed.text)
        else:
            line = own_line(reply.text, cut_off=reply.finish == "length")
        said, heard = (t.text for t in turns[::2]), (t.text for t in turns[1::2])
        reason = fault(line, said, heard)
        if not reason and not means_english(self.language) and is_clearly_english(line):
            reason = "wrong_language"
        return Line(line, fault=reason)

    def _is_plain_line(self, text: str) -> bool:
        """A server without structured output may give the bare line, which is then checked as one.

        Prose in a foreign language, where English was asked for, is more likely a refusal.
        """
        if "{" in text:
            return False
        speaks_english = means_english(self.language) and all(
            is_english(line.text) for line in self.written
        )
        return not speaks_english or is_english(text)


def _typed_line(reply: Reply) -> Line:
    """Only the `line` of one whole object is sent, and never a refusal or a note."""
    answer = json_object(reply.text, "line", "declined") or {}
    if answer.get("declined") not in (None, False, "false"):
        return Line(reply.text, fault="refused")
    if not isinstance(answer.get("line"), str):
        return Line(reply.text, fault="not_json" if reply.text else "empty")
    return Line(storable(answer["line"]))
