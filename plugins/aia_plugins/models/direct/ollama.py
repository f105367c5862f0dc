"""Makes up for what Ollama's `/v1` does without a word.

It drops images that a model cannot see and old messages that do not fit, and it puts a temperature
and a top_p of 1 in place of the model's own.
"""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from aia import AiaError, Profile, Request, Session, TooLong, http_error

from .transport import address_of, post, read_text

Json = dict[str, Any]

SURELY_FITS = 4000
"""Bytes that fit the smallest context in which Ollama runs a model by default."""
USUAL_SAMPLING = {"temperature": 0.8, "top_p": 0.9}
"""What `ollama run` uses for a model that sets none."""


async def prepared(
    session: Session, url: str, headers: dict[str, str], request: Request, profile: Profile
) -> tuple[Request, Profile]:
    """The request with the model's own sampling, and the profile with what Ollama says of the model."""
    server = Server(session, url, headers)
    if shown := await server.show(request.model.id):
        request = request._replace(sampling={**_own_sampling(shown), **request.sampling})
    if abilities := shown.get("capabilities"):
        profile = profile._replace(images="vision" in abilities, tools="tools" in abilities)
        if "thinking" not in abilities:
            profile = profile._replace(efforts=())
    for message in request.messages:
        if message.role == "user" and message.attachments and not profile.images:
            name = message.attachments[0].name
            raise AiaError(f"{request.model.name} does not take images, so {name} cannot be sent.")
    await server.check_fit(request)
    return request, profile


class Server:
    """Ollama's own API."""

    def __init__(self, session: Session, url: str, headers: dict[str, str]) -> None:
        self._session = session
        self._url = url.removesuffix("/v1")
        self._headers = headers

    async def show(self, model: str) -> Json:
        """What it knows of a model, or nothing if it will not say."""
        known: dict[tuple[str, str], Json] = self._session.shared("direct.ollama", dict)
        if (self._url, model) not in known:
            status, text = await self._ask("/api/show", {"model": model})
            if status != 200 or not text.startswith("{"):
                return {}
            known[self._url, model] = json.loads(text)
        return known[self._url, model]

    async def check_fit(self, request: Request) -> None:
        """Only this API can be told to refuse. It caches the prompt, so the real request loses little."""
        messages: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
        for message in request.messages:
            calls = [
                {"name": call.name, "arguments": json.loads(call.arguments)} for call in message.tool_calls
            ]
            wrapped = [{"function": call} for call in calls]
            messages.append({"role": message.role, "content": message.text, "tool_calls": wrapped})
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in request.tools
        ]
        size = sum(len(each["content"].encode(errors="replace")) for each in messages)
        if size + len(json.dumps(functions)) <= SURELY_FITS:
            return
        if request.model.id.endswith("cloud"):  # a hosted model would bill it twice
            return
        trial = {
            "model": request.model.id,
            "messages": messages,
            "tools": [{"type": "function", "function": function} for function in functions],
            "truncate": False,
            "stream": False,
            "options": {"num_predict": 1},
        }
        status, text = await self._ask("/api/chat", trial)
        if status == 400 and "context" in text:
            advice = "OLLAMA_CONTEXT_LENGTH, set for the server, gives it more."
            raise TooLong(f"{http_error(request.model.name, 400, text)} {advice}")

    async def _ask(self, path: str, body: Json) -> tuple[int, str]:
        async with post(self._session, address_of(self._url, path), self._headers, body) as response:
            return response.status, await read_text(response)


def _own_sampling(shown: Json) -> dict[str, float]:
    sampling = dict(USUAL_SAMPLING)
    for line in shown.get("parameters", "").splitlines():
        name, _, value = line.partition(" ")
        if name in sampling:
            with suppress(ValueError):
                sampling[name] = float(value)
    return sampling
