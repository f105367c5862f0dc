"""What the servers and the editor's agent share."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator

from aia import Mode, Session

_POLL_SECONDS = 0.5


def listed_modes(session: Session) -> dict[str, Mode]:
    return {name: mode for name, mode in session.registry.modes.items() if mode.listed}


def mode_in(session: Session, words: str | None) -> tuple[Mode | None, str]:
    """The mode and its arguments in whatever `--mode` takes: any case, an alias, a leading slash."""
    name, _, arguments = (words or "").strip().removeprefix("/").partition(" ")
    named = (mode for mode in listed_modes(session).values() if name.lower() in (mode.name, *mode.aliases))
    return next(named, None), arguments


async def reloads(server: Session) -> AsyncIterator[None]:
    """Yields each time that the plugins have changed."""
    known = server.registry
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        await server.host.refresh(thorough=False)
        if server.registry is not known:
            known = server.registry
            yield
