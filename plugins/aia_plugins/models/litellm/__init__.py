"""Reaches every provider that litellm does. Its import takes seconds, so that waits until it is needed."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from aia import (
    AiaError,
    Chunk,
    Endpoint,
    Endpoints,
    Model,
    Provider,
    Request,
    Session,
    did_you_mean,
    hookimpl,
    in_thread,
    is_secret_name,
)
from aia_plugins.models._shared.profiles import model_profile, takes_pdfs

OWN_CREDENTIALS = ("bedrock", "sagemaker", "vertex_ai")
"""Their SDKs find credentials in files and roles, so no variable need be set."""


def load() -> Any:
    from . import library

    return library.load()


async def destination(session: Session, model: Model) -> dict[str, Any]:
    """The arguments that say where a request goes."""
    endpoints = session.service(Endpoints)
    place = await endpoints.endpoint(session, model) if endpoints else Endpoint("", "")
    protocol = endpoints and endpoints.protocol(session, model)
    where: dict[str, Any] = {"extra_headers": dict(place.headers)} if place.headers else {}
    if endpoints and protocol and endpoints.is_custom(session, model):
        vendor = {"responses": "openai/responses"}.get(protocol, protocol)
        if protocol == "openai" and model.vendor != "openai":
            vendor = "hosted_vllm"
        # Given no key, litellm would send that of the vendor whose protocol this is.
        where |= {"api_base": place.url, "api_key": place.key or "none"}
    else:
        vendor = "ollama_chat" if model.vendor == "ollama" else model.vendor
        if place.key:
            where["api_key"] = place.key
    return where | {"model": f"{vendor}/{model.id}"}


async def prepare(session: Session, model: Model) -> None:
    if "api_key" in await destination(session, model) or model.vendor in OWN_CREDENTIALS:
        return
    prefix = model.vendor.upper().partition("_")[0]
    if any(name.startswith(prefix) and is_secret_name(name) for name in os.environ):
        return
    # With no key in sight the request will most likely fail, and only litellm can say what it lacks.
    litellm = await in_thread(load)
    vendors = [getattr(vendor, "value", vendor) for vendor in litellm.provider_list]
    if model.vendor not in vendors:
        others = [provider.name for provider in session.registry.all(Provider)]
        near = did_you_mean(model.vendor, [*vendors, *others]) or " See --list-providers."
        raise AiaError(f"Unknown provider '{model.vendor}' in '{model.name}'.{near}")
    missing = litellm.validate_environment(f"{model.vendor}/{model.id}")["missing_keys"]
    if any(name.endswith("_KEY") for name in missing):
        raise AiaError(f"No key for {model.vendor}. Set {', '.join(missing)}.")


async def warm_up(session: Session, model: Model) -> None:
    await in_thread(load)


def takes_schema(session: Session, request: Request) -> bool:
    profile = model_profile(session, request.model)
    may_cite = profile.family == "claude" and request.extras.get("web_search")
    return profile.listed and profile.takes_schema(request) and not may_cite


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    from . import sending

    where = await destination(session, request.model)
    async with aclosing(sending.stream(session, request, where)) as chunks:
        async for chunk in chunks:
            yield chunk


async def leaves_out(session: Session, request: Request) -> dict[str, str]:
    from .sending import adapted_for

    litellm = await in_thread(load)
    return adapted_for(litellm, session, request, await destination(session, request.model)).left_out


@hookimpl
def aia_providers() -> list[Provider]:
    return [
        Provider(
            "litellm",
            stream,
            "Everything else that litellm reaches, such as azure/, bedrock/ and vertex_ai/",
            accepts=lambda session, model: bool(model.vendor),
            prepare=prepare,
            warm_up=warm_up,
            takes_schema=takes_schema,
            leaves_out=leaves_out,
            takes_pdfs=takes_pdfs,
            last_resort=True,
        )
    ]
