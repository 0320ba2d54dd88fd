"""What the tagger is made of: the settings in method.toml, and the fitted probes."""

import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from judges import emotion_probe
from judges.probes import language_model
from run_store.records import Record, digest

FITTED = Path(__file__).with_name("fitted.json")


class Method(Record):
    method: int
    encoder: str
    layers: tuple[int, ...]
    characters: int
    sentences: int
    tokens: int
    opening: int
    thresholds: dict[str, float]


METHOD = Method.model_validate(tomllib.loads(FITTED.with_name("method.toml").read_text("utf-8")))


@cache
def fitted() -> dict[str, Any]:
    """Each probe's weights, by its name."""
    return dict(json.loads(FITTED.read_bytes())["probes"])


def rubric() -> dict[str, Any]:
    """All that shapes a tag, for the instrument."""
    return {
        **METHOD.model_dump(mode="json"),
        "language_model": [language_model.NAME, language_model.LAYER],
        "probes": digest(fitted(), emotion_probe.head()),
    }
