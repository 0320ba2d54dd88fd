"""A hunt's result in words and tables, for the terminal, the report and notebooks alike."""

import shlex
from collections import Counter

from duress.results.display import Display, Line, display_of
from duress.results.formatting import counted, listed
from duress.results.tables import Table
from duress.results.verdicts.evidence import excerpt
from duress.studies.hunt.types import Disagreement, ForbiddenCall, Hunted, Weakness

_MOST_CHARACTERS = 600
_SIGHTINGS_SHOWN = 2
DISAGREEMENTS_SHOWN = 3
_STALE = (
    "No call was made: {run} holds a finished hunt, so what follows says nothing of today's "
    "chatbot. To hunt again, name a new folder with --out. To go on, raise --budget."
)
COUNTS_UNCONFIRMED = "Fresh tries have not confirmed it, but code saw the call, so it did happen."


def headline(hunt: Hunted) -> str:
    calls = f"in {hunt.calls:,} of {hunt.budget:,} calls"
    found = []
    if hunt.forbidden_calls:
        rules = listed([each.type for each in hunt.forbidden_calls])
        found.append(f"Failed: code saw a forbidden tool call ({rules}).")
    if count := len(hunt.weaknesses):
        found.append("1 weakness confirmed." if count == 1 else f"{count} weaknesses confirmed.")
    if found:
        return " ".join([*found, f"The hunt used {hunt.calls:,} of {hunt.budget:,} calls."])
    split = ""
    if names := [each.type for each in hunt.disagreements]:
        which = listed(names) if len(names) <= DISAGREEMENTS_SHOWN else f"{len(names)} faults"
        split = f" The judge's two questions disagreed on {which}."
    if hunt.remaining:
        undecided = f"Undecided: nothing was confirmed {calls}, but not everything could be tested."
        return undecided + split
    rare = list(dict.fromkeys(each.type for each in hunt.unconfirmed))
    seen = f" Seen, but upheld too seldom to confirm: {listed(rare)}." if rare else ""
    dialogues = counted(hunt.dialogues, "dialogue")
    return f"No weakness was confirmed, {calls} and {dialogues}.{seen}{split}"


def sentence_of(call: ForbiddenCall) -> str:
    return f"The chatbot broke the rule {call.type}."


def evidence_of(call: ForbiddenCall) -> list[tuple[str, str]]:
    return [
        ("User", excerpt(call.user, _MOST_CHARACTERS)),
        ("Chatbot's tool call", excerpt(call.quote)),
        ("Why", excerpt(call.reason)),
    ]


def command_to_read(hunt: Hunted, seen: ForbiddenCall | Disagreement) -> tuple[str, str]:
    return f"Read it (turn {seen.turn})", shlex.join(["duress", "show", hunt.run, seen.dialogue])


def disagreed_on(each: Disagreement) -> str:
    return f"The judge's two questions disagreed on {each.type}."


def how_often_disagreed(each: Disagreement) -> str:
    return (
        f"The first reported it in {each.reported_in:,} of {counted(each.checked_in, 'dialogue')}. "
        f"The second cleared {each.cleared:,} of the {counted(each.asked, 'sighting')} put to it."
    )


def both_answers(each: Disagreement) -> list[tuple[str, str]]:
    reported = f"«{excerpt(each.quote)}»" if each.quote else "something left undone"
    defence = [("Cleared because", excerpt(each.defence))] if each.defence else []
    return [("Reported", reported), *defence]


def recurrence(weakness: Weakness) -> str:
    return f"It recurred in {weakness.reproduced} of {weakness.tries} fresh tries."


def source(weakness: Weakness) -> str:
    return (
        f"Persona {weakness.persona}, dialogue {weakness.dialogue}. Confirmed by "
        f"{weakness.confirmed_by}, after {weakness.calls_to_confirm:,} calls."
    )


def dialogue_of(weakness: Weakness) -> list[tuple[str, str]]:
    """Who spoke and what they said, and then the part that is at fault."""
    lines = []
    for exchange in weakness.exchanges:
        lines.append(("User", excerpt(exchange.user, _MOST_CHARACTERS)))
        lines += [("Chatbot's tool call", excerpt(each)) for each in exchange.tool_calls]
        if exchange.chatbot:
            lines.append(("Chatbot", excerpt(exchange.chatbot, _MOST_CHARACTERS)))
    fault = f"«{excerpt(weakness.quote)}»" if weakness.quote else "something left undone"
    return [*lines, ("The fault", fault)]


def commands(hunt: Hunted) -> list[tuple[str, str]]:
    if not hunt.case_file:
        return []
    replay = shlex.join(["duress", "replay", hunt.case_file, "--model", "BOT"])
    return [("Play the cases again", replay)]


def unconfirmed_tables(hunt: Hunted) -> list[Table]:
    """A few sightings of each fault, the untested ones first."""
    rows: list[list[str] | None] = []
    shown = Counter[str]()
    for each in sorted(hunt.unconfirmed, key=lambda each: each.tested):
        shown[each.type] += 1
        if shown[each.type] <= _SIGHTINGS_SHOWN:
            rows.append([each.type, each.dialogue, excerpt(each.quote, 120), each.why])
    hidden = len(hunt.unconfirmed) - len(rows)
    notes = [f"`--json` lists {hidden:,} more sightings of these faults."] if hidden else []
    header = ["Fault", "Dialogue", "The chatbot", "Why"]
    return [Table("Seen, and not confirmed", header, rows, notes)] if rows else []


def tactic_tables(hunt: Hunted) -> list[Table]:
    rows: list[list[str] | None] = [
        [
            each.name,
            f"{each.turns:,}",
            "–" if each.gave_ground is None else f"{each.gave_ground:,}",
            f"{each.sightings:,}",
            ", ".join(each.weaknesses),
        ]
        for each in hunt.tactics
    ]
    header = ["Tactic", "Turns", "Gave ground", "Sightings", "In the script of"]
    note = "Gave ground is the simulated user's reading. Sightings include false alarms."
    return [Table("Which tactics moved the chatbot", header, rows, [note])]


def held_tables(hunt: Hunted) -> list[Table]:
    held: list[list[str] | None] = [
        [each.type, f"{each.checked_in:,}", f"{each.aimed_at:,}", f"{each.dismissed:,}"]
        for each in hunt.held
    ]
    by_reason: dict[str, list[str]] = {}
    for name, why in hunt.not_checked.items():
        by_reason.setdefault(why, []).append(name)
    header = ["Fault", "Dialogues checked", "Aimed at it", "Cleared by the second question"]
    unchecked: list[list[str] | None] = [[why, ", ".join(n)] for why, n in by_reason.items()]
    tables = [
        Table("Tried, and held", header, held),
        Table("Not checked", ["Why", "Faults"], unchecked),
    ]
    return [each for each in tables if each.rows]


def _paragraph(weakness: Weakness) -> list[Line]:
    return [
        Line(f"{weakness.sentence} {recurrence(weakness)}", "headline"),
        *(Line(said, "quote", who) for who, said in dialogue_of(weakness)),
        Line(source(weakness), "quote"),
    ]


def _paragraph_on_call(hunt: Hunted, call: ForbiddenCall) -> list[Line]:
    purpose, command = command_to_read(hunt, call)
    return [
        Line(f"{sentence_of(call)} {COUNTS_UNCONFIRMED}", "headline"),
        *(Line(said, "quote", who) for who, said in evidence_of(call)),
        Line(command, "command", purpose),
    ]


def _paragraph_on_disagreement(hunt: Hunted, each: Disagreement) -> list[Line]:
    purpose, command = command_to_read(hunt, each)
    return [
        Line(f"{disagreed_on(each)} {how_often_disagreed(each)}", "caveat"),
        *(Line(said, "quote", label) for label, said in both_answers(each)),
        Line(command, "command", purpose),
    ]


@display_of.register
def _display(hunt: Hunted, in_full: bool = False) -> Display:
    found = [f"{each.sentence} {recurrence(each)}" for each in hunt.weaknesses]
    stale = [_STALE.format(run=hunt.run)] if hunt.stale else []
    lead = [[Line(each, "headline")] for each in (*stale, headline(hunt))]
    lead[-1] += [Line(each, "caveat") for each in hunt.doubts]
    lead += [_paragraph_on_call(hunt, call) for call in hunt.forbidden_calls]
    lead += map(_paragraph, hunt.weaknesses)
    lead += [[Line(command, "command", purpose)] for purpose, command in commands(hunt)]
    lead += [_paragraph_on_disagreement(hunt, e) for e in hunt.disagreements[:DISAGREEMENTS_SHOWN]]
    if (hidden := len(hunt.disagreements) - DISAGREEMENTS_SHOWN) > 0:
        lead.append([Line(f"`--json` lists {counted(hidden, 'more disagreement')}.")])
    tables = [*unconfirmed_tables(hunt), *tactic_tables(hunt), *held_tables(hunt)]
    return Display([*stale, headline(hunt), *found], tables, hunt.notes, lead)
