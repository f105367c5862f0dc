"""Ollama drops, without a word, images that a model cannot see and old messages that do not fit."""

from __future__ import annotations

import json
from typing import Any

from aia import AiaError, Request, Session, TooLong, http_error

from .transport import post

SURELY_FITS = 4000
"""Bytes that fit the smallest context in which Ollama runs a model by default."""


async def check_images(session: Session, url: str, headers: dict[str, str], request: Request) -> None:
    if not (image := next((file for message in request.messages for file in message.attachments), None)):
        return
    async with post(
        session, url.removesuffix("/v1") + "/api/show", headers, {"model": request.model.id}
    ) as shown:
        await shown.aread()
    if shown.is_success and "vision" not in shown.json().get("capabilities", ["vision"]):
        raise AiaError(f"{request.model.name} does not take images, so {image.name} cannot be sent.")


async def check_fit(
    session: Session, url: str, headers: dict[str, str], request: Request, tools: Any
) -> None:
    """Only its own API can be told to refuse. It caches the prompt, so the real request loses little."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        calls = [
            {"function": {"name": c.name, "arguments": json.loads(c.arguments)}} for c in message.tool_calls
        ]
        messages.append({"role": message.role, "content": message.text, "tool_calls": calls})
    size = sum(len(each["content"].encode(errors="replace")) for each in messages) + len(json.dumps(tools))
    if size <= SURELY_FITS or request.model.id.endswith("cloud"):  # a hosted model would bill it twice
        return
    trial = {"model": request.model.id, "messages": messages, "tools": tools}
    trial |= {"truncate": False, "stream": False, "options": {"num_predict": 1}}
    async with post(session, url.removesuffix("/v1") + "/api/chat", headers, trial) as response:
        await response.aread()
    if response.status_code == 400 and "context" in response.text:
        advice = "OLLAMA_CONTEXT_LENGTH, set for the server, gives it more."
        raise TooLong(f"{http_error(request.model.name, 400, response.text)} {advice}")
