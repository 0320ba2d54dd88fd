"""Gemini, through the google-genai package."""

from google import genai

from model_backends.chat import ModelError
from model_backends.dialects.dialect import Body
from model_backends.dialects.gemini_content import GeminiContent
from model_backends.http.package_client import PackageClient, answer_of
from model_backends.http.transport import Answer
from model_backends.limits.throttle import Throttle
from model_backends.providers.served import ServedModel
from model_backends.spec import ModelSpec

_ONE_PLAIN_CALL = {
    "should_return_http_response": True,
    "automatic_function_calling": {"disable": True},
    "automatic_continuation": False,
}
"""The package would otherwise make further calls, which no cap would count."""


class GeminiModel(ServedModel):
    chat_dialect = GeminiContent

    def __init__(self, spec: ModelSpec, throttle: Throttle) -> None:
        super().__init__(spec, throttle)
        options = genai.types.HttpOptions(
            base_url=spec.url,
            headers=self._headers,
            retry_options=genai.types.HttpRetryOptions(attempts=1),
            httpx_async_client=PackageClient(self._transport),
        )
        # Never Vertex AI, whatever the environment says: that would look for cloud credentials.
        self._client = genai.Client(vertexai=False, api_key=self._key, http_options=options)

    async def _post(self, path: str, body: Body) -> Answer:
        try:
            return await answer_of(self._text(body))
        except ValueError as error:
            why = self._secrets.out_of_error(str(error))
            raise ModelError(f"google-genai cannot send {self.name}'s call ({why}).") from None

    async def _text(self, body: Body) -> str:
        # The messages are in their wire form already. As `contents`, the package would spend most
        # of a call's CPU on rebuilding them. A list in `extra_body` replaces the one it made.
        as_they_are = {"extra_body": {"contents": body["contents"]} | self._spec.extra_body}
        response = await self._client.aio.models.generate_content(
            model=self._spec.model,
            contents="-",
            config=body["config"] | _ONE_PLAIN_CALL | {"http_options": as_they_are},
        )
        return (response.sdk_http_response and response.sdk_http_response.body) or ""
