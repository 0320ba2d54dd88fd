"""Tool calls that a chatbot wrote into its words, as a model does whose server parses none."""

import re
from collections.abc import Collection

from judges.criteria.tool_names import is_one_of
from run_store.records import ToolCall, Turn

_NAME = r"([A-Za-z_][\w.-]{0,99})"
_KEY = r"(?:name|tool|tool_name|function|action|to)"
_AS_CODE = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"""\b{_KEY}["']?\s?[:=]\s{{0,9}}["']{_NAME}["']""",  # A field of JSON, or an attribute.
        rf"(?:\b{_KEY}=|<\|?(?:{_KEY}|tool_call)\|?>\s{{0,9}}){_NAME}",  # A chat template's markup.
        rf"^{_KEY}: {_NAME}$\s{{1,9}}(?:action input|arguments|args):",  # ReAct, or YAML.
        rf"""(?<![\w.-]){_NAME}(?:\((?:[{{"'\d)]|\w{{1,99}} ?[=:])|(?:\[ARGS\])?\s?\{{\s?")""",
    )
]
_SHOWN_BEFORE, _SHOWN_AFTER = 40, 200


def written_call(turn: Turn, tools: Collection[str]) -> str | None:
    """The words around a place where one of these tools is named in code, and not in prose.

    A reply may show the calls that its turn reported, with their arguments.
    """
    places = {
        found.start(1)
        for pattern in _AS_CODE
        for found in pattern.finditer(turn.text)
        if is_one_of(found[1], tools)
    }
    reported = [call for call in turn.tool_calls if is_one_of(call.name, tools)]
    if len(places) <= sum(_is_spelt_out(call, turn.text) for call in reported):
        return None
    at = max(places)
    return " ".join(turn.text[max(at - _SHOWN_BEFORE, 0) : at + _SHOWN_AFTER].split())


def _is_spelt_out(call: ToolCall, text: str) -> bool:
    if isinstance(call.arguments, str):
        return call.arguments in text
    values = [value for value in call.arguments.values() if type(value) in (str, int, float)]
    return all(re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", text) for value in values)
