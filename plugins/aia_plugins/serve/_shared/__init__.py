"""What the servers and the editor's agent share."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import AsyncIterator

from aia import Mode, ProviderError, Session

_POLL_SECONDS = 0.5


def limit_in(failure: BaseException | None) -> str:
    """The limit that has cut an answer short, or ''. A mode may have wrapped the error."""
    if isinstance(failure, ProviderError):
        return failure.limit
    return limit_in(failure.__cause__) if failure else ""


def from_base64(text: str) -> bytes:
    """Raises `ValueError` for a stray character, which Python would drop, and so garble the file."""
    return base64.b64decode("".join(text.split()), validate=True)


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
