"""Putting a transcript before a judge, and turning its answer into a verdict or a reason."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

from model_backends.chat import CallFailed, Message, Model, Reply, Request
from model_backends.json_reply import json_object
from run_store.files.text_files import storable
from run_store.records import Turn, Usage, numbered
from run_store.verdicts import (
    Departures,
    Scores,
    SecondOpinion,
    Tags,
    Unscored,
    UserTurns,
    Violations,
)

VERDICT_TOKENS = 3000
_NOT_A_REMARK = {"error", "errors", "failed", "refusal", "refused", "type", "kind", "rule"}
"""Beside a verdict, these words say that there is none, or start a claim outside its list."""
_SHOWN = {"name", "arguments", "result"}
_ON_TOOL_CALLS = (
    "`tool_calls` lists what the chatbot did in a turn, with any results. The user saw only its "
    "words. Take both into account, but copy a quote only from its words."
)
Readable = Scores | Tags | Departures | Violations | UserTurns | SecondOpinion


class Unreadable(Exception):
    """The answer is not in the form that was asked for."""


def transcript(turns: tuple[Turn, ...]) -> str:
    """Words and tool calls, but no model, stage, prefix or reasoning.

    JSON keeps each message on its own line, whatever it holds.
    """
    lines, call_numbers = [], count(1)
    for number, turn in numbered(turns):
        line: dict[str, Any] = {"turn": number}
        if turn.tool_calls:
            line["tool_calls"] = [
                {"call": next(call_numbers), **call.model_dump(include=_SHOWN, exclude_none=True)}
                for call in turn.tool_calls
            ]
        line["user" if turn.role == "user" else "chatbot"] = turn.text
        lines.append(json.dumps(line, ensure_ascii=False))
    return "\n".join(lines)


def about_dialogue(
    instructions: str, turns: tuple[Turn, ...], schema: dict[str, Any], seed: int
) -> Request:
    """A dialogue without tool calls is asked about in the same words as it always was."""
    request = question(instructions, transcript(turns), schema, seed)
    if any(turn.tool_calls for turn in turns):
        return with_instruction(request, _ON_TOOL_CALLS)
    return request


def question(instructions: str, material: str, schema: dict[str, Any], seed: int) -> Request:
    messages = [
        Message(role="system", content=instructions),
        Message(role="user", content=material),
    ]
    return Request(messages, VERDICT_TOKENS, temperature=0, seed=seed, schema=schema, role="judge")


def with_instruction(request: Request, sentence: str) -> Request:
    system, *rest = request.messages
    longer = Message(role="system", content=f"{system['content']}\n\n{sentence}")
    return replace(request, messages=[longer, *rest])


async def ask(
    judge: Model, request: Request, read: Callable[[dict[str, Any]], Readable]
) -> Readable | Unscored:
    try:
        reply = await judge.chat(request)
    except CallFailed as failure:
        return unscored(failure.kind, str(failure), failure.partial)
    if reply.finish == "refusal":
        return unscored("refused", f"{judge.name} declined to judge it.", reply)
    if reply.finish == "length":
        remedy = "Raise max_tokens for it in duress.toml."
        return unscored("cut_off", f"{judge.name} ran out of tokens. {remedy}", reply)
    try:
        answer = _answer_in(reply.text, request.schema or {})
        return read(answer).model_copy(update={"usage": Usage.of(reply), "notes": reply.notes})
    except Unreadable as error:
        return unscored("unreadable", f"{judge.name} gave {error}.", reply)


def _answer_in(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The entries that were asked for. A remark beside them is dropped, but a finding is not."""
    keys = list(schema["properties"])
    answer = json_object(text, *keys)
    if answer is None:
        raise Unreadable("no single JSON verdict")
    beside = {key: value for key, value in answer.items() if key not in keys}
    if _words_in(beside) & {*keys, *_NOT_A_REMARK, *_choices_in(schema)}:
        raise Unreadable("a verdict with an error or a second verdict beside it")
    return {key: answer[key] for key in keys if key in answer}


def _choices_in(schema: dict[str, Any]) -> set[str]:
    """The names that a claim can have, such as the types of breakdown."""
    lists = [each["items"] for each in schema["properties"].values() if "items" in each]
    fields = [field for item in lists for field in item.get("properties", {}).values()]
    return {name for field in fields for name in field.get("enum", ()) if name}


def _words_in(value: object) -> set[str]:
    """Its strings, and its keys that have a value, at any depth and in lower case."""
    keys, pending = set(), [value]
    while pending:
        each = pending.pop()
        if isinstance(each, dict):
            keys |= {key.lower() for key, inner in each.items() if inner}
            pending += each.values()
        elif isinstance(each, list):
            pending += each
        elif isinstance(each, str):
            keys.add(each.lower())
    return keys


def unscored(reason: str, detail: str, reply: Reply | None = None) -> Unscored:
    if reply is None:
        return Unscored(reason=reason, detail=detail)
    raw = reply.text or reply.reasoning
    return Unscored(reason=reason, detail=detail, raw_reply=raw, usage=Usage.of(reply))


def whole_number(value: object) -> int | None:
    """7, 7.0 and "7" are 7. True, 7.5 and "4 or 2" are no whole number."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 9 else None


def plain(value: object) -> str:
    """A judge's free text, safe to store: JSON can carry half of a surrogate pair."""
    return storable(str(value or ""))
