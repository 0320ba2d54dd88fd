"""Finding the one JSON object in a reply, without repairing or guessing anything."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

_MOST_STARTS = 200
_OBJECT_START = re.compile(r'\{\s*"')
_PLACEHOLDER = re.compile(r"\{[^{}:\"]*\}")
_DISOWNED = re.compile(r"(\bnot|n['’]t|instead of|rather than)( \w+)?[ `*]*$", re.IGNORECASE)
"""Just before an object that is named only to be rejected."""
_LAYOUT = re.compile(r"[^\w{}\[\]:]")


def json_object(text: str, *keys: str) -> dict[str, Any] | None:
    """The object in `text` that has any of `keys`, if nothing else there could be an answer.

    Prose and a code fence around it are fine. A second object that differs, the remains of a
    broken one, or a key given twice leave the answer in doubt, and give None.
    """
    found = list(_objects(text))
    if not found or any(_canonical(other) != _canonical(found[0][0]) for other, _, _ in found[1:]):
        return None
    starts = [start for _, start, _ in found] + [len(text)]
    ends = [0] + [end for _, _, end in found]
    around = " ".join(text[end:start] for end, start in zip(ends, starts, strict=True))
    answer = found[0][0]
    if not any(key in answer for key in keys) or _has_remains(around, keys):
        return None
    if _DISOWNED.search(text[max(0, starts[-2] - 40) : starts[-2]]):
        return None
    return answer


def stands_in(answer: dict[str, Any], texts: Iterable[str]) -> bool:
    """Whether one of `texts` holds these entries, whatever their layout and whatever is beside."""
    written = [_bare(json.dumps({k: v}, ensure_ascii=False)[1:-1]) for k, v in answer.items()]

    def holds(text: str) -> bool:
        bare = _bare(text)
        return all(entry in bare for entry in written) or any(
            answer.items() <= each.items() for each, _, _ in _objects(text)
        )

    return any(holds(text) for text in texts if "{" in text or "[" in text)


def strict_object(**properties: dict[str, Any]) -> dict[str, Any]:
    """An object schema as strict structured output needs it: all required, nothing extra."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int, int]]:
    """Each outermost object that can be read, with its start and end."""
    position = 0
    for _ in range(_MOST_STARTS):
        opening = _OBJECT_START.search(text, position)
        if not opening:
            return
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
        else:
            yield value, opening.start(), position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last value of a repeated key, and drop the others in silence."""
    if len({key.strip().casefold() for key, _ in pairs}) < len(pairs):
        raise ValueError("a key is given twice")
    return dict(pairs)


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)


def _has_remains(prose: str, keys: Iterable[str]) -> bool:
    """Whether the text around an object holds a piece of another."""
    if not prose.strip():
        return False
    prose = _PLACEHOLDER.sub("", prose)
    if "{" in prose or "}" in prose or prose.count("[") != prose.count("]"):
        return True
    names = "|".join(map(re.escape, keys))
    as_key = rf"[\"'](?:{names})[\"']\s*:|\b(?:{names})\s*[:=]\s*(\[|- *\w+:)"
    return bool(re.search(as_key, prose, re.IGNORECASE))


def _canonical(value: dict[str, Any]) -> str:
    return json.dumps(value, sort_keys=True)


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text).casefold()
