"""Which back end reaches a model that Duress does not load itself."""

from model_backends.chat import Model
from model_backends.served import ServedModel
from model_backends.spec import ModelSpec
from model_backends.throttle import Throttles


def reach(spec: ModelSpec, throttles: Throttles) -> Model:
    return ServedModel(spec, throttles.of(spec))
