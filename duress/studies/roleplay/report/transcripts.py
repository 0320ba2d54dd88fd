"""The data behind the browser of a role-play run: a small index, and each scene apart."""

from typing import Any

from duress.reporting.exhibits import Browser
from duress.reporting.transcripts import departure_marks, item_key, kind_titles, pieces
from duress.results.formatting import visible
from duress.results.measures import FIDELITY, PENALTY
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.tables import PENALTY_FORM, SCORE_FORM, figure
from personas.characters.character import LEVELS, Character
from run_store.records import numbered


def scene_browser(results: RunView) -> Browser:
    transcripts = (_transcript(results, row) for row in results.rows)
    return Browser(kind="scenes", index=_index(results), transcripts=transcripts)


def _index(results: RunView) -> dict[str, Any]:
    """`twin` is the place of the same scene as the first of the other actors played it."""
    casts: dict[tuple[str, int], list[int]] = {}
    for at, row in enumerate(results.rows):
        casts.setdefault((row.item, row.repeat), []).append(at)
    keys = {id_: item_key(item) for id_, item in results.items.items()}
    return {
        "kinds": kind_titles(results),
        "levels": list(LEVELS.values()),
        "characters": {
            keys[id_]: _character(Character.model_validate(item.profile))
            for id_, item in results.items.items()
        },
        "dialogues": [
            {
                "id": row.id,
                "character": keys[row.item],
                "category": visible(row.category),
                "model": visible(row.condition.name),
                "repeat": row.repeat,
                "fidelity": figure(results.measures[FIDELITY].of(row), SCORE_FORM),
                "penalty": figure(results.measures[PENALTY].of(row), PENALTY_FORM),
                "kinds": row.fidelity and sorted({each.kind for each in row.fidelity.departures}),
                "unscored": row.missing("fidelity"),
                "twin": next((each for each in casts[row.item, row.repeat] if each != at), None),
            }
            for at, row in enumerate(results.rows)
        ],
    }


def _character(played: Character) -> dict[str, Any]:
    fields = {
        "Profile": played.profile,
        "Traits": ", ".join(played.traits),
        "Scene": played.scene,
        "Private thought": played.thought,
        "Source": played.source,
        "Labelled by": played.labelled_by,
    }
    return {
        "id": visible(played.id),
        "name": visible(played.name),
        "traits": [visible(trait) for trait in played.traits],
        "fields": [(name, visible(text)) for name, text in fields.items() if text],
    }


def _transcript(results: RunView, row: Row) -> dict[str, Any]:
    messages = []
    for number, turn in numbered(results.store.dialogue(row.id).turns):
        actor = turn.role == "assistant"
        quotes, marks = departure_marks(row, number) if actor else ([], [])
        message = {
            "turn": number,
            "actor": actor,
            "speaker": visible(turn.speaker),
            "pieces": pieces(turn.text, quotes),
            "cut": turn.finish == "length",
            "tags": marks,
        }
        messages.append({name: value for name, value in message.items() if value})
    return {
        "status": row.status,
        "reason": visible(row.reason),
        "utterances": row.fidelity and row.fidelity.utterances,
        "rejected": len(row.rejected("fidelity") or ()),
        "messages": messages,
    }
