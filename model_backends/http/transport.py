"""One POST and its answer: proxies, certificates, connections and the cap on a body."""

import asyncio
import json
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import PydanticSerializationError, to_json
from yarl import URL

from model_backends.chat import CallFailed, ModelError
from model_backends.http.server_errors import Transient, Unreachable
from model_backends.spec import ModelSpec

MAX_BODY_BYTES = 16_000_000
"""Once unpacked. A stream spends some hundred bytes on each token."""
_OPEN_FILES = 10_240
_THIS_MACHINE = ["localhost", "127.0.0.1", "::1"]
"""NO_PROXY seldom lists every one of its names."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    text: str

    def parsed(self) -> Any:
        """The JSON in it, or else the text."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return self.text


def json_bytes(body: object) -> bytes:
    """pydantic writes a long prompt several times as fast as the standard library."""
    try:
        return to_json(body)
    except PydanticSerializationError:  # Half of a surrogate pair, which only an escape can carry.
        return json.dumps(body).encode()


class Transport:
    """Sends the headers that it is given and no others: nothing from .netrc, no cookie unasked."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._origin = URL(spec.url).origin()
        self._proxy = _proxy_for(self._origin)
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def post(
        self,
        url: str,
        body: bytes,
        headers: Mapping[str, str],
        cookies: aiohttp.CookieJar | None = None,
        on_chunk: Callable[[bytes], float | None] | None = None,
    ) -> Answer:
        """An answer of any status, or `Transient`, `CallFailed` or `ModelError`.

        `on_chunk` follows a stream that may be left open. It returns the seconds to wait for
        more, or None to wait until the server closes it.
        """
        session, name = self._session or self._open(), self._spec.name
        if cookies and (due := cookies.filter_cookies(URL(url))):
            pairs = [f"{cookie.key}={cookie.coded_value}" for cookie in due.values()]
            given = {header.title(): value for header, value in headers.items()}
            headers = given | {"Cookie": "; ".join(filter(None, [given.get("Cookie"), *pairs]))}
        # aiohttp's own messages are not passed on: they can hold headers and a proxy's login.
        try:
            async with session.post(
                url, data=body, headers=headers, proxy=self._proxy, allow_redirects=False
            ) as response:
                if cookies is not None:
                    cookies.update_cookies(response.cookies, response.url)
                return Answer(
                    response.status, response.headers, await self._read(response, on_chunk)
                )
        except aiohttp.ClientConnectorCertificateError:
            raise ModelError(
                f"The certificate of {self._origin} is not trusted. "
                "Set SSL_CERT_FILE to the certificate of the authority that signed it."
            ) from None
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
            raise Unreachable(
                f"The proxy does not lead to {self._origin}. "
                f"Check {self._origin.scheme.upper()}_PROXY, or add the host to NO_PROXY."
            ) from None
        except aiohttp.ClientConnectorError:
            remedy = self._spec.provider.unreachable_remedy
            raise Unreachable(f"No server answers at {self._origin}. {remedy}") from None
        except (aiohttp.ClientError, OSError):
            raise Transient(f"The connection to {name} broke before it had answered.") from None

    def _open(self) -> aiohttp.ClientSession:
        _allow_many_sockets()
        connector = aiohttp.TCPConnector(
            limit=0,
            ssl=_certificates() if self._origin.scheme == "https" else True,
            # A kept connection may close under a message, which then cannot be sent again.
            force_close=self._spec.keeps_history,
        )
        self._session = aiohttp.ClientSession(
            connector=connector,
            headers={"Content-Type": "application/json"},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )
        return self._session

    async def _read(
        self, response: aiohttp.ClientResponse, on_chunk: Callable[[bytes], float | None] | None
    ) -> str:
        body, wait = bytearray(), None
        while chunk := await _next_chunk(response, wait):
            body += chunk
            wait = on_chunk(chunk) if on_chunk else None
            if len(body) > MAX_BODY_BYTES:
                raise CallFailed(
                    "failed", f"{self._spec.name} sent more than {MAX_BODY_BYTES:,} bytes."
                )
        try:
            text = body.decode(response.charset or "utf-8", errors="replace")
        except (LookupError, ValueError):
            text = body.decode(errors="replace")
        return text.removeprefix("\ufeff")


async def _next_chunk(response: aiohttp.ClientResponse, wait: float | None) -> bytes:
    """Empty at the end of the body, or once `wait` seconds have passed."""
    if wait is None:
        return await response.content.readany()
    if wait > 0:
        with suppress(TimeoutError):
            return await asyncio.wait_for(response.content.readany(), wait)
    return b""


def _proxy_for(origin: URL) -> URL | None:
    proxies = getproxies()
    named = proxies.get(origin.scheme) or proxies.get("all")
    hosts = _THIS_MACHINE if origin.host in _THIS_MACHINE else [origin.host or ""]
    if not named or any(proxy_bypass(f"{h}:{origin.port}") or proxy_bypass(h) for h in hosts):
        return None
    with suppress(ValueError):
        proxy = URL(named if "://" in named else f"http://{named}")
        if proxy.scheme in ("http", "https") and proxy.host:
            return proxy
    raise ModelError(
        f"The proxy for {origin} is not an HTTP proxy. "
        f"Set {origin.scheme.upper()}_PROXY to one, or add the host to NO_PROXY."
    )


def _certificates() -> ssl.SSLContext:
    """SSL_CERT_FILE or SSL_CERT_DIR, else the system's own store."""
    from httpx2 import create_ssl_context

    try:
        return create_ssl_context()
    except OSError:
        raise ModelError("SSL_CERT_FILE names no file of certificates. Set it again.") from None


def _allow_many_sockets() -> None:
    """The usual soft limit, 256 or 1,024 open files, is below what --concurrency can ask for."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
