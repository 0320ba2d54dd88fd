"""OpenAI through its own package, which adds the organisation, project and other headers."""

from collections.abc import Mapping

import httpx2
import openai

from model_backends.spec import ModelSpec
from model_backends.transport import Answer, Direct


class _OverDirect(httpx2.AsyncBaseTransport):
    """So that proxies, certificates and caps are the same for every server."""

    def __init__(self, direct: Direct) -> None:
        self._direct = direct

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = dict(request.headers.items())
        headers.pop("accept-encoding", None)  # aiohttp names what it can unpack.
        answer = await self._direct.post(str(request.url), request.content, headers)
        return httpx2.Response(200, extensions={"answer": answer})

    async def aclose(self) -> None:
        await self._direct.close()


class ThroughOpenAI:
    def __init__(self, spec: ModelSpec, key: str) -> None:
        http = httpx2.AsyncClient(transport=_OverDirect(Direct(spec)), trust_env=False)
        self._client = openai.AsyncOpenAI(
            api_key=key, base_url=spec.url, max_retries=0, timeout=None, http_client=http
        )

    async def close(self) -> None:
        await self._client.close()

    async def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> Answer:
        response = await self._client.post(
            url, content=body, cast_to=httpx2.Response, options={"headers": headers}
        )
        answer: Answer = response.extensions["answer"]
        return answer
