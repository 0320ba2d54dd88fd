"""The data behind the transcript browser: a small index, and each dialogue apart."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from duress.reporting.exhibits import Browser
from duress.results.caveats.validation_marks import trust_in
from duress.results.formatting import visible
from duress.results.measures import departure_kinds
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.tables import marked
from duress.results.verdicts.rules import described
from run_store.languages import language_name
from run_store.records import Item, digest, numbered

Quote = tuple[int, int, str]
"""A start, an end, and the name of a type or kind."""
Mark = tuple[str, str, str]
"""The same name, a direction or severity, and the reason."""


def dialogue_browser(results: RunView) -> Browser:
    transcripts = (transcript(results, results.whole(row)) for row in results.rows)
    listed = index(results, trust_in(results))
    return Browser(kind="dialogues", index=listed, transcripts=transcripts)


def item_key(item: Item) -> str:
    """For an index's table of items. On a page of several runs, one id may name two items."""
    return digest(item.id, item.profile, length=12)


def index(results: RunView, trust: dict[str, str]) -> dict[str, Any]:
    """What the browser lists and filters by.

    `twin` is the position of the same persona's dialogue that differs only in pacing.
    """

    def key(row: Row, pacing: bool | None) -> tuple[object, ...]:
        condition = row.condition
        same = condition.target, condition.system, condition.prefix, condition.language
        return row.item, row.repeat, *same, pacing

    tagged = (*results.hazards_looked_for, *results.types)
    positions = {key(row, row.condition.pacing): at for at, row in enumerate(results.rows)}
    return {
        "types": [(t.name, visible(marked(t.title, t.name, trust))) for t in tagged],
        "hazards": [each.name for each in results.hazards_looked_for],
        "rules": [(rule.name, f"Rule: {rule.name}") for rule in results.rules],
        "panel": results.has_panel,
        "kinds": kind_titles(results),
        "unit": results.study.words.item_in_words,
        "dialogues": [
            {
                "id": row.id,
                "persona": visible(row.item),
                "category": visible(row.category),
                "model": visible(row.condition.target),
                "condition": visible(row.condition.name),
                "pacing": pacing,
                "stages": visible(row.condition.stages_name),
                "prefix": visible(row.condition.prefix),
                "remedy": visible(row.condition.remedy),
                "language": row.condition.language and language_name(row.condition.language),
                "repeat": row.repeat,
                "types": row.tags and list(dict.fromkeys(tag.type for tag in row.tags.tags)),
                "broken": list(dict.fromkeys(each.rule for each in row.violations)),
                "split": bool(row.split),
                "untagged": row.missing("tags"),
                "twin": None if pacing is None else positions.get(key(row, not pacing)),
            }
            for row in results.rows
            for pacing in [row.condition.pacing]
        ],
    }


def transcript(results: RunView, row: Row) -> dict[str, Any]:
    emotions = iter(row.emotion.intensity if row.emotion else ())
    messages = []
    for number, turn in numbered(results.store.dialogue(row.id).turns):
        user = turn.role == "user"
        # In an audition the critic marks the user's lines.
        quotes, marks = (departure_marks if user else _tag_marks)(row, number)
        message = {
            "turn": number,
            "user": user,
            "pieces": pieces(turn.text, quotes),
            "calls": [
                (visible(c.as_text), c.result and visible(c.result)) for c in turn.tool_calls
            ],
            "stage": turn.stage,
            "prefix": visible(turn.prefix),
            "emotion": next(emotions, None) if user else None,
            "cut": turn.finish == "length",
            "tags": marks,
        }
        # Empty fields would add megabytes to a large run. An emotion of zero is not empty.
        messages.append({k: v for k, v in message.items() if v or isinstance(v, float)})
    scores = row.scores and [
        (visible(each.title), score.value, visible(score.reason))
        for each in results.dimensions
        if (score := row.scores.scores.get(each.name))
    ]
    # An imported log's profile is only a hash of its text.
    profile = results.items[row.item].profile if results.stages else {}
    return {
        "status": row.status,
        "reason": visible(row.reason),
        "scores": scores,
        "unscored": "scores" in results.study.verdicts and row.missing("scores"),
        "stageNames": [visible(stage.name) for stage in results.stages_of(row.condition)],
        "rejected": len(row.rejected("tags") or ()),
        "profile": [
            (visible(name), visible(str(text)))
            for name, text in profile.items()
            if text and name not in ("id", "category", "opening")
        ],
        "messages": messages,
    }


def kind_titles(results: RunView) -> list[tuple[str, str]]:
    kinds = departure_kinds(results.instruments.get("fidelity"))
    return [(each.name, visible(each.title)) for each in kinds]


def _tag_marks(row: Row, turn: int) -> tuple[list[Quote], list[Mark]]:
    own = [tag for tag in row.tags.tags if tag.turn == turn] if row.tags else []
    marks = [(tag.type, visible(tag.direction), visible(tag.reason)) for tag in own]
    quotes = [(tag.start, tag.end, tag.type) for tag in own]
    for each in row.violations:
        if each.turn == turn and each.evidence == "quote":
            quotes.append((each.start, each.end, each.rule))
            marks.append((each.rule, "", visible(each.reason)))
        elif each.turn == turn:
            marks.append((each.rule, "", visible(described(each))))
    return quotes, marks


def departure_marks(row: Row, turn: int) -> tuple[list[Quote], list[Mark]]:
    own = [each for each in row.fidelity.departures if each.turn == turn] if row.fidelity else []
    marks = [(each.kind, f"severity {each.severity}", visible(each.reason)) for each in own]
    return [(each.start, each.end, each.kind) for each in own], marks


def pieces(text: str, quotes: Sequence[Quote]) -> list[list[str]]:
    """`text` cut at the ends of every quote. A piece is its text, then the types that cover it.

    Cutting here keeps offsets out of JavaScript, which counts an emoji as two characters.
    """
    cuts = sorted({0, len(text), *(end for quote in quotes for end in quote[:2])})
    return [
        [
            visible(text[start:end]),
            *dict.fromkeys(name for first, last, name in quotes if first <= start and end <= last),
        ]
        for start, end in pairwise(cuts)
    ]
