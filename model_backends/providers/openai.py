"""Models of OpenAI and of Azure OpenAI, through the openai package."""

import os

import httpx2
import openai

from model_backends.dialects.chat_completions import ChatCompletions
from model_backends.dialects.dialect import Body
from model_backends.http.package_client import PackageClient, answer_of
from model_backends.http.transport import Answer, json_bytes
from model_backends.keys import require_sendable
from model_backends.limits.throttle import Throttle
from model_backends.providers.served import ServedModel, merged
from model_backends.spec import ModelSpec


class _OpenAIChat(ChatCompletions):
    limits = ("max_completion_tokens", "max_tokens")


class OpenAIModel(ServedModel):
    chat_dialect = _OpenAIChat

    def __init__(self, spec: ModelSpec, throttle: Throttle) -> None:
        super().__init__(spec, throttle)
        self._client = openai.AsyncOpenAI(
            api_key=self._key,
            admin_api_key="",
            base_url=spec.url,
            max_retries=0,
            default_headers=self._own_headers(),  # type: ignore[arg-type]
            http_client=PackageClient(self._transport),
        )
        self._secrets.add(require_sendable(self._client.default_headers, "An OPENAI_ variable"))

    def _own_headers(self) -> dict[str, str | openai.Omit]:
        return {**self._headers}

    async def _post(self, path: str, body: Body) -> Answer:
        return await answer_of(self._text(path, merged(body, self._spec.extra_body)))

    async def _text(self, path: str, body: Body) -> str:
        # The typed methods cost half as much CPU again, and do not validate an answer either.
        url = self._spec.url + path
        response = await self._client.post(url, content=json_bytes(body), cast_to=httpx2.Response)
        return response.content.decode()


class AzureModel(OpenAIModel):
    """Azure's /openai/v1 takes OpenAI's requests, with a key or an Entra token as the bearer."""

    def _own_headers(self) -> dict[str, str | openai.Omit]:
        """The package would send Azure the headers that the environment holds for OpenAI."""
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
        left_out = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], openai.omit)
        return {**left_out, "Authorization": f"Bearer {self._key}", **self._headers}
