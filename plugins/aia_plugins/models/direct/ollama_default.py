"""A model of Ollama's, for a user who has named none and set no key."""

from __future__ import annotations

import shutil
from typing import Any

from aia import AiaError, Endpoints, Session, proxy_for, tls_context

USUAL_ADDRESS = "http://localhost:11434/v1"
PATIENCE_SECONDS = 2


def default_model(session: Session) -> str | None:
    """The server is asked once, and only if it is installed or the user has given its address."""
    return session.shared("direct.ollama_default", lambda: _choose(session))


def _choose(session: Session) -> str | None:
    endpoints = session.service(Endpoints)
    try:
        url = endpoints.address(session, "ollama") if endpoints else ""
    except AiaError:
        return None
    if not url or (url == USUAL_ADDRESS and not shutil.which("ollama")):
        return None
    newest = max(
        filter(_chats_here, _models(url)), key=lambda model: model.get("modified_at", ""), default=None
    )
    if newest is None:
        return None
    name = f"ollama/{newest['name'].removesuffix(':latest')}"
    session.notice(f"No key or model is set, so {name} answers. -m chooses another.")
    return name


def _models(url: str) -> list[dict[str, Any]]:
    """A blocking call, since the crew is settled outside the event loop's tasks."""
    import httpx2

    try:
        response = httpx2.get(
            url.removesuffix("/v1") + "/api/tags",
            proxy=proxy_for(url) or None,
            verify=tls_context(),
            trust_env=False,
            timeout=PATIENCE_SECONDS,
        )
        return [model for model in response.json()["models"] if model["name"]]
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError):
        return []


def _chats_here(model: dict[str, Any]) -> bool:
    """Whether the model chats on this machine, and does not only make vectors or run in the cloud."""
    if model.get("remote_host") or model["name"].endswith("cloud"):
        return False
    if model.get("capabilities"):
        return "completion" in model["capabilities"]
    family = (model.get("details") or {}).get("family", "")
    return "embed" not in model["name"] and "bert" not in family
