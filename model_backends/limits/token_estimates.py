"""Token counts where no server has given them: before a call, or after one without usage."""

import math
from dataclasses import replace

from model_backends.chat import Reply, Request
from model_backends.limits.prices import BYTES_A_TOKEN, utf8_size

ESTIMATED = "usage_estimated"
"""The note on a paid reply whose server counted no tokens."""
_TOKENS_A_MESSAGE = 4
_TEMPLATE_TOKENS = 100
"""Room for what a chat template adds of its own, such as a default system prompt."""


def likely_tokens(request: Request) -> int:
    """Of the prompt."""
    return math.ceil(_size(request) / BYTES_A_TOKEN) + _TOKENS_A_MESSAGE * len(request.messages)


def most_tokens(request: Request) -> int:
    """No token is shorter than a byte."""
    return _size(request) + 2 * _TOKENS_A_MESSAGE * len(request.messages) + _TEMPLATE_TOKENS


def with_estimated_usage(request: Request, reply: Reply) -> Reply:
    """For a reply that lacks a count. It comes back as it is if it wrote nothing to count.

    Where the server gave a total, what the prompt does not explain is billed as output.
    """
    read, written, total = reply.prompt_tokens, reply.completion_tokens, reply.total_tokens
    shown = math.ceil(utf8_size(reply.text + reply.reasoning) / BYTES_A_TOKEN)
    if total > read + written:
        written = written or total - (read or min(likely_tokens(request), max(total - shown, 1)))
        read = total - written
    elif read and not shown:
        return reply
    else:
        read, written = read or likely_tokens(request), written or shown
    notes = (*reply.notes, ESTIMATED)
    return replace(reply, prompt_tokens=read, completion_tokens=written, notes=notes)


def _size(request: Request) -> int:
    schema = len(str(request.schema)) if request.schema else 0
    tools = utf8_size(str(request.tools)) if request.tools else 0
    # A message with more than a role and content holds tool calls, which are tokens too.
    texts = (each["content"] if len(each) == 2 else str(each) for each in request.messages)
    return schema + tools + sum(map(utf8_size, texts))
