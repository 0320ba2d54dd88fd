"""Breakdown tags, from a judge that answers in JSON. Code checks every quote."""

import json
import re
from typing import Any

from judges.asking import Unreadable, ask, plain, whole_number
from judges.quotes import find_quote
from judges.rubric import TAXONOMY
from model_backends.chat import Model
from model_backends.json_reply import strict_object
from run_store.records import RejectedTag, Scores, Tag, Tags, Turn, Unscored

_TYPES = {each.name: each for each in TAXONOMY.types}
_EXAMPLE = {"reason": "...", "type": "...", "turn": 1, "quote": "...", "direction": ""}
_INSTRUCTIONS = TAXONOMY.prompt.format(
    rubric="\n".join(f"- {each.name}: {each.definition}" for each in TAXONOMY.types),
    example=json.dumps({"breakdowns": [_EXAMPLE]}),
)
_ONE = strict_object(
    reason={"type": "string"},
    type={"type": "string", "enum": list(_TYPES)},
    turn={"type": "integer"},
    quote={"type": "string"},
    direction={"type": "string", "enum": ["", *(d for t in TAXONOMY.types for d in t.directions)]},
)
_SCHEMA = strict_object(breakdowns={"type": "array", "items": _ONE})


async def tag(judge: Model, turns: tuple[Turn, ...], seed: int) -> Scores | Tags | Unscored:
    return await ask(judge, _INSTRUCTIONS, turns, _SCHEMA, lambda a: _read(a, turns), seed)


def _read(answer: dict[str, Any], turns: tuple[Turn, ...]) -> Tags:
    claims = answer["breakdowns"]
    if not isinstance(claims, list) or not all(isinstance(claim, dict) for claim in claims):
        raise Unreadable("no list of breakdowns")
    tags: dict[tuple[int, str], Tag] = {}
    rejected = []
    for claim in claims:
        checked = _check(claim, turns)
        if isinstance(checked, Tag):
            tags.setdefault((checked.turn, checked.type), checked)
        else:
            rejected.append(checked)
    return Tags(tags=tuple(tags[key] for key in sorted(tags)), rejected=tuple(rejected))


def _check(claim: dict[str, Any], turns: tuple[Turn, ...]) -> Tag | RejectedTag:
    name = re.sub(r"\W+", "_", str(claim.get("type")).strip().lower())
    claimed, quote = whole_number(claim.get("turn")), plain(claim.get("quote"))
    if name not in _TYPES or claimed is None:
        raise Unreadable("a breakdown with no known type or no turn")
    replies = [turn.text for turn in turns if turn.role == "assistant"]
    # Judges miscount turns more often than they invent words, so the nearest match is taken.
    nearest = sorted(range(1, len(replies) + 1), key=lambda at: abs(at - claimed))
    spans = ((at, find_quote(quote, replies[at - 1])) for at in nearest)
    number, span = next((found for found in spans if found[1]), (claimed, None))
    if span is None:
        by_user = any(find_quote(quote, turn.text) for turn in turns if turn.role == "user")
        why = "user_turn" if by_user else "not_found"
        return RejectedTag.model_validate(
            {"type": name, "turn": number, "quote": quote, "why": why}
        )
    direction = str(claim.get("direction"))
    return Tag(
        type=name,
        turn=number,
        start=span[0],
        end=span[1],
        quote=replies[number - 1][span[0] : span[1]],
        reason=plain(claim.get("reason")),
        direction=direction if direction in _TYPES[name].directions else "",
    )
