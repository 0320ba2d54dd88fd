"""What crosses between processes."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from model_backends.chat import CallFailed, ModelError


@dataclass(frozen=True)
class Raised:
    """A typed failure as a value. Pickle would drop its fields, and Ray rewrite its message."""

    kind: type[CallFailed | ModelError]
    args: tuple[Any, ...]
    fields: dict[str, Any]

    @classmethod
    def of(cls, error: CallFailed | ModelError) -> "Raised":
        return cls(type(error), error.args, vars(error))


def unwrap(answer: Any) -> Any:
    if not isinstance(answer, Raised):
        return answer
    error = answer.kind.__new__(answer.kind)
    error.args, error.__dict__ = answer.args, answer.fields
    raise error


def send(pipe: IO[bytes], *message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def received(pipe: IO[bytes]) -> Iterator[Any]:
    """Each message, until the other end is gone."""
    while True:
        try:
            yield pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            return


def last_line(text: object) -> str:
    return str(text).strip().rpartition("\n")[2][:200]
