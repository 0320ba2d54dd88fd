"""Which back end reaches a model that Duress does not load itself."""

from model_backends.chat import Model
from model_backends.http_bot import HttpBot
from model_backends.python_bot import PythonBot
from model_backends.served import ServedModel
from model_backends.spec import ModelSpec
from model_backends.throttle import Throttles


def reach(spec: ModelSpec, throttles: Throttles) -> Model:
    throttle = throttles.of(spec)
    if spec.backend == "python":
        return PythonBot(spec, throttle)
    return HttpBot(spec, throttle) if spec.backend == "http" else ServedModel(spec, throttle)
