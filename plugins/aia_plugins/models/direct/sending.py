"""One request, in the protocol that its model and its needs call for."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from aia import (
    ChatCompletions,
    Chunk,
    Cost,
    Endpoint,
    Model,
    ModelServer,
    ProviderError,
    Request,
    Session,
    Usage,
    price,
    shorten,
)
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.profiles import Profile, model_profile
from aia_plugins.models._shared.quirks import CLAUDE_CACHE

from .refusals import Part, leave_out, narrowed_profile, refused_part

if TYPE_CHECKING:
    from .anthropic import Messages
    from .responses import Responses

Json = dict[str, Any]

PATHS = {"openai": "/chat/completions", "responses": "/responses", "anthropic": "/v1/messages"}
LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete")


async def stream(session: Session, request: Request, place: Endpoint, protocol: str) -> AsyncGenerator[Chunk]:
    """The reply's chunks. What the server refuses is left out, if the request can do without it."""
    model = request.model
    server = server_at(session, model, place, protocol)
    profile = model_profile(session, model)
    if protocol == "anthropic":  # whatever the model's name
        profile = profile._replace(cache=CLAUDE_CACHE, binds_thinking=True)
    if _is_ollama(model, protocol):
        from . import ollama

        request, profile = await ollama.prepared(session, request, place, profile)
    learnt = _refused_so_far(session, model, place)
    while True:
        refused = set(learnt)  # a copy, since requests beside this one learn too
        call = Call(session, request, profile, protocol, refused)
        if refused and (lost := request.required & call.left_out.keys()):
            raise ProviderError(f"{call.left_out[min(lost)]}.", status=400)
        try:
            async with aclosing(call.run(server)) as chunks:
                async for chunk in chunks:
                    yield chunk
            return
        except Refusal as refusal:
            learnt.add(refusal.part)


async def leaves_out(session: Session, request: Request, place: Endpoint, protocol: str) -> dict[str, str]:
    model = request.model
    profile = model_profile(session, model)
    if _is_ollama(model, protocol):
        from . import ollama

        profile = ollama.with_abilities(profile, await ollama.OwnApi(session, model, place).show())
    return Call(session, request, profile, protocol, _refused_so_far(session, model, place)).left_out


def _is_ollama(model: Model, protocol: str) -> bool:
    return model.vendor == "ollama" and protocol == "openai"


def _refused_so_far(session: Session, model: Model, place: Endpoint) -> set[Part]:
    refusals: dict[tuple[str, str], set[Part]] = session.shared("direct.refusals", dict)
    return refusals.setdefault((place.url, model.id), set())


class Refusal(Exception):
    """The server turned away one part of a request, before any of a reply."""

    def __init__(self, part: Part) -> None:
        self.part = part


class Call:
    """A request in the form that one server takes."""

    def __init__(
        self, session: Session, request: Request, profile: Profile, protocol: str, refused: set[Part]
    ) -> None:
        self._session = session
        self._refused = refused
        profile = narrowed_profile(profile, request, refused)
        lacks_responses = Part("responses") in refused and not request.extras.get("web_search")
        if protocol == "openai" and profile.needs_responses(request) and not lacks_responses:
            protocol = "responses"
        self._adapted = AdaptedRequest(session, request, profile, protocol)
        self.left_out = self._adapted.left_out
        self._protocol = protocol

    async def run(self, server: ModelServer) -> AsyncGenerator[Chunk]:
        async with self._adapted.under_way():
            self._exchange = _exchange(self._adapted, self._protocol)
            async with aclosing(self._chunks(server)) as chunks:
                async for chunk in chunks:
                    self._adapted.cache.reply_began()
                    yield chunk

    async def _chunks(self, server: ModelServer) -> AsyncGenerator[Chunk]:
        exchange = self._exchange
        usage = None
        has_begun = False
        while True:
            body = self._body()
            try:
                async with aclosing(server.events(PATHS[self._protocol], body)) as events:
                    async for event in events:
                        has_begun = True
                        if event.get("type") in LAST_EVENTS:  # each format judges a stream that has none
                            events.closed = True
                        for chunk in self._read(event):
                            if isinstance(chunk, Usage):
                                usage = chunk
                            yield chunk
            except ProviderError as error:
                if not has_begun and (part := refused_part(error, self._adapted, body, self._refused)):
                    raise Refusal(part) from error
                raise
            # Claude pauses a long search, and goes on when it is sent what it has so far.
            resume = getattr(exchange, "resume", None)
            if not (resume and resume()):
                break
        if fees := getattr(exchange, "searches", 0) * self._adapted.profile.search_fee:
            dollars = price(self._session, exchange.request.model, usage)
            if dollars is not None:
                yield Cost(dollars + fees)
        for chunk in exchange.end(closed=events.closed):
            yield self._adapted.restored(chunk)

    def _body(self) -> Json:
        if isinstance(self._exchange, ChatCompletions):
            body = self._adapted.chat_body(self._exchange)
        else:
            body = self._exchange.body()
        leave_out(body, self._refused)
        return self._adapted.with_options(body)

    def _read(self, event: Json) -> Iterator[Chunk]:
        try:
            yield from self._exchange.read(event)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            name = self._exchange.request.model.name
            raise ProviderError(f"{name} sent an unreadable event: {shorten(json.dumps(event))}") from error


def _exchange(adapted: AdaptedRequest, protocol: str) -> ChatCompletions | Messages | Responses:
    if protocol == "anthropic":
        from .anthropic import Messages

        return Messages(adapted)
    if protocol == "responses":
        from .responses import Responses

        return Responses(adapted)
    return ChatCompletions(adapted.request)


def server_at(session: Session, model: Model, place: Endpoint, protocol: str) -> ModelServer:
    if protocol == "anthropic":
        key = {"x-api-key": place.key} if place.key else {}
        place = Endpoint(place.url, "", {"anthropic-version": "2023-06-01", **key, **place.headers})
    return ModelServer(session, model, place)
