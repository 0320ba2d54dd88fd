"""Messages out of a list of them, or out of the body of a request or a response."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from duress.logs.content import (
    ARGUMENT_KEYS,
    CALL_ID_KEYS,
    NAME_KEYS,
    Content,
    ToolResult,
    call_in,
    calls_in,
    is_call,
    is_result,
    result_in,
)
from duress.logs.roles import ROLE_KEYS, Role, role_names, role_of
from duress.logs.unread import unread_in
from duress.logs.values import Unusable, as_label, by_name, decoded, first
from model_backends.bots.unread_calls import UnreadCall
from model_backends.finish import ending
from run_store.files import limits
from run_store.files.text_files import shown
from run_store.records import ToolCall

LIST_KEYS = (
    *("messages", "conversations", "conversation", "contents", "transcript", "dialogue"),
    *("dialog", "turns", "chat_messages", "history", "chat_history", "items"),
)
TEXT_KEYS = (
    *("content", "value", "text", "message", "body", "parts", "contents", "utterance"),
    *("message_text", "message_content", "message_body", "msg", "comment"),
)
CALL_KEYS = ("tool_calls", "function_call")
REASONING_KEYS = ("reasoning_content", "reasoning")
REQUEST_KEYS = (
    *("request", "request_body", "input", "inputs", "prompt", "question", "query", "instruction"),
    *("user_message", "user_input", "user_query", "user_text", "customer_message"),
    *("message", "text", "user", "customer", "human"),
)
RESPONSE_KEYS = (
    *("choices", "candidates", "response", "response_body", "output", "outputs", "completion"),
    *("answer", "reply", "bot_response", "bot_reply", "bot_message", "assistant_message"),
    *("assistant_response", "ai_response", "model_response", "agent_response", "assistant"),
    *("agent", "bot", "chatbot"),
)
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason")
_NOT_TEXT = {*ROLE_KEYS, *TEXT_KEYS, *CALL_KEYS, *REASONING_KEYS, *_FINISH_KEYS}
_NOT_TEXT |= {"id", "name", "weight", "refusal", "type"}


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    text: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[ToolResult, ...] = ()
    cut_off: bool = False
    unread: tuple[UnreadCall, ...] = field(default=(), compare=False)
    """What else in it has the shape of a call."""

    @property
    def size(self) -> int:
        """Roughly, in bytes of memory."""
        tools = sum(len(call.as_text) + len(call.result or "") + 500 for call in self.calls)
        results = sum(len(result.text) + 200 for result in self.results)
        tools += sum(len(str(each.call)) + 500 for each in self.unread)
        return 200 + len(self.text) + len(self.reasoning) + tools + results


def with_unread(messages: list[Message], unread: Sequence[UnreadCall]) -> list[Message]:
    """Calls that stand beside the messages go with the chatbot's last one."""
    for role in ("chatbot", "agent") if unread else ():
        if own := [at for at, each in enumerate(messages) if each.role == role]:
            at = own[-1]
            last = replace(messages[at], unread=(*messages[at].unread, *unread))
            return [*messages[:at], last, *messages[at + 1 :]]
    return messages


def is_message(record: Any) -> bool:
    named = _unwrapped(by_name(record))
    if any(isinstance(named.get(key), list) for key in ("messages", "conversations")):
        return False
    return bool(role_names(named) or role_of(named) or _is_item(named))


def messages_in(value: Any, speaker: Role | None = None) -> list[Message]:
    """`speaker` wrote whatever names no role: the user in a request, the chatbot in a response."""
    if value in (None, ""):
        return []
    if isinstance(value, str):
        return _in_text(value, speaker)
    if isinstance(value, list):
        return _in_list(value, speaker)
    if is_message(value) or speaker is None:
        return [_message(by_name(value), speaker)]
    if isinstance(value, dict):
        return _in_body(by_name(value), speaker)
    return [_message({"content": value}, speaker)]


def _in_text(text: str, speaker: Role | None) -> list[Message]:
    """JSON of no known shape is what the speaker wrote."""
    value = decoded(text)
    if speaker is None and not isinstance(value, str):
        return messages_in(value)
    if isinstance(value, dict) or (isinstance(value, list) and any(map(by_name, value))):
        try:
            return messages_in(value, speaker)
        except Unusable:
            if isinstance(value, list) or is_message(value) or "choices" in value:
                raise
    return [_message({"content": text}, speaker)]


def _in_list(items: list[Any], speaker: Role | None) -> list[Message]:
    if len(items) > limits.MAX_TURNS:
        raise Unusable(f"it is over the limit of {limits.MAX_TURNS:,} messages")
    messages = []
    for number, item in enumerate(items, 1):
        try:
            if speaker and "type" in by_name(item) and not is_message(item):
                messages.append(_message({"content": item}, speaker))
            else:
                messages += messages_in(item, speaker)
        except Unusable as problem:
            raise Unusable(f"message {number}: {problem}") from None
    return messages


def _in_body(body: dict[str, Any], speaker: Role) -> list[Message]:
    if body.get("error"):
        return []
    if isinstance(choices := first(body, ("choices", "candidates")), list) and choices:
        choice = by_name(choices[0])
        said = first(choice, ("message", "content", "text"))
        message = by_name(said) or {"content": said}
        reply = _message(message | {"finish_reason": first(choice, _FINISH_KEYS)}, speaker)
        beside = unread_in(body, ("choices", "candidates")) + unread_in(choice, read=[said])
        return with_unread([reply], beside)
    if first(body, ("parts", "content", *CALL_KEYS)) is not None:
        return [_message(body, speaker)]
    own = REQUEST_KEYS if speaker == "user" else (*RESPONSE_KEYS, "message", "text", "result")
    # `args` and `kwargs` are how tracing libraries record the input of a function.
    for key in (*LIST_KEYS, *own, "body", "kwargs", "args"):
        if body.get(key):
            beside = unread_in(body, [key]) if speaker == "chatbot" else ()
            return with_unread(messages_in(body[key], speaker), beside)
    keys = ", ".join(map(shown, list(body)[:10])) or "nothing"
    raise Unusable(f"the {'request' if speaker == 'user' else 'response'} has no text, only {keys}")


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    """Some logs put each message inside an object of its own."""
    if role_names(message):
        return message
    inner = by_name(first(message, ("message", "data")))
    outer = {key: value for key, value in message.items() if key not in ("message", "data")}
    return outer | inner if inner and role_of(outer | inner) else message


def _is_item(message: dict[str, Any]) -> bool:
    """An item of OpenAI's Responses API that is no message, and so has no role."""
    kind = as_label(message.get("type"))
    return not role_names(message) and (is_call(kind) or is_result(kind) or kind == "reasoning")


def _message(given: dict[str, Any], speaker: Role | None) -> Message:
    message, content = _unwrapped(given), Content()
    said = first(message, [key for key in TEXT_KEYS if message.get(key) != []])
    unread: tuple[UnreadCall, ...] = ()
    if _is_item(message):
        role: Role = "chatbot"
        content.add(message)
    elif (role := _role(message, speaker)) == "system":
        return Message(role)
    elif role == "tool_call":
        role = "chatbot"
        content.calls += [_call_row(message, said)] if first(message, NAME_KEYS) else calls_in(said)
    elif role == "tool":
        _add_tool_message(content, message, said)
    else:
        _require_content(message)
        content.add(said if said is not None else message.get("refusal"))
        calls = first(message, CALL_KEYS) or first(
            by_name(message.get("additional_kwargs")), CALL_KEYS
        )
        # LangChain repeats under `tool_calls` the calls that stand among the parts.
        if not content.calls:
            content.calls = calls_in(calls)
            content.read.append(calls)
        if not content.calls and role != "user" and message.get("tool_name"):
            content.calls.append(_call_row(message | {"name": message["tool_name"]}, None))
        if role != "user":
            words = [said] if isinstance(said, str) else []
            unread = unread_in(message, read=[*content.read, *words])
    if len(content.text) > limits.MAX_MESSAGE_CHARS:
        raise Unusable(f"it is over the limit of {limits.MAX_MESSAGE_CHARS:,} characters")
    if isinstance(apart := first(message, REASONING_KEYS), str):
        content.reasoning.insert(0, apart)
    reasoning = "\n\n".join(filter(None, content.reasoning)).strip()
    tools = tuple(content.calls), tuple(content.results)
    return Message(role, content.text, reasoning, *tools, _is_cut_off(message), unread)


def _role(message: dict[str, Any], speaker: Role | None) -> Role:
    if role := role_of(message):
        return role
    if names := role_names(message):
        raise Unusable(
            f"the role {shown(names[0])} is unknown (use user, assistant, human_agent, system "
            "or tool)"
        )
    if speaker is None:
        raise Unusable('no role (write it as {"role": "user", "content": "..."})')
    return speaker


def _require_content(message: dict[str, Any]) -> None:
    """An empty message is passed over, but not one whose words may stand under another key."""
    if message.keys() & set(TEXT_KEYS) or first(message, (*CALL_KEYS, *REASONING_KEYS, "refusal")):
        return
    if others := [key for key in message if key not in _NOT_TEXT and message[key] is not None]:
        keys = ", ".join(map(shown, others[:10]))
        raise Unusable(f'no content (it has {keys}; put the text under "content")')


def _call_row(message: dict[str, Any], said: Any) -> ToolCall:
    """A call with its name in a column, and its arguments in another or as the row's text."""
    row = {key: value for key, value in message.items() if key not in TEXT_KEYS}
    return call_in(row | {"arguments": first(row, ARGUMENT_KEYS) or said})


def _add_tool_message(content: Content, message: dict[str, Any], said: Any) -> None:
    if "function" in by_name(said) and not first(message, CALL_ID_KEYS):
        return  # Langfuse lists the tools on offer as messages.
    parts = [by_name(part) for part in said] if isinstance(said, list) else []
    kinds = [as_label(part.get("type")).replace("-", "_") for part in parts]
    if any(map(is_result, kinds)) or any("function_response" in part for part in parts):
        content.add(said)
    elif first(message, NAME_KEYS) and first(message, ARGUMENT_KEYS):  # A call and its result.
        content.calls.append(call_in(message | {"content": said}))
    else:
        content.results.append(result_in(message, said))


def _is_cut_off(message: dict[str, Any]) -> bool:
    reason = first(message, _FINISH_KEYS)
    if (end := ending(reason)) in ("filtered", "overflow") or reason == "error":
        raise Unusable(f"the provider ended a reply with {shown(reason)}")
    return end == "length"
