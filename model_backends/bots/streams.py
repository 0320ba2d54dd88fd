"""Putting a streamed reply together, and telling a whole stream from one that was cut."""

from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise

from model_backends.bots.events import DONE, Event, EventReader
from model_backends.bots.paths import Found, follow, kind_of, names_reasoning
from model_backends.bots.replies import Said, no_text, reported_calls
from model_backends.bots.settings import BotSettings
from model_backends.bots.signals import (
    BotError,
    NoReply,
    finish_reason,
    is_page,
    mentions_failure,
    names_failure,
    require_finished,
    require_no_error,
    require_words,
)
from model_backends.bots.tool_calls import CallReader, calls_in, names_tools
from model_backends.bots.unread_calls import UnreadCall, unread_calls
from model_backends.http.transport import Answer

_FRAMING = {"start", "metadata", "end", "done", "close"}
"""Names of server-sent events whose data is no part of the reply."""
_WRAPPERS = ("data", "item", "content_block", "delta", "part")
"""Keys under which an event may hold a tool call."""
_SHORTEST_DOUBLE = 4


class Streams:
    """Reads one bot's streams. The earlier ones show how the later ones have to end."""

    def __init__(self, settings: BotSettings, normal: Collection[str]) -> None:
        self._settings, self._normal = settings, normal
        self._endings: set[str] = set()
        self._always_trailed: bool | None = None
        """Whether in every stream so far another event followed the last of the text."""

    def read(self, reader: EventReader, answer: Answer) -> Said:
        reader.close()
        if is_page(answer.text):
            raise NoReply("answered with a web page", garbled=True)
        is_one_object = self._settings.stream == "sse" and isinstance(answer.parsed(), dict)
        if is_one_object or not reader.events:
            require_no_error(follow(answer.parsed(), "").objects)
            raise NoReply(f"sent no {self._settings.stream} events")
        assembly = _Assembly(self._settings, self._normal)
        for event in reader.events:
            assembly.add(event)
        said = assembly.result()
        self._require_end(reader, assembly.trailed, has_reason=bool(said.finish))
        return said

    def calls_despite_failure(self, reader: EventReader) -> Said:
        """The calls that can be read in a stream that gave no reply."""
        assembly = _Assembly(self._settings, self._normal)
        for event in reader.events:
            with suppress(BotError, NoReply):
                assembly.add(event)
        return Said("", tool_calls=assembly.calls.calls())

    def _require_end(self, reader: EventReader, trailed: bool, *, has_reason: bool) -> None:
        lacking = self._lacking(reader, trailed)
        if lacking:
            raise NoReply(f"closed its stream without {lacking}", garbled=True)
        if DONE not in reader.endings and not has_reason:
            path = self._settings.reply
            require_finished(follow(reader.events[-1].value, path).objects, path, self._normal)
        self._endings.update(reader.endings[-1:])
        self._always_trailed = trailed and self._always_trailed is not False

    def _lacking(self, reader: EventReader, trailed: bool) -> str:
        if named := self._settings.last_event:
            ended = "last_event" in reader.endings or (DONE in named and DONE in reader.endings)
            return "" if ended else f"its last event, {' or '.join(named)}"
        if DONE in reader.endings or self._endings.intersection(reader.endings):
            return ""
        if self._endings:
            return f"the {min(self._endings)} that it sent before"
        if reader.endings:
            return ""
        if reader.cut_in_a_line or reader.promised_an_end:
            return "ending it"
        return "the last event that it sent before" if self._always_trailed and not trailed else ""


class _Assembly:
    """One reply, put together from its events."""

    def __init__(self, settings: BotSettings, normal: Collection[str]) -> None:
        self.trailed = False
        self._settings, self._normal = settings, normal
        self._pieces: list[str] = []
        self._text_kinds: set[str] = set()
        self._text_shapes: set[tuple[object, ...]] = set()
        self._other_kinds: set[str] = set()
        """Of events that held something other than text where the text should be."""
        self._reasoning: list[str] = []
        self.calls = CallReader(streamed=True)
        self._unread_calls: list[UnreadCall] = []
        self._finish: object = None
        self._setback: BotError | None = None
        """A failed step of the bot's work, after which no text has come."""
        self._bodies: list[object] = []

    def add(self, event: Event) -> None:
        found = self._follow(event)
        self._bodies.append(event.value)
        self.trailed = True
        about_tools = any(map(names_tools, (event.name, event.kind, _field(event, "role"))))
        self._read_calls(event, found, about_tools)
        if about_tools:
            return  # A tool that failed is a result, not a fault of the stream.
        if names_failure(event.name):
            raise BotError(event.value or event.name)
        self._require_no_error(event, found)
        reason = _field(event, "reason") if event.kind in ("done", "end", "finish") else None
        self._finish = finish_reason(found.objects) or reason or self._finish
        self._reasoning += found.reasoning
        texts = [value for value in found.values if isinstance(value, str)]
        if names_reasoning(event.name):
            self._reasoning += texts
        elif self._is_wanted(event):
            if len(texts) < len(found.values):
                self._other_kinds.add(event.kind)
            if texts:
                self._add_text("".join(texts), event)

    def _require_no_error(self, event: Event, found: Found) -> None:
        """A step such as a search may fail, so long as the reply goes on after it."""
        path, only = self._settings.reply, self._settings.events
        is_aside = bool(only) and not event.is_one_of(only) and not names_failure(event.kind)
        if not is_aside:
            require_no_error(found.objects, path, self._normal)
        if not isinstance(event.value, dict) or found.values:
            return
        if event.value.keys() == {"detail"}:  # How FastAPI and Django word any error.
            self._setback = BotError(event.value)
        try:
            inner = follow(event.value.get("data"), "").objects
            require_no_error(found.objects + inner, path, self._normal)
        except BotError as error:
            self._setback = error

    def _follow(self, event: Event) -> Found:
        path, is_json = self._settings.reply, event.value is not event.data
        if not path and self._settings.stream == "sse" and not isinstance(event.value, dict):
            return Found(values=[event.data])
        if not is_json and self._settings.stream == "ndjson":
            raise NoReply("sent an event that is not whole JSON", garbled=True)
        if isinstance(event.value, str) and path and not event.name:
            if event.value.lstrip().startswith(("{", "<", '"')):
                raise NoReply("sent an event that is not whole JSON", garbled=True)
            require_words(event.value)
            if mentions_failure(event.value):
                raise BotError(event.value)
        elif not is_json and event.data.startswith("{"):
            raise NoReply("sent an event that is not whole JSON", garbled=True)
        return follow(event.value, path)

    def _is_wanted(self, event: Event) -> bool:
        if self._settings.events:
            return event.is_one_of(self._settings.events)
        if event.is_one_of(self._settings.last_event) and not isinstance(event.value, dict):
            return False
        is_only_copy = event.name == "done" and bool(self._settings.reply) and not self._pieces
        return event.name not in _FRAMING or is_only_copy

    def _add_text(self, text: str, event: Event) -> None:
        if (
            event.shape not in self._text_shapes
            and self._pieces
            and text.strip() == self._joined().strip()
        ):
            return  # Another kind of event, which repeats the reply as a whole.
        self._text_kinds.add(event.kind)
        self._text_shapes.add(event.shape)
        if text:
            self._pieces.append(text)
            self.trailed, self._setback = False, None

    def _read_calls(self, event: Event, found: Found, about_tools: bool) -> None:
        path = self._settings.tool_calls
        at_path = reported_calls(event.value, found, path)
        if at_path and not about_tools and path not in _WRAPPERS:
            for value in at_path:
                self.calls.read(value, event.kind)
            self._unread_calls += unread_calls(event.value, at_path)
            return
        inner = follow(event.value, "").objects
        inner += [each[key] for each in inner[:1] for key in _WRAPPERS if key in each]
        candidates = [value for value in at_path for value in _as_list(value)]
        read = [
            self.calls.try_read(item, event.kind)
            for item in candidates
            if about_tools or names_tools(kind_of(item)) or any(calls_in([item]))
        ]
        if not any(read):
            # The innermost first, since the event around it may have a name and id of its own.
            held = [each for each in reversed(inner) if about_tools or names_tools(kind_of(each))]
            if not any(self.calls.try_read(each, event.kind) for each in held):
                unread = list(unread_calls(event.value))
                is_unclear = about_tools and not unread and at_path != [[]]
                self._unread_calls += [UnreadCall("")] if is_unclear else unread

    def _joined(self) -> str:
        if not self._settings.cumulative:
            return "".join(self._pieces)
        # A piece that is shorter than the one before it begins another message.
        followed = pairwise([*self._pieces, ""])
        return "\n\n".join(piece for piece, next_ in followed if len(next_) < len(piece))

    def result(self) -> Said:
        if self._setback:
            raise self._setback
        calls = self.calls.calls()
        if not (self._text_kinds or calls or self._reasoning):
            raise no_text(self._settings.reply, self._bodies)
        if self._settings.reply and self._text_kinds & self._other_kinds:
            raise NoReply("sent a piece of its reply that is not text", garbled=True)
        return Said(
            self._joined(),
            reasoning="".join(self._reasoning),
            finish=self._finish,
            tool_calls=calls,
            unread_calls=tuple(each for each in self._unread_calls if each.call or not calls),
            looks_doubled=not self._settings.cumulative and _looks_doubled(self._pieces),
            bodies=self._bodies,
        )


def _field(event: Event, key: str) -> str:
    value = event.value.get(key) if isinstance(event.value, dict) else None
    return value if isinstance(value, str) else ""


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _looks_doubled(pieces: list[str]) -> bool:
    """Whether each piece repeats the one before it, or the second half repeats the first."""
    whole = "".join("".join(pieces).split())
    if len(pieces) < 2 or len(whole) < 2 * _SHORTEST_DOUBLE:
        return False
    grows = all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    in_pairs = len(pieces) > 2 and pieces[::2] == pieces[1::2]
    return grows or in_pairs or whole[: len(whole) // 2] * 2 == whole
