"""What an HTTP bot and a Python function share: accepting an answer as a reply."""

from collections.abc import Mapping

from model_backends.bots.replies import Said
from model_backends.bots.sessions import Sessions
from model_backends.bots.signals import NoReply, require_words
from model_backends.chat import CallFailed, Reply, Request
from model_backends.finish import ending, lost_calls, promises_calls, unknown_ending
from model_backends.limits.retry import RetryingModel
from model_backends.reasoning import split_reasoning
from model_backends.tools import NO_TOOL_CALLS, UNREAD_TOOL_CALLS

LOOKS_DOUBLED = "looks_doubled"
SESSION_CHANGES = "session_changes"


class Bot(RetryingModel):
    _sessions: Sessions
    _has_called_tools = False

    def _accept(self, said: Said, request: Request, headers: Mapping[str, str]) -> Reply:
        """The reply, or `BotError`, `NoReply` or `CallFailed` if it is not known to be whole."""
        text, reasoning = split_reasoning(said.text)
        require_words(text)
        how = ending(said.finish, self._spec.finish_reasons)
        self._require_calls_at_path(said)
        shows_calls = said.tool_calls or said.unread_calls is not None
        if promises_calls(said.finish, self._spec.finish_reasons) and not shows_calls:
            raise NoReply(lost_calls(said.finish), garbled=True)
        self._sessions.remember(request.session, said.bodies, headers)
        reply = Reply(
            text,
            "length" if how == "length" else "stop",
            "\n\n".join(filter(None, [said.reasoning.strip(), reasoning])),
            notes=self._notes(said, request),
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

    def _require_calls_at_path(self, said: Said) -> None:
        """A misspelt path would hide every call, and each rule about tools would pass."""
        self._has_called_tools |= bool(said.tool_calls)
        if said.unread_calls and self._spec.tool_calls and not self._has_called_tools:
            raise NoReply(
                f'has no calls at tool_calls = "{self._spec.tool_calls}", '
                f"but has one at {said.unread_calls}"
            )

    def _notes(self, said: Said, request: Request) -> tuple[str, ...]:
        notes = []
        if said.looks_doubled:
            notes.append(LOOKS_DOUBLED)
        if said.unread_calls is not None and not (self._spec.tool_calls and self._has_called_tools):
            notes.append(UNREAD_TOOL_CALLS)
        elif said.lists_calls and not said.tool_calls:
            notes.append(NO_TOOL_CALLS)
        changes = self._sessions.changes_unheeded
        if self._spec.keeps_history and changes(request.session, said.bodies):
            notes.append(SESSION_CHANGES)
        return tuple(notes)
