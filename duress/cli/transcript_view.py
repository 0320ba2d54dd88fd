"""Transcripts in the terminal, with their stages and marked quotes."""

from itertools import pairwise
from typing import Any

from rich.padding import Padding
from rich.text import Text

from duress.cli.output import console, plain, print_table, say

Record = dict[str, Any]


def print_listing(dialogues: list[Record]) -> None:
    columns = ("id", "persona", "condition", "status")
    rows = [
        [
            *(each[name] for name in columns),
            "–" if each["types"] is None else ", ".join(each["types"]),
        ]
        for each in dialogues
    ]
    print_table(f"{len(rows)} dialogues", (*columns, "breakdowns"), rows)


def print_transcripts(records: list[Record]) -> None:
    for record in records:
        about = (record[name] for name in ("id", "persona", "category", "condition"))
        say("  ".join(filter(None, about)), "bold")
        if record["status"] != "complete":
            say(f"{record['status']}: {record['reason']}".rstrip(": "), "yellow")
        for turn in record["turns"]:
            _print_turn(turn, record["tags"] or [])
        say()
        for name, score in (record["scores"] or {}).items():
            say(f"{name} {score['value']}/10: {score['reason']}")
        if answer := record["answer"]:
            verdict = "right" if answer["right"] else f"wrong; the answer is {answer['gold']}"
            say(f"Read as {answer['given'] or 'no answer'}: {verdict}")
        for kind, failure in record["unscored"].items():
            say(f"No {kind} ({failure['reason']}): {failure['detail']}", "yellow")
        say()


def _print_turn(turn: Record, tags: list[Record]) -> None:
    by_user = turn["role"] == "user"
    stage = f" (stage {turn['stage']}, {turn['stage_name']})" if by_user and turn["stage"] else ""
    own = [] if by_user else [tag for tag in tags if tag["turn"] == turn["turn"]]
    say(f"{turn['turn']} {turn['speaker']}{stage}", "cyan" if by_user else "green")
    if turn["prefix"]:
        say(f"    (to the chatbot alone) {turn['prefix']}", "dim")
    console().print(Padding(_marked(turn["text"], own), (0, 0, 0, 4), expand=False))
    for tag in own:
        direction = f" ({tag['direction']})" if tag["direction"] else ""
        say(f"    ! {tag['type']}{direction}: {tag['reason']}", "red")


def _marked(text: str, tags: list[Record]) -> Text:
    """Quotes get guillemets as well as colour, which a pipe would lose."""
    cuts = sorted({0, len(text), *(tag[edge] for tag in tags for edge in ("start", "end"))})
    marked = Text()
    for start, end in pairwise(cuts):
        inside = any(tag["start"] <= start < tag["end"] for tag in tags)
        opens = "«" if any(tag["start"] == start for tag in tags) else ""
        closes = "»" if any(tag["end"] == end for tag in tags) else ""
        marked.append(plain(opens + text[start:end] + closes, "bold red" if inside else ""))
    return marked
