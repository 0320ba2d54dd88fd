"""A plain HTTP endpoint as the chatbot."""

import json
from functools import partial
from http import HTTPStatus
from urllib.parse import quote, urljoin

from aiohttp import CookieJar

from model_backends.bots.bot import Bot
from model_backends.bots.events import EventReader
from model_backends.bots.paths import follow
from model_backends.bots.replies import Said, calls_despite_failure, read_answer
from model_backends.bots.sessions import Sessions
from model_backends.bots.settings import SessionStart, typed_keys
from model_backends.bots.signals import BotError, NoReply, require_no_error
from model_backends.bots.streams import Streams
from model_backends.bots.template import fill, offered, slots
from model_backends.chat import CallFailed, Reply, Request
from model_backends.http.server_errors import ServerError, Transient
from model_backends.http.transport import Answer, Transport
from model_backends.keys import Secrets, read_key
from model_backends.limits.throttle import Throttle
from model_backends.spec import ModelSpec


class HttpBot(Bot):
    def __init__(self, spec: ModelSpec, throttle: Throttle) -> None:
        sent = [(spec.url, spec.body)]
        if spec.start:
            sent.append((spec.start.url, spec.start.body))
        named = slots([spec.headers, *map(list, sent)])
        self._keys = {
            slot: read_key(slot[2:-1], spec.name) for slot in sorted(named) if slot[0] == "$"
        }
        typed = [key for url, body in sent for key in typed_keys(url, spec.headers, body)]
        super().__init__(spec, throttle, Secrets([*self._keys.values(), *typed]))
        self._transport = Transport(spec)
        self._sessions = Sessions(spec.session, bot_issues=bool(spec.session or spec.start))
        self._streams = Streams(spec, spec.finish_reasons)
        self._cookies: dict[str, CookieJar] = {}
        self._form: str | None = None
        """Of its first reply. None until it has given one."""

    async def close(self) -> None:
        await self._transport.close()

    async def _try(self, request: Request) -> Reply:
        spec = self._spec
        if spec.start and self._sessions.id_for(request.session) is None:
            await self._start_session(spec.start, request)
        reader = EventReader(spec) if spec.stream in ("sse", "ndjson") else None
        answer, said = None, None
        try:
            answer = await self._post(spec.url, spec.body, request, reader)
            self._require_success(answer)
            try:
                said = self._read(answer, reader)
                self._require_usual_form(said)
                reply = self._accept(said, request, answer.headers)
            except (BotError, NoReply) as error:
                raise self._failure(error, answer) from None
        except BaseException as error:  # A timeout comes as a cancellation.
            if not (isinstance(error, CallFailed) and error.partial):
                self._keep_calls(said or self._calls_despite_failure(answer, reader), request)
            raise
        self._form = self._form or said.form
        return reply

    def _read(self, answer: Answer, reader: EventReader | None) -> Said:
        if reader:
            said = self._streams.read(reader, answer)
        else:
            said = read_answer(answer, self._spec, self._spec.finish_reasons)
        if answer.status in (HTTPStatus.ACCEPTED, HTTPStatus.PARTIAL_CONTENT):
            said.form = f"status {answer.status}"
        return said

    def _calls_despite_failure(self, answer: Answer | None, reader: EventReader | None) -> Said:
        if reader and reader.events:
            return self._streams.calls_despite_failure(reader)
        body = answer.parsed() if answer else None
        return calls_despite_failure(body, self._spec.reply, self._spec.tool_calls)

    async def _start_session(self, start: SessionStart, request: Request) -> None:
        try:
            answer = await self._post(urljoin(self._spec.url, start.url), start.body, request)
            self._require_success(answer)
            try:
                body = answer.parsed()
                require_no_error(follow(body, start.session).objects)
                self._sessions.remember(request.session, [body], answer.headers, start.session)
            except (BotError, NoReply) as error:
                raise self._failure(error, answer) from None
        except Transient as error:
            error.unheard = True  # The message itself has not been sent yet.
            raise

    async def _post(
        self, url: str, body: object, request: Request, reader: EventReader | None = None
    ) -> Answer:
        given = offered(request, self._spec.takes, self._spec.send_tool_calls)
        given["session"] = self._sessions.id_for(request.session)
        values = self._keys | {f"{{{name}}}": value for name, value in given.items()}
        as_text = values | {
            "{session}": None if given["session"] is None else str(given["session"])
        }
        # `unsafe` lets a host that is an IP address set cookies.
        cookies = self._cookies.get(request.session) or CookieJar(unsafe=True, quote_cookie=False)
        try:
            answer = await self._transport.post(
                fill(url, as_text, partial(quote, safe="")),
                json.dumps(fill(body, values)).encode(),
                fill(self._spec.headers, as_text),
                cookies,
                on_chunk=reader.feed if reader else None,
            )
        finally:
            if cookies and request.session:
                self._cookies[request.session] = cookies
        return answer

    def _require_success(self, answer: Answer) -> None:
        if not 200 <= answer.status < 300:
            raise self._meaning(answer.status, answer.parsed(), answer)

    def _require_usual_form(self, said: Said) -> None:
        """Any text could be a reply, but a proxy's error seldom has the bot's own form."""
        if not self._form or said.form == self._form or self._spec.stream == "text":
            return
        if said.form != self._form.removesuffix(" markup"):
            raise NoReply(f"answered with {said.form or 'no type'}, not {self._form}", garbled=True)

    def _failure(self, error: BotError | NoReply, answer: Answer) -> Exception:
        if isinstance(error, BotError):
            meaning = self._meaning(200, error.body, answer)
            if isinstance(meaning, Transient):
                meaning.unheard = False  # A 429 in here is from the bot's own model.
            return meaning
        message = f"{self.name} {self._secrets.out_of_error(str(error))}."
        # Once the settings have worked, it is the answer that is wrong.
        if self._form is not None or error.garbled:
            return Transient(message)
        return CallFailed("failed", message)

    def _meaning(self, status: int, body: object, answer: Answer) -> Exception:
        return ServerError.of(status, body, self._secrets).exception(self._spec, answer.headers)
