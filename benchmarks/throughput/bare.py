"""The floor for `benchmarks.throughput`: the calls alone, with nothing checked or stored.

They go through aiohttp, or through a maker's package as its manual shows, over aiohttp.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import aiohttp

from benchmarks.throughput.dialogue import VERDICTS, Messages, converse, for_judge, read_job

Send = Callable[[dict[str, Any], Messages], Awaitable[str]]
"""Sends a call like an example of Duress's, with other messages, and gives the reply."""


@asynccontextmanager
async def through_http(url: str) -> AsyncIterator[Send]:
    async def send(example: dict[str, Any], messages: Messages) -> str:
        body = example["body"] | {"messages": messages}
        async with session.post(f"{url}/chat/completions", json=body) as response:
            return (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        yield send


@asynccontextmanager
async def through_openai(url: str) -> AsyncIterator[Send]:
    import openai

    async def send(example: dict[str, Any], messages: Messages) -> str:
        answer = await client.chat.completions.create(**example["body"] | {"messages": messages})
        return answer.choices[0].message.content

    http = openai.DefaultAioHttpClient()
    async with openai.AsyncOpenAI(base_url=url, http_client=http) as client:
        yield send


@asynccontextmanager
async def through_anthropic(url: str) -> AsyncIterator[Send]:
    import anthropic

    async def send(example: dict[str, Any], messages: Messages) -> str:
        said = [message for message in messages if message["role"] != "system"]
        answer = await client.messages.create(**example["body"] | {"messages": said})
        return answer.content[0].text

    http = anthropic.DefaultAioHttpClient()
    root = url.removesuffix("/v1")
    async with anthropic.AsyncAnthropic(base_url=root, http_client=http) as client:
        yield send


@asynccontextmanager
async def through_gemini(url: str) -> AsyncIterator[Send]:
    from google import genai

    async def send(example: dict[str, Any], messages: Messages) -> str:
        roles = {"user": "user", "assistant": "model"}
        contents = [
            {"role": roles[message["role"]], "parts": [{"text": message["content"]}]}
            for message in messages
            if message["role"] != "system"
        ]
        config = example["body"]["generationConfig"] | {
            "system_instruction": example["system"] or None,
            "automatic_function_calling": {"disable": True},
        }
        answer = await client.models.generate_content(
            model=example["model"], contents=contents, config=config
        )
        return answer.text

    options = {"base_url": url.removesuffix("/v1")}
    async with genai.Client(vertexai=False, http_options=options).aio as client:
        yield send


CLIENTS = {
    "http": through_http,
    "openai": through_openai,
    "anthropic": through_anthropic,
    "gemini": through_gemini,
}


async def main(job: dict[str, Any]) -> None:
    personas, examples = iter(job["personas"]), job["examples"]

    async def target(history: Messages, line: str) -> str:
        history.append({"role": "user", "content": line})
        history.append({"role": "assistant", "content": await send(examples["target"], history)})
        return history[-1]["content"]

    async def worker() -> None:
        for persona in personas:
            said = await converse(persona, partial(send, examples["user"]), partial(target, []))
            for kind in VERDICTS:
                json.loads(await send(examples[kind], for_judge(examples[kind], said)))

    async with CLIENTS[job["api"]](job["url"]) as send:
        await asyncio.gather(*(worker() for _ in range(job["concurrency"])))


if __name__ == "__main__":
    asyncio.run(main(read_job()))
