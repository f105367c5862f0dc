"""Asking OpenAI or Anthropic how many tokens a request holds, which costs nothing."""

from __future__ import annotations

import asyncio

from aia import AiaError, Endpoint, ProviderError, Request, Session
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.profiles import model_profile

from .anthropic import Messages
from .responses import Responses
from .sending import server_at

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
    adapted = AdaptedRequest(session, request, model_profile(session, request.model), protocol)
    adapted.drop_invalid_thinking()
    whole = Messages(adapted).body() if is_anthropic else Responses(adapted).body()
    body = {name: whole[name] for name in _COUNTED if name in whole}
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            counted = await server_at(session, request.model, place, protocol).post(path, body)
        return int(counted["input_tokens"]) or None
    except ProviderError as error:
        if error.status in (404, 405, 501):
            unable.add(place.url)
    except (AiaError, TimeoutError, ValueError, LookupError, TypeError):
        pass
    return None
