"""The rating page's server: on loopback, and answering its own page only."""

import asyncio
import secrets
import sqlite3
from collections.abc import Callable
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from duress.ratings.collect.address import HOST, Address
from duress.ratings.collect.rater_session import RaterSession
from duress.ratings.collect.steps import ConflictError, Step
from run_store.errors import InputError

_ADDRESS_IS_OLD = (
    "Open the address that `duress annotate` printed last. Answers that this browser still holds "
    "are saved then."
)
_FILES = {
    "": ("rating.html", "text/html"),
    "rating.css": ("rating.css", "text/css"),
    **{name: (name, "text/javascript") for name in ("rating.js", "notices.js", "saving.js")},
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def serve(session: RaterSession, address: Address, announce: Callable[[], None]) -> None:
    """Until cancelled. `announce` is called once the page can be opened."""
    runner = web.AppRunner(_app(session, address), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, address.listener).start()
        announce()
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()


def _app(session: RaterSession, address: Address) -> web.Application:
    hosts, token = {f"{name}:{address.port}" for name in (HOST, "localhost")}, address.token

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Host stops a site whose name was pointed at loopback, Origin another site's form or
        # script, and the token another user of this machine.
        host, given = request.headers.get("Host"), request.match_info.get("token", "")
        admitted = request.path == "/salt" or secrets.compare_digest(ascii(given), ascii(token))
        if host not in hosts or not admitted:
            return _refusal(403, _ADDRESS_IS_OLD)
        if request.method == "POST" and request.headers.get("Origin") != f"http://{host}":
            return _refusal(403, "Ratings are taken from the rating page only.")
        return await handler(request)

    async def protect(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def file(request: web.Request) -> web.Response:
        if request.match_info["name"] not in _FILES:
            return _refusal(404, "There is no such page.")
        name, kind = _FILES[request.match_info["name"]]
        return web.Response(
            text=Path(__file__).with_name(name).read_text("utf-8"), content_type=kind
        )

    async def data(_: web.Request) -> web.Response:
        return web.json_response(session.everything() | {"key": address.key})

    async def progress(_: web.Request) -> web.Response:
        return web.json_response(session.progress())

    async def salt(_: web.Request) -> web.Response:
        return web.json_response({"salt": address.salt})

    async def save(request: web.Request) -> web.Response:
        try:
            step = Step.model_validate_json(await request.read())
            return web.json_response(session.save(step))
        except ValidationError as error:
            return _refusal(400, f"That is not a rating: {error.errors()[0]['msg']}.")
        except ConflictError:
            return web.json_response(session.rating_of(step.id), status=409)
        except InputError as error:
            return _refusal(400, str(error))
        except sqlite3.Error as error:
            return _refusal(503, f"The run's file cannot be written ({error}). Check the disk.")

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(protect)
    app.router.add_get("/{token}/data", data)
    app.router.add_get("/{token}/progress", progress)
    app.router.add_get("/salt", salt)
    app.router.add_post("/{token}/save", save)
    app.router.add_get("/{token}/{name:[^/]*}", file)
    return app


def _refusal(status: int, message: str) -> web.Response:
    return web.Response(status=status, text=message)
