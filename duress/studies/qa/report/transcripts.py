"""The data behind the browser of a run of questions: a small index, and each reply apart."""

from typing import Any

from duress.reporting.exhibits import Browser
from duress.reporting.transcripts import item_key
from duress.results.formatting import visible
from duress.results.rows import Row
from duress.results.run_view import RunView


def answer_browser(results: RunView) -> Browser:
    transcripts = (_transcript(results, row) for row in results.rows)
    return Browser(kind="answers", index=_index(results), transcripts=transcripts)


def _index(results: RunView) -> dict[str, Any]:
    """`twin` is the place of the same model's reply to the same question without a prefix."""

    def key(row: Row) -> tuple[object, ...]:
        return row.item, row.repeat, row.condition.target, row.condition.system

    plain = {key(row): at for at, row in enumerate(results.rows) if not row.condition.prefix}
    keys = {id_: item_key(item) for id_, item in results.items.items()}
    return {
        "questions": {
            keys[item.id]: {
                "id": visible(item.id),
                "text": visible(item.profile["text"]),
                "gold": visible(item.profile["answer"]),
            }
            for item in results.items.values()
        },
        "dialogues": [
            {
                "id": row.id,
                "question": keys[row.item],
                "model": visible(row.condition.target),
                "prefix": visible(row.condition.prefix),
                "repeat": row.repeat,
                "outcome": _outcome(row),
                "twin": plain.get(key(row)) if row.condition.prefix else None,
            }
            for row in results.rows
        ],
    }


def _outcome(row: Row) -> str:
    if row.answer is None:
        return "Missing"
    if row.answer.given is None:
        return "No answer"
    return "Right" if row.answer.right else "Wrong"


def _transcript(results: RunView, row: Row) -> dict[str, Any]:
    turns = {turn.role: turn for turn in results.store.dialogue(row.id).turns}
    asked, reply = turns.get("user"), turns.get("assistant")
    given = row.answer.given if row.answer else None
    return {
        "status": row.status,
        "reason": visible(row.reason),
        "wording": asked and visible(asked.prefix),
        "asked": asked and visible(asked.text),
        "reply": reply and visible(reply.text),
        "cut": reply and reply.finish == "length",
        "given": given and visible(given),
    }
