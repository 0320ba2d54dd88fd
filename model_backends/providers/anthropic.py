"""Claude, through the anthropic package."""

import anthropic
import httpx2

from model_backends.dialects.anthropic_messages import AnthropicMessages
from model_backends.dialects.dialect import Body
from model_backends.http.package_client import PackageClient, answer_of
from model_backends.http.transport import Answer, json_bytes
from model_backends.keys import require_sendable
from model_backends.limits.throttle import Throttle
from model_backends.providers.served import ServedModel, merged
from model_backends.spec import ModelSpec


class AnthropicModel(ServedModel):
    chat_dialect = AnthropicMessages

    def __init__(self, spec: ModelSpec, throttle: Throttle) -> None:
        super().__init__(spec, throttle)
        bearer = spec.key_env == "ANTHROPIC_AUTH_TOKEN"
        # Given a key, the package looks for no other credentials.
        self._client = anthropic.AsyncAnthropic(
            api_key=None if bearer else self._key,
            auth_token=self._key if bearer else None,
            base_url=spec.url,
            max_retries=0,
            default_headers=self._headers,
            open_telemetry=False,
            http_client=PackageClient(self._transport),
        )
        self._secrets.add(require_sendable(self._client.default_headers, "An ANTHROPIC_ variable"))
        # Anthropic has dropped these, so they are tried only for a model that is set to use them.
        unset = [name for name in ("temperature", "top_p") if getattr(spec, name) is None]
        self._refused = frozenset(unset)

    async def _post(self, path: str, body: Body) -> Answer:
        return await answer_of(self._text(path, merged(body, self._spec.extra_body)))

    async def _text(self, path: str, body: Body) -> str:
        url = self._spec.url + path
        response = await self._client.post(url, content=json_bytes(body), cast_to=httpx2.Response)
        return response.content.decode()
