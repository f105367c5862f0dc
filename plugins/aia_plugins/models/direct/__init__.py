"""Speaks OpenAI's and Anthropic's protocols itself, because litellm takes seconds to import."""

from __future__ import annotations

import importlib
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from aia import (
    VERSION,
    AiaError,
    ChatCompletions,
    Chunk,
    Endpoint,
    Endpoints,
    Model,
    ModelInfo,
    Provider,
    Request,
    Session,
    hookimpl,
    in_thread,
    model_info,
)

READS_PDF_PARTS = ("openai", "anthropic", "openrouter")
ENFORCE_ANY_MODEL = ("openai", "gemini", "ollama", "lms", "hosted_vllm")
"""Their servers enforce a schema for models that the catalogue lacks, too."""


def protocol(session: Session, model: Model) -> str | None:
    endpoints = session.service(Endpoints)
    return endpoints.protocol(session, model) if endpoints else None


async def endpoint(session: Session, model: Model) -> Endpoint:
    if not (endpoints := session.service(Endpoints)):
        raise AiaError("The direct provider needs the endpoints plugin.")
    return await endpoints.endpoint(session, model)


def declines(session: Session, request: Request) -> bool:
    """What only a vendor's other APIs do. A server at the user's own address may judge for itself."""
    model, endpoints = request.model, session.service(Endpoints)
    if not endpoints or endpoints.is_custom(session, model):
        return False
    known = model_info(session, model)
    version = re.match(r"gpt-(\d+\.?\d*)", model.id) if model.vendor == "openai" else None
    tools_need_responses = bool(request.tools and version and float(version[1]) >= 5.6)
    pdfs = (file.media_type == "application/pdf" for each in request.messages for file in each.attachments)
    other_pdf_format = bool(known and known.pdfs) and model.vendor not in READS_PDF_PARTS and any(pdfs)
    return bool(known and not known.chat_api) or tools_need_responses or other_pdf_format


def takes_schema(session: Session, request: Request) -> bool:
    model, known = request.model, model_info(session, request.model)
    if protocol(session, model) == "anthropic":
        from .anthropic import narrowed

        return bool(known and known.schemas and narrowed(request.schema))
    if model.vendor == "deepseek" or (request.schema or {}).get("type") != "object":
        return False
    return known.schemas if known and model.vendor != "ollama" else model.vendor in ENFORCE_ANY_MODEL


async def prepare(session: Session, model: Model) -> None:
    await endpoint(session, model)


async def warm_up(session: Session, model: Model) -> None:
    for module in (f"{__name__}.transport", f"{__name__}.anthropic", "httpcore2", "anyio._backends._asyncio"):
        await in_thread(importlib.import_module, module)
    from .transport import client_for

    client_for(session, (await endpoint(session, model)).url)
    model_info(session, model)


def openai_body(exchange: ChatCompletions, known: ModelInfo | None, url: str) -> dict[str, Any]:
    """The body, in the vendor's dialect."""
    request = exchange.request
    body = exchange.body(describe_schema=known is None)
    if request.model.vendor == "openai" and "max_tokens" in body and (known or "api.openai.com" in url):
        body["max_completion_tokens"] = body.pop("max_tokens")
    if request.model.vendor == "mistral":
        del body["stream_options"]  # it reports usage unasked, and refuses the option
    if request.model.name.startswith("openrouter/anthropic/") and request.continues:
        body["cache_control"] = {"type": "ephemeral"}
    return body


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    from . import transport

    model = request.model
    place, known = await endpoint(session, model), model_info(session, model)
    headers = {"user-agent": f"aia/{VERSION}", "accept": "text/event-stream"}
    exchange: transport.Exchange
    if protocol(session, model) == "anthropic":
        from .anthropic import Messages

        if any(value for name, value in request.sampling.items() if name.endswith("_penalty")):
            session.warn_once(f"{model.name} takes no frequency or presence penalty, so none is sent.")
        # The protocol demands a limit, so it gets the model's own.
        exchange = Messages(request, (known and known.max_output) or 8192)
        url, body = f"{place.url}/v1/messages", exchange.body()
        headers |= {"anthropic-version": "2023-06-01"} | ({"x-api-key": place.key} if place.key else {})
    else:
        exchange = ChatCompletions(request)
        url, body = f"{place.url}/chat/completions", openai_body(exchange, known, place.url)
        headers |= {"authorization": f"Bearer {place.key}"} if place.key else {}
    if model.vendor == "ollama":
        from .ollama import check_fit, check_images

        await check_images(session, place.url, headers, request)
        await check_fit(session, place.url, headers, request, body.get("tools"))
    async with (
        transport.post(session, url, headers, body) as response,
        aclosing(transport.read_stream(response, exchange, known.successor if known else "")) as chunks,
    ):
        async for chunk in chunks:
            yield chunk


@hookimpl
def aia_providers() -> list[Provider]:
    return [
        Provider(
            "direct",
            stream,
            "Every service that speaks OpenAI's or Anthropic's protocol, with nothing slow to load",
            accepts=lambda session, model: protocol(session, model) is not None,
            declines=declines,
            prepare=prepare,
            warm_up=warm_up,
            takes_schema=takes_schema,
        )
    ]
