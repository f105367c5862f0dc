"""Makes up for what Ollama's `/v1` does without a word.

It drops images that a model cannot see and old messages that do not fit, and it puts a temperature
and a top_p of 1 in place of the model's own.
"""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from aia import AiaError, Endpoint, Model, ModelServer, ProviderError, Request, Session, TooLong
from aia_plugins.models._shared.profiles import Profile

Json = dict[str, Any]

SURELY_FITS = 4000
"""Bytes that fit the smallest context in which Ollama runs a model by default."""
USUAL_SAMPLING = {"temperature": 0.8, "top_p": 0.9}
"""What `ollama run` uses for a model that sets none."""


async def prepared(
    session: Session, request: Request, place: Endpoint, profile: Profile
) -> tuple[Request, Profile]:
    """The request with the model's own sampling, and the profile with what Ollama says of the model."""
    api = OwnApi(session, request.model, place)
    if shown := await api.show():
        request = request._replace(sampling={**_own_sampling(shown), **request.sampling})
    profile = with_abilities(profile, shown)
    for message in request.messages:
        if message.role == "user" and message.attachments and not profile.images:
            name = message.attachments[0].name
            raise AiaError(f"{request.model.name} does not take images, so {name} cannot be sent.")
    await api.check_fit(request)
    return request, profile


def with_abilities(profile: Profile, shown: Json) -> Profile:
    """The profile with what Ollama has shown of the model."""
    if abilities := shown.get("capabilities"):
        profile = profile._replace(images="vision" in abilities, tools="tools" in abilities)
        if "thinking" not in abilities:
            profile = profile._replace(efforts=())
    return profile


class OwnApi:
    """Ollama's own API."""

    def __init__(self, session: Session, model: Model, place: Endpoint) -> None:
        self._session = session
        self._id = model.id
        self._server = ModelServer(session, model, place._replace(url=place.url.removesuffix("/v1")))

    async def show(self) -> Json:
        """What it knows of the model, or nothing if it will not say."""
        known: dict[tuple[str, str], Json] = self._session.shared("direct.ollama", dict)
        key = (self._server.endpoint.url, self._id)
        if key not in known:
            with suppress(ProviderError):  # the request itself meets any failure that matters
                if isinstance(shown := await self._server.post("/api/show", {"model": self._id}), dict):
                    known[key] = shown
        return known.get(key, {})

    async def check_fit(self, request: Request) -> None:
        """Raises if the request does not fit. Ollama caches the prompt, so the real request loses little."""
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
        try:
            await self._server.post("/api/chat", trial)
        except ProviderError as error:
            if error.status == 400 and "context" in error.body:
                raise TooLong(f"{error} OLLAMA_CONTEXT_LENGTH, set for the server, gives it more.") from error
            if error.retry and not error.status:  # the connection failed, so nothing was checked
                raise


def _own_sampling(shown: Json) -> dict[str, float]:
    sampling = dict(USUAL_SAMPLING)
    for line in shown.get("parameters", "").splitlines():
        name, _, value = line.partition(" ")
        if name in sampling:
            with suppress(ValueError):
                sampling[name] = float(value)
    return sampling
