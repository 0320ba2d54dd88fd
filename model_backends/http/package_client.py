"""The HTTP client that makers' packages are given, which sends through Duress's transport.

So proxies, certificates, redirects, cookies and the cap on a body are the same for every model.
"""

from collections.abc import Awaitable

import httpx2

from model_backends.chat import CallFailed, ModelError
from model_backends.http.server_errors import Transient
from model_backends.http.transport import Answer, Transport

_SET_BY_TRANSPORT = {"host", "content-length", "accept-encoding", "connection"}
_JSON = {"Content-Type": "application/json"}


class _Refused(Exception):
    """Carries an error's answer past the package, which might log a key that it echoes."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.status)
        self.answer = answer


class PackageClient(httpx2.AsyncClient):
    """With no time limit of its own: the retry policy has one."""

    def __init__(self, transport: Transport) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False, timeout=None)
        self._ours = transport

    async def send(self, request: httpx2.Request, **_: object) -> httpx2.Response:
        """In place of httpx's own handling of logins, redirects and cookies."""
        sent = request.headers.multi_items()
        headers = {name: value for name, value in sent if name not in _SET_BY_TRANSPORT}
        answer = await self._ours.post(str(request.url), await request.aread(), headers)
        if answer.status != 200:
            raise _Refused(answer)
        content = answer.text.encode(errors="replace")
        return httpx2.Response(200, headers=_JSON, content=content, request=request)


async def answer_of(call: Awaitable[str]) -> Answer:
    """`call` goes through a package and gives the text of a 200. Its own errors are unwrapped."""
    try:
        return Answer(200, {}, await call)
    except Exception as error:
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, _Refused):
                return cause.answer
            if isinstance(cause, Transient | CallFailed | ModelError):
                raise cause from None
            cause = cause.__cause__
        raise
