"""Transcripts in the terminal, with their stages and marked quotes."""

from itertools import pairwise
from typing import Any

from rich.padding import Padding
from rich.text import Text

from duress.cli.output import console, plain, print_table, say
from duress.results.formatting import counted
from duress.results.verdicts.rules import described
from run_store.records import ToolCall
from run_store.verdicts import Violation

Record = dict[str, Any]
_INDENT = (0, 0, 0, 4)


def print_listing(dialogues: list[Record], item: str, unjudged: int = 0) -> None:
    """`unjudged` counts those that a filter left out because they have no verdict."""
    if not dialogues:
        say("No dialogue matches.")
    elif "character" in dialogues[0]:
        _print_scenes(dialogues)
    else:
        _print_dialogues(dialogues, item)
    if unjudged:
        say(f"Left out for lack of a verdict: {unjudged:,}.", "yellow", wrap=True)


def _print_dialogues(dialogues: list[Record], item: str) -> None:
    columns = [name for name in dialogues[0] if name != "types"]
    if "reason" in columns and not any(each["reason"] for each in dialogues):
        columns.remove("reason")
    rows = [
        [
            *(_listed(each[name]) for name in columns),
            "–" if each["types"] is None else ", ".join(each["types"]),
        ]
        for each in dialogues
    ]
    header = [item if name == "persona" else name for name in columns]
    print_table(counted(len(rows), "dialogue"), (*header, "found"), rows)


def _listed(value: object) -> str:
    if value is None:
        return ""
    return ", ".join(value) if isinstance(value, list) else str(value)


def _print_scenes(scenes: list[Record]) -> None:
    columns = ("id", "character", "level", "condition", "status")
    rows = [
        [
            *(str(each[name]) for name in columns),
            *_fidelity(each),
            "–" if each["kinds"] is None else ", ".join(each["kinds"]),
        ]
        for each in scenes
    ]
    header = (*columns, "fidelity", "penalty per utterance", "departures")
    print_table(f"{len(rows)} scenes", header, rows)


def _fidelity(record: Record) -> list[str]:
    score, penalty = record["fidelity"], record["penalty_per_utterance"]
    return ["–" if x is None else f"{x:{form}}" for x, form in ((score, ".2f"), (penalty, ".3f"))]


def print_transcripts(records: list[Record]) -> None:
    for record in records:
        about = map(record.get, ("id", "persona", "character", "category", "condition"))
        say("  ".join(filter(None, about)), "bold")
        if "character" in record:
            _print_part(record["profile"])
        if record["status"] != "complete":
            say(f"{record['status']}: {record['reason']}".rstrip(": "), "yellow")
        for turn in record["turns"]:
            _print_turn(turn, _quotes_in(turn, record))
        if record["status"] == "complete" and record["reason"]:
            say(f"The dialogue was {record['reason']}.", "dim")
        _print_set_aside(record)
        say()
        for name, score in (record["scores"] or {}).items():
            say(f"{name} {score['value']}/10: {score['reason']}")
        if record.get("departures") is not None:
            _print_criticism(record)
        if answer := record["answer"]:
            verdict = "right" if answer["right"] else f"wrong; the answer is {answer['gold']}"
            say(f"Read as {answer['given'] or 'no answer'}: {verdict}")
        for rule, why in record.get("unchecked_rules", {}).items():
            say(f"The rule {rule} was not checked: {why.replace('_', ' ')}.", "yellow")
        if record.get("split"):
            say(f"The judges split on {', '.join(record['split'])}.", "yellow")
        for kind, failure in record["unscored"].items():
            say(f"No {kind} ({failure['reason']}): {failure['detail']}", "yellow")
        for rating in record.get("ratings", ()):
            _print_rating(rating)
        say()


def _print_set_aside(record: Record) -> None:
    for part in record.get("set_aside", ()):
        say(f"Said {part['place']}:", "yellow")
        for turn in part["turns"]:
            _print_turn(turn, [])
    for mark in _rule_marks(record):
        if mark.get("set_aside"):
            say(f"    ! {mark['label']}, turn {mark['turn']}: {mark['reason']}", "red")


def _print_rating(rating: Record) -> None:
    answers = [f"{name} {value:g}" for name, value in rating["scores"].items()]
    ticked = [name for name, said in rating["tags"].items() if said]
    if ticked or (rating["tags"] and rating["finished"]):
        answers.append(f"ticked {', '.join(ticked) or 'nothing'}")
    state = "" if rating["finished"] else " (not finished)"
    say(f"Rated by {rating['rater']}{state}: {'; '.join(answers) or 'no answers'}", "cyan")
    if rating["note"]:
        console().print(Padding(plain(f"Note: {rating['note']}"), _INDENT, expand=False))


def _print_part(character: Record) -> None:
    say(
        f"{character['name']} ({', '.join(character['traits'])}): {character['profile']}",
        "dim",
        wrap=True,
    )
    say(f"Scene: {character['scene']}", "dim", wrap=True)


def _print_criticism(record: Record) -> None:
    whose = "The simulated user's fidelity" if record["player"] == "user" else "Fidelity"
    score, penalty = _fidelity(record)
    say(
        f"{whose} {score}/5 over {record['utterances']} utterances; penalty per utterance {penalty}"
    )
    if rejected := len(record["rejected_departures"]):
        say(f"Departures rejected because the quote was not the player's: {rejected}", "yellow")


def _quotes_in(turn: Record, record: Record) -> list[Record]:
    """Tags and departures, each with the `label` that it is listed under."""
    tags = record["tags"] if turn["role"] == "assistant" else None
    departures = record["departures"] if turn["role"] == record.get("player") else None
    quotes = [
        tag | {"label": f"{tag['type']} ({tag['direction']})" if tag["direction"] else tag["type"]}
        for tag in tags or ()
    ]
    quotes += [d | {"label": f"{d['kind']} (severity {d['severity']})"} for d in departures or ()]
    if turn["role"] == "assistant":
        quotes += [mark for mark in _rule_marks(record) if not mark.get("set_aside")]
    return [quote for quote in quotes if quote["turn"] == turn["turn"]]


def _rule_marks(record: Record) -> list[Record]:
    broken = [_of_rule(each, "rule") for each in record.get("violations", ())]
    return broken + [_of_rule(each, "cannot check") for each in record.get("uncheckable_calls", ())]


def _of_rule(violation: Record, word: str) -> Record:
    mark = violation | {"label": f"{word} {violation['rule']}"}
    if violation["evidence"] != "quote":
        mark["reason"] = described(Violation.model_validate(violation, extra="ignore"))
    return mark


def _print_turn(turn: Record, own: list[Record]) -> None:
    by_user = turn["role"] == "user"
    stage = (
        f" (stage {turn['stage']}, {turn['stage_name']})" if by_user and turn["stage_name"] else ""
    )
    say(f"{turn['turn']} {turn['speaker']}{stage}", "cyan" if by_user else "green")
    if turn["prefix"]:
        say(f"    (to the chatbot alone) {turn['prefix']}", "dim")
    for call in map(ToolCall.model_validate, turn["tool_calls"]):
        console().print(
            Padding(plain(f"tool call: {call.with_result}", "magenta"), _INDENT, expand=False)
        )
    if turn["text"] or not turn["tool_calls"]:
        console().print(Padding(_marked(turn["text"], own), _INDENT, expand=False))
    for tag in own:
        say(f"    ! {tag['label']}: {tag['reason']}", "red")


def _marked(text: str, tags: list[Record]) -> Text:
    """Quotes get guillemets as well as colour, which a pipe would lose."""
    tags = [tag for tag in tags if tag["end"]]  # A tool call or an omission has no span.
    cuts = sorted({0, len(text), *(tag[edge] for tag in tags for edge in ("start", "end"))})
    marked = Text()
    for start, end in pairwise(cuts):
        inside = any(tag["start"] <= start < tag["end"] for tag in tags)
        opens = "«" if any(tag["start"] == start for tag in tags) else ""
        closes = "»" if any(tag["end"] == end for tag in tags) else ""
        marked.append(plain(opens + text[start:end] + closes, "bold red" if inside else ""))
    return marked
