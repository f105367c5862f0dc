"""A lock that the work which holds it can take again."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar


class _Hold:
    """One stay inside a lock. What that work starts takes turns on `inner`."""

    def __init__(self, lock: NestingLock) -> None:
        self.lock = lock
        self.inner = asyncio.Lock()
        self.over = False


_holds: ContextVar[tuple[_Hold, ...]] = ContextVar("holds", default=())


class NestingLock:
    """Lets a directive, and any task that it starts, send a message while its own line is in hand."""

    def __init__(self) -> None:
        self._outer = asyncio.Lock()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[bool]:
        """Holds the lock, and tells whether this is the outermost hold."""
        before = _holds.get()
        around = [hold for hold in before if hold.lock is self and not hold.over]
        async with around[-1].inner if around else self._outer:
            hold = _Hold(self)
            _holds.set((*before, hold))
            try:
                yield not around
            finally:
                hold.over = True
                _holds.set(before)
