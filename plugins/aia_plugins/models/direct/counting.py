"""Asking OpenAI or Anthropic how many tokens a request holds, which costs nothing."""

from __future__ import annotations

import asyncio
import json

from aia import AiaError, Endpoint, Fitting, Request, Session, model_profile

from . import transport
from .anthropic import Messages
from .responses import Responses
from .sending import headers_for

_PATIENCE_SECONDS = 30
_COUNTED = ("model", "input", "messages", "system", "tools", "text", "reasoning", "thinking", "output_config")


async def count(session: Session, request: Request, place: Endpoint) -> int | None:
    """`None` if the server does not say, as most that stand in for a vendor do not."""
    is_anthropic = request.model.vendor == "anthropic"
    protocol = "anthropic" if is_anthropic else "responses"
    path = "/v1/messages/count_tokens" if is_anthropic else "/responses/input_tokens"
    unable: set[str] = session.shared("direct.cannot_count", set)
    if place.url in unable:
        return None
    fitting = Fitting(session, request, model_profile(session, request.model), protocol)
    whole = Messages(fitting).body() if is_anthropic else Responses(fitting).body()
    body = {name: whole[name] for name in _COUNTED if name in whole}
    address = transport.address_of(place.url, path)
    headers = headers_for(place, protocol) | {"accept": "application/json"}
    try:
        async with (
            asyncio.timeout(_PATIENCE_SECONDS),
            transport.post(session, address, headers, body) as reply,
        ):
            text = await transport.read_text(reply)
            if reply.status in (404, 405, 501):
                unable.add(place.url)
        return int(json.loads(text)["input_tokens"]) or None
    except (AiaError, TimeoutError, ValueError, LookupError, TypeError):
        return None
