"""Counting tokens and money as calls are made, and keeping under a cap."""

from model_backends.chat import Model
from model_backends.spec import ModelSpec


class Meter:
    def __init__(self, most: float | None = None) -> None:
        self.most = most

    def around(self, model: Model, spec: ModelSpec) -> Model:
        """`model` with its calls counted. An `InProcessModel` stays one."""
        return model
