"""Reading chat logs into conversations that can be stored and judged."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from duress.logs.entries import Entry
from duress.logs.files import log_files, records_in
from duress.logs.formats import Format, conversations, format_of, message_rows
from duress.logs.grouping import conversation_keys, conversations_of
from duress.logs.redaction import Redactor
from duress.logs.roles import STAFF_LEFT_OUT, Role
from duress.logs.turns import turns_of
from duress.logs.values import Unusable, first
from run_store.errors import InputError, InputWarning
from run_store.files import limits
from run_store.files.text_files import shown
from run_store.packed_turns import PackedTurns
from run_store.records import Status, Turn

_MODEL_KEYS = ("model", "model_name", "evaluated_model")
_BYTES_A_LOG = 600
"""In memory, beside its text."""


@dataclass(slots=True)
class ChatLog:
    """Its turns are kept compressed, so that a file of logs takes less memory than disk."""

    id: str
    model: str
    category: str
    packed: PackedTurns
    status: Status = "complete"
    reason: str = ""
    """Why it is skipped, or why only part of it is judged."""
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return self.packed.unpacked()


def read_chat_logs(source: Path, *, redact: bool = False) -> list[ChatLog]:
    """Every conversation of a file or a folder, in order. One that is unusable is `skipped`."""
    held = limits.Held(source)
    logs: dict[int, ChatLog] = {}
    with_agents: dict[int, Entry] = {}
    names = _Names()
    names_a_chatbot = False
    for number, conversation in enumerate(_conversations(source, held), 1):
        conversation.fields["id"] = names.of(conversation, number, redact)
        roles = {each.role for each in conversation.messages if each.text}
        names_a_chatbot |= "chatbot" in roles
        if any(each.role == "agent" for each in conversation.messages):
            with_agents[number] = conversation  # Who that is depends on the rest of the logs.
            held.add(conversation.size)
        else:
            log = logs[number] = _log(conversation, redact)
            held.add(_BYTES_A_LOG + len(log.packed.data) + 150 * len(log.fields))
    if with_agents and names_a_chatbot:
        notice = f'{source} names both a chatbot and an "agent", who is taken to be a person.'
        warnings.warn(notice, InputWarning, stacklevel=1)
    agent: Role = "person" if names_a_chatbot else "chatbot"
    for number, conversation in with_agents.items():
        messages = [
            replace(m, role=agent) if m.role == "agent" else m for m in conversation.messages
        ]
        logs[number] = _log(replace(conversation, messages=messages), redact)
    ordered = [logs[number] for number in sorted(logs)]
    _require_some(ordered, source)
    _give_skipped_logs_a_model(ordered)
    return ordered


def _conversations(source: Path, held: limits.Held) -> Iterator[Entry]:
    pieces = []
    for file in log_files(source):
        bare_messages = 0
        for entry in _entries(file):
            entry.file = str(file)
            if entry.piece == "conversation":
                if entry.place == entry.file and file != source:  # A transcript in a folder.
                    entry.fields["id"] = file.relative_to(source).with_suffix("").as_posix()
                yield entry
                continue
            held.add(entry.size)
            pieces.append(entry)
            bare_messages += entry.piece == "message" and not entry.fields
            if bare_messages > limits.MAX_TURNS:
                raise InputError(
                    f"{file}: over the limit of {limits.MAX_TURNS:,} messages in one conversation. "
                    "Give each message a conversation_id."
                )
    yield from conversations_of(pieces)


def _entries(file: Path) -> Iterator[Entry]:
    last: Format = conversations
    for place, record in records_in(file):
        # Among messages, a record of no known format is a faulty message of some conversation.
        last = format_of(record) or (message_rows if last is message_rows else conversations)
        yield from last.entries(record, place)


class _Names:
    """Each conversation's id: its own, or else its key, or else its number."""

    def __init__(self) -> None:
        self._places: dict[str, str] = {}
        self._files: dict[str, str] = {}

    def of(self, conversation: Entry, number: int, redact: bool) -> str:
        fields = conversation.fields
        name = fields.get("id")
        if name and self._files.setdefault(name, conversation.file) != conversation.file:
            name = f"{Path(conversation.file).name}/{name}"
        if name in self._places:
            raise InputError(
                f"{conversation.place}: the id {shown(name)} is also that of "
                f"{self._places[name]}. Give each conversation its own id, or none."
            )
        name = name or first(fields, conversation_keys(fields))
        if not name or name in self._places or (redact and Redactor().text(name) != name):
            name = f"log-{number}"
        self._places[name] = conversation.place
        return str(name)


def _log(conversation: Entry, redact: bool) -> ChatLog:
    status, reason = conversation.status, ""
    turns: tuple[Turn, ...] = ()
    try:
        if conversation.problem:
            raise Unusable(conversation.problem)
        if status == "complete":
            turns = turns_of(conversation.messages)
    except Unusable as problem:
        status, reason = "skipped", f"{conversation.place}: {problem}"
    if turns and any(message.role == "person" for message in conversation.messages):
        reason = STAFF_LEFT_OUT
    fields = dict(conversation.fields)
    id_, model = fields.pop("id"), first(fields, _MODEL_KEYS) or ""
    if redact:
        redactor = Redactor()
        turns, fields = tuple(map(redactor.turn, turns)), redactor.fields(fields)
        reason = redactor.text(reason)
        turns = tuple(map(redactor.notes, turns))
    category = fields.pop("category", "")
    fields.pop("model", None)
    return ChatLog(id_, model, category, PackedTurns.of(turns), status, reason, fields)


def _require_some(logs: list[ChatLog], source: Path) -> None:
    if not logs:
        raise InputError(f"{source} holds no conversations. Name a file of chat logs.")
    if all(log.status == "skipped" for log in logs):
        others = f" Nor can any other of the {len(logs):,}." if len(logs) > 1 else ""
        raise InputError(
            f"{logs[0].reason}, so it cannot be judged.{others} Correct that, or name other logs."
        )


def _give_skipped_logs_a_model(logs: list[ChatLog]) -> None:
    """A chat with no reply often names none, and should count as missing beside the others."""
    models = Counter(log.model for log in logs if log.status != "skipped")
    for log in logs:
        if log.status == "skipped" and not log.model:
            log.model = models.most_common(1)[0][0]
