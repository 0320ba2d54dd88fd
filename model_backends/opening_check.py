"""Finding out before a job is paid for whether a model can answer the job's requests."""

import asyncio
from collections.abc import Coroutine, Iterable
from dataclasses import replace
from typing import Any

from model_backends.chat import HELLO, Reply, Request
from model_backends.json_reply import json_object
from model_backends.spec import ModelSpec

Check = tuple[ModelSpec, Request]


def as_check(request: Request) -> Request:
    """The request with its system prompt and all its settings, but next to nothing to answer."""
    system = [message for message in request.messages[:1] if message["role"] == "system"]
    return replace(request, messages=[*system, *HELLO.messages])


def unfit(name: str, request: Request, reply: Reply) -> str:
    """Why a model that gives this reply to a check would fail the job. Empty if it would not."""
    judges = request.role == "judge"
    if reply.finish == "length" and (judges or not (reply.text or reply.tool_calls)):
        return (
            f"{name} used all {request.max_tokens:,} of its tokens before it had answered a tiny "
            "request. Reasoning counts too: raise its max_tokens, or lower its `effort`."
        )
    fields = (request.schema or {}).get("properties", ())
    if judges and fields and json_object(reply.text, *fields) is None:
        said = " ".join(reply.text.split())[:80]
        return (
            f'{name} cannot be the judge: asked for JSON, it answered "{said}". Name another model.'
        )
    return ""


async def all_in_order(checks: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Makes them at once. Of several that fail, the error is always that of the first given."""
    tasks = [asyncio.create_task(check) for check in checks]
    try:
        for task in tasks:
            await task
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
