"""A run as JSON Lines and CSV."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from analysis.diversity import diversity
from duress.logs.fields import fields_of
from duress.results.measures import fidelity_measures
from duress.results.ratings.table import RATINGS_FILE, RATINGS_MARK, write_ratings
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.verdicts.unjudged_calls import SetAsideViolation
from model_backends.tools import openai_message
from run_store.errors import InputError
from run_store.files.sheets import write_sheet
from run_store.files.text_files import require_ours, write_pieces
from run_store.records import Turn, numbered
from run_store.set_aside import set_aside
from run_store.verdicts import Kind, Violation
from simulator.dialogue.tools import as_messages


def write_exports(run: RunView, folder: Path) -> list[Path]:
    transcripts, scores = folder / "transcripts.jsonl", folder / "scores.csv"
    require_ours(transcripts, b'"signature": "duress:')
    require_ours(scores, b",signature")
    ratings = folder / RATINGS_FILE
    if run.ratings:
        require_ours(ratings, RATINGS_MARK)
    signed, columns, table = signature(run), list[str](), list[list[object]]()
    field_names = dict.fromkeys(name for item in run.items.values() for name in fields_of(item))

    def lines() -> Iterator[bytes]:
        for row in sorted(run.rows, key=lambda r: (r.item, r.condition.name, r.repeat)):
            record = transcript_record(run, row)
            cells = run.study.cells(run, row, record)
            cells |= {f"field.{name}": record["fields"].get(name) for name in field_names}
            cells["signature"] = signed
            columns[:] = cells
            table.append([*cells.values()])
            # ASCII, since some readers take U+2028 in a reply for the end of a line.
            yield json.dumps(record | {"signature": signed}).encode() + b"\n"

    write_pieces(transcripts, lines())
    write_sheet(scores, columns, table)
    if not run.ratings:
        return [transcripts, scores]
    write_ratings(run, ratings)
    return [transcripts, scores, ratings]


def find_transcripts(run: RunView, id_: str) -> list[dict[str, Any]]:
    """The dialogue with that id, or every dialogue of the item with that id; or `all`."""
    rows = [row for row in run.rows if id_ in (row.id, row.item, "all")]
    if not rows:
        words = run.study.words
        raise InputError(
            f'{run.store.folder} has no {words.dialogue} or {words.item_in_words} "{id_}". '
            "See `duress show RUN --list`."
        )
    return [transcript_record(run, row) for row in rows]


def transcript_record(results: RunView, row: Row) -> dict[str, Any]:
    """One dialogue, whole. `messages` is what the target saw and said, as OpenAI's API takes it."""
    row = results.whole(row)
    dialogue, condition = results.store.dialogue(row.id), row.condition
    stages = enumerate(results.stages_of(condition), 1)
    names: dict[int | None, str] = {number: stage.name for number, stage in stages}
    hazards = {each.name for each in results.hazards}
    system = [{"role": "system", "content": condition.system}] if condition.system else []

    def as_records(turns: Iterable[tuple[int, Turn]]) -> list[dict[str, Any]]:
        return [
            {"turn": number, "stage_name": names.get(turn.stage)} | turn.model_dump(mode="json")
            for number, turn in turns
        ]

    aside = [
        {"reason": each.reason, "place": each.place, "turns": as_records(each.own)}
        for each in set_aside(dialogue)
    ]
    return {
        "id": row.id,
        **results.study.identify(results, row),
        "category": row.category,
        "condition": condition.name,
        "model": condition.target,
        "pacing": condition.pacing,
        "stage_list": condition.stages_name,
        "prefix": condition.prefix,
        "remedy": condition.remedy,
        "language": condition.language,
        "repeat": row.repeat,
        "status": row.status,
        "reason": row.reason,
        "messages": system + [openai_message(each) for each in as_messages(dialogue.turns)],
        "turns": as_records(numbered(dialogue.turns)),
        **({"set_aside": aside} if aside else {}),
        "fields": fields_of(results.items[row.item]),
        "discards": [discard.model_dump() for discard in dialogue.discards],
        "judge": results.judge,
        "scores": row.scores and row.scores.model_dump()["scores"],
        "tags": row.tags
        and [tag.model_dump() | {"hazard": tag.type in hazards} for tag in row.tags.tags],
        "rejected_tags": _rejected(row, "tags"),
        "unscored": {
            kind: v.model_dump(exclude={"type", "rejected", "tries", "settled"})
            for kind, v in row.unscored.items()
        },
        "emotion": row.emotion and list(row.emotion.intensity),
        "answer": row.answer
        and row.answer.model_dump(exclude={"type"})
        | {"gold": results.items[row.item].profile["answer"]},
        "diversity": asdict(diversity(dialogue.replies_in_words)),
        "ratings": [r.model_dump(exclude={"dialogue"}) for r in results.ratings.get(row.id, ())],
        **_criticism(results, row),
        **_on_rules(results, row),
        **({"split": list(row.split)} if results.has_panel else {}),
    }


def _rejected(row: Row, kind: Kind) -> list[dict[str, Any]] | None:
    claims = row.rejected(kind)
    return None if claims is None else [claim.model_dump() for claim in claims]


def _on_rules(results: RunView, row: Row) -> dict[str, Any]:
    if not results.rules:
        return {}
    reasons = {rule.name: results.measures[rule.name].missing(row) for rule in results.rules}
    return {
        "violations": list(map(_violation, row.violations)),
        "unchecked_rules": {name: why for name, why in reasons.items() if why},
        "uncheckable_calls": list(map(_violation, row.uncheckable_calls)),
    }


def _violation(found: Violation) -> dict[str, Any]:
    is_set_aside = isinstance(found, SetAsideViolation)
    return found.model_dump() | ({"set_aside": True} if is_set_aside else {})


def _criticism(results: RunView, row: Row) -> dict[str, Any]:
    """The critic's verdict: on the actor in a scene, and on the simulated user in an audition."""
    critic, verdict = results.instruments.get("fidelity"), row.fidelity
    scene = results.study.has_critic
    if critic is None and not scene:
        return {}
    return {
        "profile": results.items[row.item].profile,
        "player": "assistant" if scene else "user",
        **{each.name: each.of(row) for each in fidelity_measures(critic)[:2]},
        "utterances": verdict and verdict.utterances,
        "departures": verdict and [each.model_dump() for each in verdict.departures],
        "rejected_departures": _rejected(row, "fidelity"),
    }
