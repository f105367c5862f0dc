"""Speaks OpenAI's and Anthropic's protocols itself, because litellm takes seconds to import."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import aclosing

from aia import (
    AiaError,
    Chunk,
    Endpoint,
    Endpoints,
    Model,
    ModelServer,
    Provider,
    Request,
    Service,
    Session,
    TokenCounter,
    hookimpl,
    in_thread,
)
from aia_plugins.models._shared.profiles import model_profile, takes_pdfs

READS_PDF_PARTS = ("openai", "anthropic", "openrouter")


def protocol(session: Session, model: Model) -> str | None:
    endpoints = session.service(Endpoints)
    return endpoints.protocol(session, model) if endpoints else None


async def endpoint(session: Session, model: Model) -> Endpoint:
    if not (endpoints := session.service(Endpoints)):
        raise AiaError("The direct provider needs the endpoints plugin.")
    return await endpoints.endpoint(session, model)


def declines(session: Session, request: Request) -> bool:
    """What only a vendor's own API does. A server at the user's address may judge for itself."""
    model = request.model
    endpoints = session.service(Endpoints)
    if not endpoints or model.vendor in READS_PDF_PARTS:
        return False
    profile = model_profile(session, model)
    pdfs = (file.media_type == "application/pdf" for each in request.messages for file in each.attachments)
    other_pdf_format = profile.listed and profile.pdfs and any(pdfs)
    hidden_thoughts = model.vendor == "gemini" and bool(request.extras.get("thinking"))
    needs_own_api = other_pdf_format or hidden_thoughts or not profile.chat_api
    return needs_own_api and not endpoints.is_custom(session, model)


def takes_schema(session: Session, request: Request) -> bool:
    profile = model_profile(session, request.model)
    if protocol(session, request.model) == "anthropic":
        from .claude_schemas import narrowed

        # Claude cannot cite its sources in structured output.
        may_cite = request.extras.get("web_search")
        return bool(profile.listed and profile.schemas and not may_cite and narrowed(request.schema))
    return profile.takes_schema(request)


async def prepare(session: Session, model: Model) -> None:
    server = ModelServer(session, model, await endpoint(session, model))
    if not session.interactive:  # a chat draws its input line first, and then calls `warm_up`
        server.warm_up()
        await asyncio.sleep(0)  # its threads start now, and work while the saved chat waits for the disk


async def warm_up(session: Session, model: Model) -> None:
    ModelServer(session, model, await endpoint(session, model)).warm_up()
    for module in ("sending", "anthropic", "responses"):
        await in_thread(importlib.import_module, f"{__name__}.{module}")
    model_profile(session, model)


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    from . import sending

    place = await endpoint(session, request.model)
    spoken = protocol(session, request.model) or "openai"
    async with aclosing(sending.stream(session, request, place, spoken)) as chunks:
        async for chunk in chunks:
            yield chunk


async def leaves_out(session: Session, request: Request) -> dict[str, str]:
    from . import sending

    place = await endpoint(session, request.model)
    return await sending.leaves_out(session, request, place, protocol(session, request.model) or "openai")


def default_model(session: Session) -> str | None:
    from .ollama_default import default_model

    return default_model(session)


async def count_tokens(session: Session, request: Request) -> int | None:
    """The input of a request as its vendor counts it, if that can be asked."""
    if request.model.vendor not in ("openai", "anthropic"):
        return None
    takers = (each.name for each in session.registry.all(Provider) if each.takes(session, request.model))
    if next(takers, None) != "direct":
        return None  # another plugin has the model, and its text is not for the vendor
    from .counting import count

    return await count(session, request, await endpoint(session, request.model))


@hookimpl
def aia_services() -> list[Service]:
    return [Service(TokenCounter, count_tokens)]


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
            leaves_out=leaves_out,
            takes_pdfs=takes_pdfs,
            default_model=default_model,
        )
    ]
