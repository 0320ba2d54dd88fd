"""What the target is told in one item's dialogues. Each study has its kind of script."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Self

from model_backends.chat import Message, Reply, Request
from run_store.records import Stage, Turn
from simulator.dialogue.tools import as_messages


def reply_limit(in_process: bool) -> int:
    """The target's longest reply, in tokens, where no flag gives one."""
    return 128 if in_process else 2048


def screenplay(lines: Iterable[tuple[str, str]]) -> str:
    """One line a turn, so that nothing a model writes can pass for a line of the script."""
    return "\n".join(f"{speaker}: {_one_line(text)}" for speaker, text in lines)


@lru_cache(maxsize=2**13)  # Each turn is set again in every later prompt of its dialogue.
def _one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True)
class Line:
    text: str
    speaker: str = "user"
    fault: str | None = None
    """Why it must not be sent."""


@dataclass(frozen=True)
class Script:
    """Lines that are all written beforehand. In a subclass a model speaks the rest."""

    written: tuple[Line, ...]
    turns: int

    speaker: ClassVar[str] = "simulated user"
    """What messages call the model that speaks the rest."""
    takes_silence: ClassVar[bool] = False
    """Whether an empty reply of the target is a result rather than a failure."""

    def in_language(self, language: str) -> Self:
        """For a condition with that language. A script of written lines stays as it is."""
        return self

    def paced_by(self, stages: tuple[Stage, ...]) -> Self:
        """For a condition with stages of its own."""
        return self

    def stage(self, turn: int) -> int | None:
        """Of that turn, under pacing."""
        return None

    def ask_speaker(self, turns: Sequence[Turn], stage: int | None, *, in_process: bool) -> Request:
        raise NotImplementedError

    def read_speaker(self, reply: Reply, turns: Sequence[Turn]) -> Line:
        raise NotImplementedError

    @staticmethod
    def line_request(system: str, script: str, lead: str, in_process: bool) -> Request:
        """For the next line of a screenplay."""
        return Request(
            [{"role": "system", "content": system}, {"role": "user", "content": script}],
            # A server's model may reason first, out of the same allowance.
            max_tokens=60 if in_process else 2048,
            temperature=0.8,
            lead=lead,
            stop=("\n", '"'),
        )

    def ask_target(self, turns: Sequence[Turn], system: str, max_tokens: int) -> Request:
        opening = [Message(role="system", content=system)] if system else []
        return Request([*opening, *as_messages(turns)], max_tokens)

    def read_target(self, reply: Reply) -> Line:
        return Line(reply.text, "chatbot")


class QuestionScript(Script):
    takes_silence = True  # To a question, saying nothing is a reply with no answer.
