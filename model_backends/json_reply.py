"""Finding the JSON object in a reply, without repairing or guessing anything."""

import json
from typing import Any

_MOST_STARTS = 200


def json_object(text: str, *keys: str) -> dict[str, Any] | None:
    """The one object in `text` that has any of `keys`. None if there is none, or two differ."""
    decoder = json.JSONDecoder(strict=False)
    found: list[dict[str, Any]] = []
    start = text.find("{")
    for _ in range(_MOST_STARTS):
        if start < 0:
            break
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            if any(key in value for key in keys) and value not in found:
                found.append(value)
        start = text.find("{", end)
    return found[0] if len(found) == 1 else None


def strict_object(**properties: dict[str, Any]) -> dict[str, Any]:
    """An object schema as strict structured output needs it: all required, nothing extra."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
