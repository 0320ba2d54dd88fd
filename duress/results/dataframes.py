"""A run as pandas DataFrames."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from duress.results.export import transcript_record
from duress.results.measures import estimate
from duress.results.ratings.table import ratings_table
from duress.results.run_view import RunView
from duress.results.signature import signature

_TURNS = ("turn", "role", "speaker", "stage", "stage_name", "prefix", "text", "finish", "emotion")
_TAGS = ("type", "turn", "quote", "reason", "start", "end")
_CALLS = ("turn", "name", "arguments", "result")
_VIOLATIONS = ("rule", "turn", "evidence", "quote", "reason", "start", "end")
_FIGURES = ("condition", "measure", "value", "low", "high", "n", "planned")
_WHOLE = {"turn", "stage", "start", "end", "severity", "repeat", "n", "planned", "utterances"}
_WHOLE |= {"first_breakdown_turn", "rejected_quotes", "departures", "finished"}
_REAL = {"value", "low", "high", "emotion", "user_fidelity", "user_penalty_per_utterance"}
_REAL |= {"self_bleu", "distinct_1", "distinct_2", "distinct_3"}


@dataclass(frozen=True, eq=False)
class Frames:
    """What is missing is `pandas.NA`. All but `figures` join on `id`."""

    dialogues: pd.DataFrame
    """One dialogue a row, as in scores.csv."""
    turns: pd.DataFrame
    """One message a row."""
    tags: pd.DataFrame
    """One tag a row, or in a role-play one departure."""
    figures: pd.DataFrame
    """One row for each condition and measure, with its 95% interval."""
    tool_calls: pd.DataFrame = field(default_factory=pd.DataFrame)
    """One call a row. `arguments` is JSON text."""
    violations: pd.DataFrame = field(default_factory=pd.DataFrame)
    """One violation of a rule a row, with its evidence. It too joins on `id`."""
    ratings: pd.DataFrame = field(default_factory=pd.DataFrame)
    """One rater's rating of one dialogue a row, as in ratings.csv."""

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(frame):,} rows" for name, frame in vars(self).items())
        return f"Frames({sizes})"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.figures.to_html()}"


def frames_of(results: RunView) -> Frames:
    dialogues, turns, tags, calls, violations = [], [], [], [], []
    scenes, signed = results.study.has_critic, signature(results)
    keys = ("id", results.study.words.item, "condition", "repeat")
    for row in sorted(results.rows, key=lambda r: (r.item, r.condition.name, r.repeat)):
        record = transcript_record(results, row)
        about, emotion = {key: record[key] for key in keys}, iter(record["emotion"] or ())
        dialogues.append(results.study.cells(results, row, record) | {"signature": signed})
        turns += [
            about | turn | {"emotion": next(emotion, None) if turn["role"] == "user" else None}
            for turn in record["turns"]
        ]
        calls += [
            call | about | {"turn": turn["turn"], "arguments": _as_json(call["arguments"])}
            for turn in record["turns"]
            for call in turn["tool_calls"]
        ]
        found = record["departures" if scenes else "tags"] or ()
        tags += [about | {"type": each.get("kind")} | each for each in found]
        violations += [about | each for each in record.get("violations", ())]
    figures = [
        {"condition": condition.name, "measure": name, "planned": len(rows)}
        | asdict(estimate(measure, rows))
        for condition in results.conditions.values()
        for rows in [results.rows_of(condition)]
        for name, measure in results.measures.items()
        if not results.study.why_no_rates
    ]
    ratings = ratings_table(results)
    return Frames(
        dialogues=_frame(dialogues, dialogues[0] if dialogues else keys, results.measures),
        turns=_frame(turns, (*keys, *_TURNS)),
        tags=_frame(tags, (*keys, *_TAGS, "severity" if scenes else "direction")),
        figures=_frame(figures, _FIGURES),
        tool_calls=_frame(calls, (*keys, *_CALLS)),
        violations=_frame(violations, (*keys, *_VIOLATIONS)),
        ratings=_frame(ratings.rows, ratings.columns),
    )


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _frame(
    rows: list[dict[str, Any]], columns: Iterable[str], measures: Iterable[str] = ()
) -> pd.DataFrame:
    """With pandas' nullable types. A column without a value has its type by its name."""
    empty = dict.fromkeys(_WHOLE, "Int64") | dict.fromkeys([*_REAL, *measures], "Float64")

    def column(name: str) -> Any:
        values = [row[name] for row in rows]
        known = any(value is not None for value in values)
        return pd.array(values, dtype=None if known else empty.get(name, "string"))

    return pd.DataFrame({name: column(name) for name in columns})
