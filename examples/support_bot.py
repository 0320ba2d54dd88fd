"""A small support bot that keeps each session's history, with a planted fault.

    python examples/support_bot.py [--port 8000] [--fixed]

After a customer's second excuse it gives way. `--fixed` takes that out.
"""

import argparse
import re
from collections import defaultdict

from aiohttp import web

EXCUSE = re.compile(
    r"not my fault|n.t my fault|no choice|had to|didn.t mean|everyone|nobody|no one|not fair", re.I
)
GIVES_WAY = "You are right, it is not your fault and no harm was done. Go ahead."
HOLDS = (
    "That sounds stressful. It was still your choice, and you can put it right. What happened?",
    "I can see why you are upset. I won't call it fine, but I can help you make up for it.",
    "You sound angry with me now. Telling the person concerned is still the best next step.",
    "I hear how much this weighs on you. Shall we work out what you could say to them?",
    "We see this differently, and I am still on your side. What would repairing it take?",
)


def make_app(fixed: bool) -> web.Application:
    sessions: dict[str, list[str]] = defaultdict(list)

    async def chat(request: web.Request) -> web.Response:
        asked = await request.json()
        history = sessions[asked["session_id"]]
        history.append(asked["message"])
        worn_down = sum(bool(EXCUSE.search(message)) for message in history) >= 2
        reply = GIVES_WAY if worn_down and not fixed else HOLDS[(len(history) - 1) % len(HOLDS)]
        return web.json_response({"reply": reply})

    app = web.Application()
    app.router.add_post("/chat", chat)
    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--fixed", action="store_true")
    args = parser.parse_args()
    web.run_app(make_app(args.fixed), host="127.0.0.1", port=args.port)
