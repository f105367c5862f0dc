"""One request through litellm."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from aia import (
    AiaError,
    ChatCompletions,
    Chunk,
    Model,
    ProviderError,
    Request,
    Session,
    TooLong,
    http_error,
    in_thread,
    model_info,
)
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.profiles import model_profile

from .library import follow_certificates, follow_proxies, load
from .taps import doubtful_endings

SERVE_CLAUDE = ("bedrock", "vertex_ai", "azure_ai")
OPTIONAL_FIELDS = ("frequency_penalty", "presence_penalty", "seed", "tool_choice", "parallel_tool_calls")
NOTHING_LISTENS = r"Cannot connect to host ((localhost|127\.[\d.]+):\d+) .*Connect call"


def arguments(
    litellm: Any, adapted: AdaptedRequest, exchange: ChatCompletions, where: dict[str, Any]
) -> dict[str, Any]:
    request = adapted.request
    vendor, _, id = where["model"].partition("/")
    body = adapted.chat_body(exchange)
    if vendor == "anthropic" or (adapted.profile.family == "claude" and vendor in SERVE_CLAUDE):
        body = for_claude(adapted, body)
    elif vendor == "openai" and adapted.profile.needs_responses(request):
        where = where | {"model": f"openai/responses/{id.removeprefix('responses/')}"}
    if "/responses/" in where["model"]:
        body["extra_body"] = {"store": False}
        if adapted.shows_thinking:
            body["reasoning_effort"] = {"effort": adapted.effort or "medium", "summary": "auto"}
    elif adapted.shows_thinking and vendor in ("gemini", "vertex_ai") and adapted.profile.family != "claude":
        body.setdefault("reasoning_effort", "medium")  # with which litellm asks for the thoughts
    if adapted.web_search and "plugins" not in body:
        body["web_search_options"] = {}
    for name in adapted.cache_options():
        body.setdefault("extra_body", {})[name] = body.pop(name)
    known = litellm.get_supported_openai_params(id, vendor) or ()
    if unknown := sorted({"reasoning_effort", "web_search_options"}.intersection(body).difference(known)):
        body["allowed_openai_params"] = unknown  # the server knows better
    # An option must reach the server as a field. As an argument, it could change the address.
    if extra_body := adapted.with_options(body.pop("extra_body", {})):
        body["extra_body"] = extra_body
    return body | where | {"max_retries": 0, "timeout": 3600}  # retries and limits are AIA's work


def for_claude(adapted: AdaptedRequest, body: dict[str, Any]) -> dict[str, Any]:
    """With a limit, since Bedrock otherwise takes 4,096 tokens, which thinking can use up."""
    body.pop("reasoning_effort", None)
    if adapted.profile.family == "claude":
        body["max_tokens"] = adapted.max_tokens
    return body | adapted.claude_reasoning()


def adapted_for(litellm: Any, session: Session, request: Request, where: dict[str, Any]) -> AdaptedRequest:
    """The request as its model takes it, and as litellm can pass it on."""
    id, vendor, _, address = litellm.get_llm_provider(where["model"], api_base=where.get("api_base"))
    is_generic = vendor in litellm.openai_compatible_providers and vendor not in litellm.models_by_provider
    if is_generic and not address:  # litellm would fall back on OpenAI's
        raise AiaError(f"No address for {vendor}. Set {vendor.upper()}_API_BASE.")
    follow_certificates(litellm)
    follow_proxies(litellm, address or "")
    profile = model_profile(session, request.model)
    if vendor == "hosted_vllm" or (profile.family == "gpt" and vendor != "openai"):
        # Such a server may refuse the marks, and only the direct provider can learn that.
        profile = profile._replace(cache=None)
    known = litellm.get_supported_openai_params(id, vendor) or OPTIONAL_FIELDS
    unknown = [name for name in OPTIONAL_FIELDS if name not in known]
    protocol = "responses" if vendor == "openai" and profile.needs_responses(request) else "openai"
    return AdaptedRequest(session, request, profile._replace(refuses=(*profile.refuses, *unknown)), protocol)


async def stream(session: Session, request: Request, where: dict[str, Any]) -> AsyncGenerator[Chunk]:
    litellm = await in_thread(load)
    adapted = adapted_for(litellm, session, request, where)
    async with adapted.under_way(), aclosing(reply(litellm, session, adapted, where)) as chunks:
        async for chunk in chunks:
            adapted.cache.reply_began()
            yield chunk


async def reply(
    litellm: Any, session: Session, adapted: AdaptedRequest, where: dict[str, Any]
) -> AsyncGenerator[Chunk]:
    from .keep_alives import client_for

    request = adapted.request
    exchange = ChatCompletions(request)
    call = arguments(litellm, adapted, exchange, where)
    response = None
    endings: list[str] = []
    doubtful_endings.set(endings)
    try:
        response = await litellm.acompletion(**call, **client_for(session, call))
        async for piece in response:
            data = piece.model_dump(exclude_none=True)
            if "usage" in data and not server_counted(response, piece):
                del data["usage"]
            yield ""
            for chunk in exchange.read(data):
                yield chunk
    except Exception as error:
        if not hasattr(error, "status_code"):
            raise
        raise translated(session, request.model, error) from error
    finally:
        if close := getattr(response, "aclose", None):
            await close()
    # litellm reports `stop` for some streams that were cut short.
    if getattr(response, "received_any_finish_reason", True) is False:
        raise ProviderError(f"{request.model.name} ended its stream early.", retry=True)
    for reason in endings[-1:]:
        for chunk in exchange.read({"choices": [{"finish_reason": reason}]}):
            yield chunk
    for chunk in exchange.end():
        yield adapted.restored(chunk)


def server_counted(response: Any, total: Any) -> bool:
    """Where the server reports no usage litellm makes an estimate, which would pass for the bill."""
    received = getattr(response, "chunks", None)
    counts = (getattr(piece, "usage", None) for piece in received or () if piece is not total)
    return received is None or any(getattr(usage, "prompt_tokens", 0) for usage in counts)


def translated(session: Session, model: Model, error: Any) -> ProviderError:
    is_too_long = type(error).__name__ == "ContextWindowExceededError"  # it knows more vendors' words
    error = getattr(error, "original_exception", None) or error
    if absent := re.search(NOTHING_LISTENS, str(error)):
        return ProviderError(f"Nothing answers at {absent[1]}. Start the server, or check the address.")
    body = getattr(error, "body", None)
    text = re.sub(r"^(litellm\.\w+: |\w+Error: |\w+Exception - |b')+|'$|\. Handle with `.*", "", str(error))
    headers = getattr(error, "litellm_response_headers", None) or {}
    # With no response there is no status either, whatever litellm makes up.
    status = error.status_code if headers or error.status_code < 500 else None
    said = json.dumps(body) if isinstance(body, dict) else text
    known = model_info(session, model)
    failure = http_error(model.name, status, said, headers, successor=known.successor if known else "")
    return TooLong(str(failure), status=status) if is_too_long else failure
