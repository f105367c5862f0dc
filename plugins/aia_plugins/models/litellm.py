"""Reaches every provider that litellm does. Its import takes seconds, so that waits until it is needed."""

from __future__ import annotations

import json
import os
import re
from collections.abc import AsyncIterator
from functools import cache
from typing import Any

from aia import (
    AiaError,
    ChatCompletions,
    Chunk,
    Endpoint,
    Endpoints,
    Model,
    Provider,
    ProviderError,
    Request,
    Session,
    did_you_mean,
    hookimpl,
    http_error,
    in_thread,
    model_info,
)

OWN_CREDENTIALS = ("bedrock", "sagemaker", "vertex_ai")
"""Their SDKs find credentials in files and roles, so no variable need be set."""
THIS_MACHINE = "localhost,127.0.0.1,::1,0.0.0.0"


@cache
def load() -> Any:
    # Without these it fetches its catalogue from the network, and reads .env from the working directory.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


def bypass_proxies_for_this_machine() -> None:
    """litellm takes proxies from the environment alone, and a local model's traffic must not reach one."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    proxied = any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ)
    if proxied and exempt != "*" and THIS_MACHINE not in exempt:
        os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), f"{exempt},{THIS_MACHINE}".lstrip(",")))


async def destination(session: Session, model: Model) -> dict[str, Any]:
    """The arguments that say where a request goes."""
    endpoints = session.service(Endpoints)
    place = await endpoints.endpoint(session, model) if endpoints else Endpoint("", "")
    protocol = endpoints and endpoints.protocol(session, model)
    if endpoints and protocol and endpoints.is_custom(session, model):
        # Given no key, litellm would send that of the vendor whose protocol this is.
        vendor = "hosted_vllm" if protocol == "openai" and model.vendor != "openai" else protocol
        return {"model": f"{vendor}/{model.id}", "api_base": place.url, "api_key": place.key or "none"}
    vendor = "ollama_chat" if model.vendor == "ollama" else model.vendor
    return {"model": f"{vendor}/{model.id}", **({"api_key": place.key} if place.key else {})}


async def prepare(session: Session, model: Model) -> None:
    if "api_key" in await destination(session, model) or model.vendor in OWN_CREDENTIALS:
        return
    prefix = model.vendor.upper().partition("_")[0]
    if any(name.startswith(prefix) and name.endswith(("_KEY", "_TOKEN", "_SECRET")) for name in os.environ):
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
    known = model_info(session, request.model)
    is_object = (request.schema or {}).get("type") == "object"
    return bool(known and known.schemas and is_object and request.model.vendor != "deepseek")


def arguments(
    litellm: Any, session: Session, exchange: ChatCompletions, where: dict[str, Any]
) -> dict[str, Any]:
    request = exchange.request
    call = exchange.body() | where | {"max_retries": 0, "timeout": 3600}  # retries and limits are AIA's work
    id, vendor, _, address = litellm.get_llm_provider(where["model"], api_base=where.get("api_base"))
    if (
        not address
        and vendor in litellm.openai_compatible_providers
        and vendor not in litellm.models_by_provider
    ):
        # litellm would fall back on OpenAI's address.
        raise AiaError(f"No address for {vendor}. Set {vendor.upper()}_API_BASE.")
    supported = litellm.get_supported_openai_params(id, vendor) or call
    for penalty in ("frequency_penalty", "presence_penalty"):
        if penalty not in supported and call.pop(penalty, None) is not None:
            session.warn_once(
                f"{request.model.name} takes no frequency or presence penalty, so none is sent."
            )
    if request.continues and "claude" in id and vendor != "hosted_vllm":
        call["cache_control_injection_points"] = [
            {"location": "message", "role": "system"},
            {"location": "message", "index": -1},
        ]
    return call


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    litellm = await in_thread(load)
    bypass_proxies_for_this_machine()
    exchange, response = ChatCompletions(request), None
    call = arguments(litellm, session, exchange, await destination(session, request.model))
    try:
        response = await litellm.acompletion(**call)
        async for piece in response:
            data = piece.model_dump(exclude_none=True)
            if "usage" in data and not server_counted(response, piece):
                del data["usage"]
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
    for chunk in exchange.end():
        yield chunk


def server_counted(response: Any, total: Any) -> bool:
    """Where the server reports no usage litellm makes an estimate, which would pass for the bill."""
    received = getattr(response, "chunks", None)
    counts = (getattr(piece, "usage", None) for piece in received or () if piece is not total)
    return received is None or any(getattr(usage, "prompt_tokens", 0) for usage in counts)


def translated(session: Session, model: Model, error: Any) -> ProviderError:
    error = getattr(error, "original_exception", None) or error
    if absent := re.search(
        r"Cannot connect to host ((localhost|127\.[\d.]+):\d+) .*Connect call", str(error)
    ):
        return ProviderError(f"Nothing answers at {absent[1]}. Start the server, or check the address.")
    body = getattr(error, "body", None)
    text = re.sub(r"^(litellm\.\w+: |\w+Error: |\w+Exception - |b')+|'$|\. Handle with `.*", "", str(error))
    headers = getattr(error, "litellm_response_headers", None) or {}
    # With no response there is no status either, whatever litellm makes up.
    status = error.status_code if headers or error.status_code < 500 else None
    known = model_info(session, model)
    said = json.dumps(body) if isinstance(body, dict) else text
    return http_error(model.name, status, said, headers, successor=known.successor if known else "")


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
            last_resort=True,
        )
    ]
