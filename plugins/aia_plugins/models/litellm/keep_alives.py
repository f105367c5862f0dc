"""Clients for litellm that count any byte as a sign of life. It drops keep-alives without a word."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

import httpx  # litellm's own library
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler
from openai import AsyncOpenAI

from aia import Session, sign_of_life

TAKE_A_HANDLER = ("anthropic/", "deepseek/", "hosted_vllm/", "openai/responses/", "openrouter/")
"""Routes whose servers send keep-alives. Each route of litellm's wants its own kind of client."""


def client_for(session: Session, where: dict[str, Any]) -> dict[str, Any]:
    """The argument that gives litellm such a client, if the route can take one."""
    handler = session.shared("litellm.client", lambda: AsyncHTTPHandler(event_hooks={"response": [_listen]}))
    if where["model"].startswith(TAKE_A_HANDLER):
        return {"client": handler}
    if where["model"].startswith("openai/") and "api_base" in where:
        sdk = AsyncOpenAI(
            api_key=where["api_key"], base_url=where["api_base"], http_client=handler.client, max_retries=0
        )
        return {"client": sdk}
    return {}


async def _listen(response: httpx.Response) -> None:
    assert isinstance(response.stream, httpx.AsyncByteStream)
    response.stream = _Heard(response.stream)


class _Heard(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._stream:
            sign_of_life()
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()
