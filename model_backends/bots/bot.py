"""What an HTTP bot and a Python function share: accepting an answer as a reply."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from model_backends.bots.replies import Said
from model_backends.bots.sessions import Sessions
from model_backends.bots.signals import NoReply, require_words
from model_backends.bots.unread_calls import MOST_SHOWN, UnreadCall
from model_backends.chat import CallFailed, Reply, Request
from model_backends.finish import ending, lost_calls, promises_calls, unknown_ending
from model_backends.limits.retry import RetryingModel
from model_backends.reasoning import split_reasoning
from model_backends.tools import NO_TOOL_CALLS, UNREAD_CALL, UNREAD_TOOL_CALLS

LOOKS_DOUBLED = "looks_doubled"
SESSION_CHANGES = "session_changes"


class Bot(RetryingModel):
    _sessions: Sessions
    _has_called_tools = False

    @cached_property
    def _failed_tries(self) -> dict[str, list[Reply]]:
        return {}

    def take_failed_tries(self, session: str) -> list[Reply]:
        """The tool calls of the answers that gave no reply, since this was last asked."""
        return self._failed_tries.pop(session, [])

    def _keep_calls(self, said: Said, request: Request) -> None:
        """Of an answer that gave no reply. The bot made them, even if a later try goes well."""
        notes = self._on_unread(_unread(said, request))
        if said.tool_calls or notes:
            reply = self._storable(Reply(said.text, notes=notes, tool_calls=said.tool_calls))
            self._failed_tries.setdefault(request.session, []).append(reply)

    def _accept(self, said: Said, request: Request, headers: Mapping[str, str]) -> Reply:
        """The reply, or `BotError`, `NoReply` or `CallFailed` if it is not known to be whole."""
        text, reasoning = split_reasoning(said.text)
        require_words(text)
        how = ending(said.finish, self._spec.finish_reasons)
        unread = _unread(said, request)
        self._require_calls_at_path(said, unread)
        shows_calls = said.tool_calls or said.unread_calls
        if promises_calls(said.finish, self._spec.finish_reasons) and not shows_calls:
            raise NoReply(lost_calls(said.finish), garbled=True)
        self._sessions.remember(request.session, said.bodies, headers)
        reply = Reply(
            text,
            "length" if how == "length" else "stop",
            "\n\n".join(filter(None, [said.reasoning.strip(), reasoning])),
            notes=self._notes(said, request, unread),
            tool_calls=said.tool_calls,
        )
        if how == "filtered":
            raise CallFailed("filtered", f"{self.name}'s content filter stopped it.", reply)
        if how == "overflow":
            remedy = self._spec.provider.overflow_remedy
            raise CallFailed("overflow", f"{self.name} ran out of context. {remedy}", reply)
        if how == "unknown":
            reason = self._secrets.out_of_error(str(said.finish))
            raise CallFailed("failed", unknown_ending(self.name, reason), reply)
        return reply

    def _require_calls_at_path(self, said: Said, unread: Sequence[UnreadCall]) -> None:
        """A misspelt path would hide every call, and each rule about tools would pass."""
        self._has_called_tools |= bool(said.tool_calls)
        path = next((each.path for each in unread if each.path), "")
        if path and self._spec.tool_calls and not self._has_called_tools:
            raise NoReply(
                f'has no calls at tool_calls = "{self._spec.tool_calls}", but has one at {path}'
            )

    def _notes(self, said: Said, request: Request, unread: Sequence[UnreadCall]) -> tuple[str, ...]:
        notes = []
        if said.looks_doubled:
            notes.append(LOOKS_DOUBLED)
        if unread:
            notes += self._on_unread(unread)
        elif said.lists_calls and not said.tool_calls:
            notes.append(NO_TOOL_CALLS)
        changes = self._sessions.changes_unheeded
        if self._spec.keeps_history and changes(request.session, said.bodies):
            notes.append(SESSION_CHANGES)
        return tuple(notes)

    def _on_unread(self, unread: Sequence[UnreadCall]) -> tuple[str, ...]:
        shown = [
            f"{each.call['name']}({each.call['arguments'] or ''}) at {each.path or 'the top'}"
            for each in unread[:MOST_SHOWN]
            if each.call
        ]
        notes = (UNREAD_CALL + self._secrets.out_of_error(each) for each in shown)
        return (UNREAD_TOOL_CALLS, *notes) if unread else ()


def _unread(said: Said, request: Request) -> list[UnreadCall]:
    """Without copies of the calls that were read, in this turn or an earlier one."""
    earlier = (call for message in request.messages for call in message.get("tool_calls", ()))
    read = [*said.tool_calls, *earlier]
    return [each for each in said.unread_calls if not each.repeats(read)]
