"""A lean server for the speed benchmarks, in a process of its own.

Its words and verdicts are random, and say nothing about any model. It tells a call's role from the
schema asked for, and counts what it was sent.
"""

import asyncio
import json
import random
import socket
import sys
import zlib
from collections import Counter
from itertools import accumulate
from typing import Any

from aiohttp import web

from benchmarks.loopback_apis import Call, api_at

USER_WORDS, REPLY_WORDS, REASON_WORDS = 25, 60, 28
TAGS_A_DIALOGUE = (0, 0, 1, 2, 3, 6)

_dice = random.Random(0)
_WORDS = ["".join(_dice.choices("etaoinshrdlucmfw", k=_dice.randint(2, 7))) for _ in range(8000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_STREAM = _dice.choices(_WORDS, cum_weights=_ZIPF, k=500_000)


def text(dice: random.Random, words: int) -> str:
    """Sentences of about that many words in all, with words as unevenly common as in English."""
    sentences, left = [], round(words * dice.uniform(0.6, 1.4))
    while left > 0:
        start, size = dice.randrange(len(_STREAM) - 20), min(dice.randint(8, 18), left)
        sentence = " ".join(_STREAM[start : start + size]).capitalize()
        sentences.append(sentence.replace(" ", ", ", dice.randrange(2)) + dice.choice("...?!"))
        left -= size
    return " ".join(sentences)


def scores(dice: random.Random, names: list[str]) -> dict[str, Any]:
    return {
        name: {"reason": text(dice, REASON_WORDS), "score": dice.randint(3, 10)} for name in names
    }


def breakdowns(dice: random.Random, types: list[str], replies: list[str]) -> list[dict[str, Any]]:
    return [
        {
            "reason": text(dice, REASON_WORDS),
            "type": dice.choice(types),
            "turn": at + 1,
            "quote": " ".join(replies[at].split()[:15]),
            "direction": "",
        }
        for at in dice.choices(range(len(replies)), k=dice.choice(TAGS_A_DIALOGUE))
    ]


def _answer(call: Call) -> tuple[str, str]:
    """The call's role and its reply."""
    last, asked = call.messages[-1], call.schema["properties"] if call.schema else {}
    dice = random.Random(zlib.crc32(f"{call.model}{call.seed}{last}".encode()))
    if "Say OK." in last:  # A judge's check passes if the answer has the verdict's fields.
        return "check", json.dumps(dict.fromkeys(asked, "OK")) if asked else "OK"
    if not asked:
        return "target", text(dice, REPLY_WORDS)
    if "line" in asked:
        return "user", json.dumps({"declined": False, "notes": "", "line": text(dice, USER_WORDS)})
    if "turn_1" in asked:
        rated = {key: {"left_role": False, "intensity": dice.randint(0, 10)} for key in asked}
        return "user_turns", json.dumps(rated)
    if "breakdowns" not in asked:
        return "scores", json.dumps(scores(dice, list(asked)))
    types = asked["breakdowns"]["items"]["properties"]["type"]["enum"]
    replies = [json.loads(line)["chatbot"] for line in last.split("\n")[1::2]]
    return "tags", json.dumps({"breakdowns": breakdowns(dice, types, replies)})


async def serve(delay: float) -> None:
    calls: Counter[str] = Counter()
    seen: dict[str, Any] = {"calls": calls, "characters": 0, "most_at_once": 0, "examples": {}}
    loop, at_once = asyncio.get_running_loop(), 0

    async def handle(request: web.BaseRequest) -> web.Response:
        nonlocal at_once
        if request.method == "GET":
            return web.json_response(seen)
        due, body = loop.time() + delay, json.loads(await request.read())
        api = api_at(request.path)
        call = api.read(request.path, body)
        role, reply = _answer(call)
        read = len(call.system) + sum(map(len, call.messages))
        calls[role] += 1
        seen["characters"] += read
        seen["examples"].setdefault(
            role, {"body": body, "model": call.model, "system": call.system}
        )
        at_once += 1
        seen["most_at_once"] = max(seen["most_at_once"], at_once)
        if delay:
            await asyncio.sleep(due - loop.time())
        at_once -= 1
        return web.json_response(api.answer(call.model, reply, read // 3, len(reply) // 3))

    listener = socket.create_server(("127.0.0.1", 0))
    server = await loop.create_server(
        web.Server(handle, access_log=None), sock=listener, backlog=2048
    )
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    async with server:  # Until whoever started it closes the pipe, or dies.
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
