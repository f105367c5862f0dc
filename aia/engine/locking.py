"""A lock that the work which holds it can take again."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

Outer = asyncio.Lock | asyncio.Semaphore


class _Hold:
    """One stay inside a lock. What that work starts takes turns on `inner`."""

    def __init__(self, lock: Outer) -> None:
        self.lock = lock
        self.inner = asyncio.Lock()
        self.over = False


_holds: ContextVar[tuple[_Hold, ...]] = ContextVar("holds", default=())


class NestingLock:
    """Lets a directive send a message while its own line is in hand, and a guard make a request."""

    def __init__(self, outer: Outer | None = None) -> None:
        self._outer = outer or asyncio.Lock()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[bool]:
        """Holds the lock, and tells whether this is the outermost hold."""
        before = _holds.get()
        around = [hold for hold in before if hold.lock is self._outer and not hold.over]
        async with around[-1].inner if around else self._outer:
            hold = _Hold(self._outer)
            _holds.set((*before, hold))
            try:
                yield not around
            finally:
                hold.over = True
                _holds.set(before)
