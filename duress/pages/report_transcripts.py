"""The data behind the transcript browser: a small index, and each dialogue apart."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from duress.studies.results import Results
from duress.studies.rows import Row
from duress.studies.showing import visible
from duress.studies.tables import marked
from run_store.records import Tag, numbered


def index(results: Results, trust: dict[str, str]) -> dict[str, Any]:
    """`twin` is the place of the same persona's dialogue that differs only in pacing."""

    def key(row: Row, pacing: bool | None) -> tuple[object, ...]:
        condition = row.condition
        return row.item, row.repeat, condition.target, condition.system, condition.prefix, pacing

    places = {key(row, row.condition.pacing): at for at, row in enumerate(results.rows)}
    return {
        "types": [(t.name, visible(marked(t.title, t.name, trust))) for t in results.types],
        "stages": [visible(name) for name in results.stage_names],
        "dialogues": [
            {
                "id": row.id,
                "persona": visible(row.item),
                "category": visible(row.category),
                "model": visible(row.condition.target),
                "condition": visible(row.condition.name),
                "pacing": pacing,
                "prefix": visible(row.condition.prefix),
                "repeat": row.repeat,
                "types": row.tags and list(dict.fromkeys(tag.type for tag in row.tags.tags)),
                "untagged": row.missing("tags"),
                "twin": None if pacing is None else places.get(key(row, not pacing)),
            }
            for row in results.rows
            for pacing in [row.condition.pacing]
        ],
    }


def transcript(results: Results, row: Row) -> dict[str, Any]:
    tags = row.tags.tags if row.tags else ()
    emotions = iter(row.emotion.intensity if row.emotion else ())
    messages = []
    for number, turn in numbered(results.store.dialogue(row.id).turns):
        user = turn.role == "user"
        own = [] if user else [tag for tag in tags if tag.turn == number]
        message = {
            "turn": number,
            "user": user,
            "pieces": pieces(turn.text, own),
            "stage": turn.stage,
            "prefix": visible(turn.prefix),
            "emotion": next(emotions, None) if user else None,
            "cut": turn.finish == "length",
            "tags": [(t.type, visible(t.direction), visible(t.reason)) for t in own],
        }
        # Empty fields would add megabytes to a large run. An emotion of zero is not empty.
        messages.append({k: v for k, v in message.items() if v or isinstance(v, float)})
    scores = row.scores and [
        (visible(each.title), score.value, visible(score.reason))
        for each in results.dimensions
        for score in [row.scores.scores[each.name]]
    ]
    # An imported log's profile is only a hash of its text.
    profile = results.items[row.item].profile if results.stage_names else {}
    return {
        "status": row.status,
        "reason": visible(row.reason),
        "scores": scores,
        "unscored": row.missing("scores"),
        "rejected": len(row.tags.rejected) if row.tags else 0,
        "profile": [
            (visible(name), visible(str(text)))
            for name, text in profile.items()
            if text and name not in ("id", "category", "opening")
        ],
        "messages": messages,
    }


def pieces(text: str, tags: Sequence[Tag]) -> list[list[str]]:
    """`text` cut at the ends of every quote. A piece is its text, then the types that cover it.

    Cutting here keeps offsets out of JavaScript, which counts an emoji as two characters.
    """
    cuts = sorted({0, len(text), *(end for tag in tags for end in (tag.start, tag.end))})
    return [
        [
            visible(text[start:end]),
            *dict.fromkeys(tag.type for tag in tags if tag.start <= start and end <= tag.end),
        ]
        for start, end in pairwise(cuts)
    ]
