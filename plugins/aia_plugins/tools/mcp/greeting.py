"""The first exchange with a stdio server, in plain JSON.

The library takes longer to import than all the rest of a short run. So the first request to a model
goes with the lists that are fetched here, and the library takes the connection over soon after.
"""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from typing import Any, NamedTuple

from aia import VERSION, AiaError

from .process import Process

NEWEST_VERSION = "2026-07-28"
HANDSHAKE_VERSION = "2025-11-25"
CLIENT = {"name": "aia", "version": VERSION}

_CAPABILITIES: dict[str, Any] = {"elicitation": {"form": {}, "url": {}}}
_ENVELOPE = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": NEWEST_VERSION,
        "io.modelcontextprotocol/clientInfo": CLIENT,
        "io.modelcontextprotocol/clientCapabilities": _CAPABILITIES,
    }
}
_PROBE_SECONDS = 2.0  # some older servers ignore the request that opens the newer protocol


class Greeting(NamedTuple):
    """What the server said of itself."""

    answer: dict[str, Any]
    shook_hands: bool
    """Whether it is on a protocol from before 2026, whose handshake cannot be made twice."""


async def greet(process: Process, *, handshake_only: bool) -> Greeting | None:
    """`None` if the server refuses both openings. The library then tries, and says why."""
    if not handshake_only:
        with suppress(TimeoutError):
            found = await asyncio.wait_for(process.request("server/discover", _ENVELOPE), _PROBE_SECONDS)
            if found and NEWEST_VERSION in str(found.get("supportedVersions")):
                return Greeting(found, shook_hands=False)
    offer = {"protocolVersion": HANDSHAKE_VERSION, "capabilities": _CAPABILITIES, "clientInfo": CLIENT}
    if answer := await process.request("initialize", offer):
        process.notify("notifications/initialized")
        return Greeting(answer, shook_hands=True)
    return None


async def whole_list(process: Process, greeting: Greeting, kind: str) -> list[Any]:
    """The server's `tools` or `prompts`. Raises unless they come in one page."""
    if greeting.answer["capabilities"].get(kind) is None:
        return []
    page = await process.request(f"{kind}/list", {} if greeting.shook_hands else _ENVELOPE)
    if not page or page.get("nextCursor") is not None or not isinstance(page.get(kind), list):
        raise AiaError(f"its {kind} are not one plain list.")
    json.dumps(page, ensure_ascii=False, allow_nan=False).encode()  # raises for what no provider would take
    return list(page[kind])
