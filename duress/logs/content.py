"""What one message holds: words, reasoning, tool calls and their results, in any API's shapes."""

from dataclasses import dataclass, field
from typing import Any

from duress.logs.values import Unusable, as_label, as_list, by_name, decoded, first
from run_store.files.text_files import shown
from run_store.records import ToolCall

UNNAMED_TOOL = "unnamed"
NAME_KEYS = ("name", "tool_name", "function_name", "tool")
ARGUMENT_KEYS = (
    *("arguments", "args", "input", "parameters"),
    *("tool_arguments", "tool_args", "tool_input"),
)
CALL_ID_KEYS = ("tool_call_id", "tool_use_id", "call_id", "id")
_RESULT_KEYS = ("result", "output", "response", "content", "tool_result", "tool_output")
_MEDIA = ("image", "audio", "video", "file", "document")


@dataclass(frozen=True, slots=True)
class ToolResult:
    id: str
    name: str
    text: str


@dataclass(slots=True)
class Content:
    words: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    read: list[object] = field(default_factory=list)
    """The parts that gave a call or a result."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.words)).replace("\r\n", "\n").strip()

    def add(self, content: Any) -> None:
        if isinstance(content, list):
            for part in content:
                self.add(part)
        elif isinstance(content, dict):
            tools, parts = len(self.calls) + len(self.results), len(self.read)
            self._add_part(by_name(content))
            if len(self.calls) + len(self.results) > tools and len(self.read) == parts:
                self.read.append(content)
        elif content is not None:
            self.words.append(str(content))

    def _add_part(self, part: dict[str, Any]) -> None:
        # OpenAI, Anthropic and OpenTelemetry give a part a type. Gemini and Bedrock name its key.
        kind = as_label(first(part, ("type", "content_type"))).replace("-", "_")
        if inner := first(part, ("function_call", "tool_use")):
            self.calls.append(call_in(inner))
        elif inner := first(part, ("function_response", "tool_result")):
            self.results.append(result_in(by_name(inner)))
        elif is_result(kind):
            self.results.append(result_in(part))
        elif is_call(kind):
            self.calls.append(call_in(part))
        elif kind in ("thinking", "reasoning") or part.get("thought") is True:
            self.reasoning.append(text_of(first(part, (kind, "text", "content", "summary"))))
        elif (words := first(part, ("text", "refusal", "parts"))) is not None:
            self.add(words)
        elif medium := _medium(kind, part):
            # The judge should know that something was shown, though it cannot see what.
            self.words.append(f"[{medium}]")
        elif kind in ("", "text") and "content" in part:
            self.add(part["content"])
        elif not kind and not part.keys() & {"text", "thought_signature", "reasoning_content"}:
            keys = ", ".join(map(shown, list(part)[:10]))
            raise Unusable(f"its content holds no text (it has {keys or 'nothing'})")


def text_of(content: Any) -> str:
    found = Content()
    found.add(content)
    return found.text


def is_call(kind: str) -> bool:
    """Such as `tool_use`, `server_tool_use`, `function_call` and `web_search_call`."""
    return kind.endswith(("tool_use", "_call"))


def is_result(kind: str) -> bool:
    return kind.endswith(("tool_result", "_call_output", "_call_response"))


def _medium(kind: str, part: dict[str, Any]) -> str | None:
    attached = by_name(first(part, ("inline_data", "file_data")))
    described = f"{kind} {part.get('modality', '')} {attached.get('mime_type', '')}"
    if not kind:
        described += " ".join(part)
    named = next((medium for medium in _MEDIA if medium in described), None)
    return named or ("file" if attached or kind in ("blob", "uri") else None)


def call_in(given: Any) -> ToolCall:
    call = by_name(decoded(given))
    if not call:
        return ToolCall.of(UNNAMED_TOOL, given)
    call |= by_name(call.get("tool_call"))
    call |= by_name(first(call, ("function", "custom")))
    name = as_label(first(call, NAME_KEYS))
    if not name and is_call(kind := as_label(call.get("type"))):
        name = kind.removesuffix("_call")  # One of the provider's own tools.
    arguments = first(call, (*ARGUMENT_KEYS, "action", "queries", "code"))
    id_ = as_label(first(call, CALL_ID_KEYS))
    return ToolCall.of(name or UNNAMED_TOOL, arguments, first(call, _RESULT_KEYS), id_)


def calls_in(given: Any) -> list[ToolCall]:
    return [call_in(each) for each in as_list(decoded(given))]


def result_in(part: dict[str, Any], value: Any = None) -> ToolResult:
    value = first(part, _RESULT_KEYS) if value is None else value
    if isinstance(value, list) and all(
        isinstance(by_name(each).get("text"), str) for each in value
    ):
        value = "\n".join(by_name(each)["text"] for each in value) if value else "[]"
    text = ToolCall.of(UNNAMED_TOOL, None, value).result or ""
    return ToolResult(as_label(first(part, CALL_ID_KEYS)), as_label(first(part, NAME_KEYS)), text)
