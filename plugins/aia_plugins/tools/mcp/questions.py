"""Who is waiting for a server, and so gets the questions that it asks meanwhile."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from aia import Session, paused, shorten

CANCELLED = {"action": "cancel"}


class _Caller(NamedTuple):
    session: Session
    clock: asyncio.Timeout | None


class Callers:
    def __init__(self, owner: Session, server: str) -> None:
        self._owner = owner
        self._server = server
        self._waiting: list[_Caller] = []
        self._asking: set[asyncio.Task[Any]] = set()

    @contextmanager
    def waiting(self, session: Session, clock: asyncio.Timeout | None) -> Iterator[None]:
        """Marks a session as waiting for the server, whose questions end with the last such wait."""
        caller = _Caller(session, clock)
        self._waiting.append(caller)
        try:
            yield
        finally:
            self._waiting.remove(caller)
            if not self._waiting:
                for question in self._asking:
                    question.cancel()

    async def elicit(self, request: Mapping[str, Any]) -> Mapping[str, Any]:
        """The user's response to a server's request for input."""
        from .forms import respond

        # Before 2026 a question does not say which request it belongs to, and it must reach no stranger.
        sessions = {caller.session for caller in self._waiting}
        if len(sessions) != 1 or not (session := sessions.pop()).screen.can_ask:
            question = shorten(request["message"], 200)
            self._owner.warn(f"MCP server {self._server} asked a question that nobody can answer: {question}")
            return CANCELLED
        asking = asyncio.create_task(respond(session, self._server, request))
        self._asking.add(asking)
        with ExitStack() as held:
            held.callback(self._asking.discard, asking)
            held.callback(asking.cancel)
            for caller in self._waiting:
                held.enter_context(paused(caller.clock))
            await asyncio.wait([asking])
        return CANCELLED if asking.cancelled() else asking.result()
