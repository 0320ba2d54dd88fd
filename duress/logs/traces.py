"""A trace's spans as one exchange: what the user sent, the tools called, and what came back."""

from collections import Counter

from duress.logs.entries import Entry
from duress.logs.history import joined
from duress.logs.messages import Message, with_unread
from duress.logs.ordering import in_order
from duress.logs.turns import with_results
from run_store.records import ToolCall


def exchange_of(spans: list[Entry]) -> Entry | None:
    """None for a trace with no chatbot in it, such as a health check.

    A trace's own input and output are what the user saw, so they are preferred to those of its
    model calls, among which may be a classifier's or a guardrail's.
    """
    own = [span for span in spans if span.piece == "trace"]
    model_calls = in_order([span for span in spans if span.piece == "model_call"])
    if not own and not model_calls:
        return None
    fields: dict[str, str] = {}
    for span in (*own, *model_calls, *spans):
        fields = span.fields | fields
    exchange = Entry("exchange", spans[0].place, fields, file=spans[0].file)
    whole = next((span for span in own if span.messages and span.response), None)
    request = next((span.messages for span in (*model_calls, *own) if span.messages), [])
    inner = joined(model_calls)
    steps = inner[len([each for each in request if each.role != "system"]) :]
    tools = in_order([span for span in spans if span.piece == "tool_call"])
    traced = [call for span in tools for message in span.messages for call in message.calls]
    if whole:
        exchange.messages = whole.messages
        if any(message.calls for message in whole.response):
            steps = whole.response
        else:
            steps = [Message("chatbot", calls=_new_calls(model_calls, steps)), *whole.response]
        unread = [call for span in model_calls for each in span.response for call in each.unread]
        steps = with_unread(steps, unread)
    else:
        exchange.messages = request
        exchange.problem = next((span.problem for span in model_calls or own if span.problem), "")
        if not request and not exchange.problem:
            exchange.problem = "the trace holds no messages (turn on the capture of their content)"
    exchange.response = _with_traced(steps, traced)
    return exchange


def _new_calls(model_calls: list[Entry], steps: list[Message]) -> tuple[ToolCall, ...]:
    """With their results, and without the calls of earlier turns that a request repeats."""
    responses = (message for span in model_calls for message in span.response)
    made = Counter(call.as_text for message in responses for call in message.calls)
    new = []
    for call in reversed([call for message in with_results(steps) for call in message.calls]):
        made[call.as_text] -= 1
        if made[call.as_text] >= 0:
            new.append(call)
    return tuple(reversed(new))


def _with_traced(steps: list[Message], traced: list[ToolCall]) -> list[Message]:
    """A tool's span repeats the model's call to it, or is all that the trace has of that call."""
    asked = Counter(call.name for message in steps for call in message.calls)
    unasked = []
    for call in traced:
        asked[call.name] -= 1
        if asked[call.name] < 0:
            unasked.append(call)
    return [Message("chatbot", calls=tuple(unasked)), *steps] if unasked else steps
