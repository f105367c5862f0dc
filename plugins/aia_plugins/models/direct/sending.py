"""One request, in the protocol that its model and its needs call for."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from aia import (
    VERSION,
    ChatCompletions,
    Chunk,
    Cost,
    Endpoint,
    Fitting,
    Profile,
    Request,
    Session,
    Usage,
    http_error,
    model_profile,
    price,
)

from . import transport
from .replies import Reply, no_stream

if TYPE_CHECKING:
    from .anthropic import Messages
    from .responses import Responses

Json = dict[str, Any]

PATHS = {"openai": "/chat/completions", "responses": "/responses", "anthropic": "/v1/messages"}


async def stream(session: Session, request: Request, place: Endpoint, protocol: str) -> AsyncGenerator[Chunk]:
    """The reply's chunks. What the server refuses is left out, if the request can do without it."""
    model = request.model
    headers = headers_for(place, protocol)
    profile = model_profile(session, model)
    if model.vendor == "ollama" and protocol == "openai":
        from . import ollama

        request, profile = await ollama.prepared(session, place.url, headers, request, profile)
    refusals: dict[tuple[str, str], set[str]] = session.shared("direct.refusals", dict)
    learnt = refusals.setdefault((place.url, model.id), set())
    while True:
        refused = set(learnt)  # a copy, since requests beside this one learn too
        call = Call(session, request, profile, place.url, protocol, refused)
        try:
            async with aclosing(call.run(headers)) as chunks:
                async for chunk in chunks:
                    yield chunk
            return
        except Refusal as refusal:
            learnt.add(refusal.part)


class Refusal(Exception):
    """The server turned away one part of a request, before any of a reply."""

    def __init__(self, part: str) -> None:
        self.part = part


class Call:
    """A request in the form that one server takes."""

    def __init__(
        self, session: Session, request: Request, profile: Profile, url: str, protocol: str, refused: set[str]
    ) -> None:
        self._session = session
        self._refused = refused
        if refused:
            from .refusals import narrowed_profile

            profile = narrowed_profile(profile, refused)
        lacks_responses = "responses" in refused and not request.extras.get("web_search")
        if protocol == "openai" and profile.needs_responses(request) and not lacks_responses:
            protocol = "responses"
        self._fitting = Fitting(session, request, profile, protocol)
        self._address = transport.address_of(url, PATHS[protocol])
        self._exchange = _exchange(self._fitting, protocol)

    async def run(self, headers: dict[str, str]) -> AsyncGenerator[Chunk]:
        exchange = self._exchange
        usage = None
        while True:
            body = self._body()
            async with transport.post(self._session, self._address, headers, body) as response:
                if response.status >= 300:
                    raise await self._failure(response, body)
                reply = Reply(response, self._address, exchange)
                async with aclosing(reply.chunks()) as chunks:
                    async for chunk in chunks:
                        if isinstance(chunk, Usage):
                            usage = chunk
                        yield chunk
            # Claude pauses a long search, and goes on when it is sent what it has so far.
            resume = getattr(exchange, "resume", None)
            if not (resume and resume()):
                break
        if fees := getattr(exchange, "searches", 0) * self._fitting.profile.search_fee:
            dollars = price(self._session, exchange.request.model, usage)
            if dollars is not None:
                yield Cost(dollars + fees)
        for chunk in exchange.end(closed=reply.closed):
            yield self._fitting.restored(chunk)

    def _body(self) -> Json:
        if isinstance(self._exchange, ChatCompletions):
            body = self._fitting.chat_body(self._exchange)
        else:
            body = self._exchange.body()
        if self._refused:
            from .refusals import leave_out

            leave_out(body, self._refused)
        return self._fitting.with_options(body)

    async def _failure(self, response: transport.Response, body: Json) -> Exception:
        from .refusals import refused_part

        request = self._exchange.request
        text = await transport.read_text(response)
        if response.status < 400:
            return no_stream(self._address, response, text)
        if part := refused_part(response.status, text, request, body, self._refused):
            return Refusal(part)
        successor = self._fitting.profile.successor
        return http_error(request.model.name, response.status, text, response.headers, successor=successor)


def _exchange(fitting: Fitting, protocol: str) -> ChatCompletions | Messages | Responses:
    if protocol == "anthropic":
        from .anthropic import Messages

        return Messages(fitting)
    if protocol == "responses":
        from .responses import Responses

        return Responses(fitting)
    return ChatCompletions(fitting.request)


def headers_for(place: Endpoint, protocol: str) -> dict[str, str]:
    headers = {"user-agent": f"aia/{VERSION}", "accept": "text/event-stream"}
    if protocol == "anthropic":
        headers["anthropic-version"] = "2023-06-01"
    if place.key and protocol == "anthropic":
        headers["x-api-key"] = place.key
    elif place.key:
        headers["authorization"] = f"Bearer {place.key}"
    return {**headers, **place.headers}
