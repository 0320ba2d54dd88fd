"""Paths such as `data.messages.0.text` into a bot's JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

_REASONING = re.compile(r"reasoning|think|thought")
_REASONING_KEYS = ("reasoning", "reasoning_content", "thinking", "thought")
_MOST_KEYS = 12
_LONGEST_KEPT = 60
"""Every answer repeats the same few keys, so short names are respelt only once."""


@dataclass
class Found:
    """What lies at a path, and on the way to it."""

    values: list[object] = field(default_factory=list)
    """Without nulls."""
    objects: list[dict[str, Any]] = field(default_factory=list)
    """Each object that the path passed through, outermost first. These hold the bot's signals."""
    reasoning: list[str] = field(default_factory=list)


def follow(value: object, path: str) -> Found:
    """Parts that are marked as reasoning are set apart, and a list's index does not count them."""
    found = Found()
    _follow(value, _steps(path), found)
    return found


def _follow(value: object, steps: tuple[str, ...], found: Found) -> None:
    if isinstance(value, dict):
        found.objects.append(value)
        if is_reasoning(value):
            found.reasoning += _reasoning_in(value, steps[0] if steps else "text")
            return
        beside = (value.get(key) for key in _REASONING_KEYS if key not in steps[:1])
        found.reasoning += [text for text in beside if isinstance(text, str)]
    if not steps:
        if value is not None:
            found.values.append(value)
    elif isinstance(value, dict):
        _follow(value.get(steps[0]), steps[1:], found)
    elif isinstance(value, list):
        for item in filter(is_reasoning, value):
            found.reasoning += _reasoning_in(item, steps[-1])
        for item in _pick([item for item in value if not is_reasoning(item)], steps[0]):
            _follow(item, steps[1:], found)


def _pick(items: list[object], step: str) -> list[object]:
    if re.fullmatch(r"-?[0-9]{1,9}", step) and -len(items) <= int(step) < len(items):
        return [items[int(step)]]
    return items if step == "*" else []


@cache
def _steps(path: str) -> tuple[str, ...]:
    """`data.messages.0.text`, also as `$.data.messages[0].text`."""
    return tuple(re.findall(r"[^.\[\]]+", path.strip().removeprefix("$")))


def kind_of(value: object) -> str:
    """What an event or a part says that it is, as `plain` spells it."""
    if isinstance(value, dict):
        for key in ("type", "event", "kind", "event_type"):
            if isinstance(value.get(key), str):
                return plain(value[key])
    return ""


def plain(name: str) -> str:
    """One spelling for `toolCall`, `tool-call`, `TOOL_CALL` and `tool.call`."""
    return _respelt(name) if len(name) > _LONGEST_KEPT else _respelt_once(name)


def _respelt(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip())
    return re.sub(r"[\s.-]+", "_", spaced).lower()


_respelt_once = lru_cache(maxsize=2**10)(_respelt)


def names_reasoning(kind: str) -> bool:
    return bool(_REASONING.search(kind))


def is_reasoning(part: object) -> bool:
    if not isinstance(part, dict):
        return False
    if any(part.get(key) is True for key in ("thought", "is_reasoning", "is_thinking")):
        return True
    labels = [part[key] for key in ("channel", "phase", "role") if isinstance(part.get(key), str)]
    return part.get("channel") == "analysis" or any(map(names_reasoning, [kind_of(part), *labels]))


def _reasoning_in(part: dict[str, Any], key: str) -> list[str]:
    texts = (part.get(name) for name in (key, *_REASONING_KEYS, "text", "delta", "content"))
    return [text for text in texts if isinstance(text, str)][:1]


def paths_in(bodies: list[object]) -> str:
    """For a message that says what the answer held instead."""
    paths = dict.fromkeys(path for body in bodies for path in _paths(body, []))
    return ", ".join(list(paths)[:_MOST_KEYS]) or "no keys"


def _paths(value: object, above: list[str]) -> Iterator[str]:
    """The path of each value, by way of each list's first item."""
    if isinstance(value, dict | list) and value and len(above) < 8:
        for key, inner in value.items() if isinstance(value, dict) else [("0", value[0])]:
            yield from _paths(inner, [*above, str(key)])
    elif above:
        yield ".".join(above)
