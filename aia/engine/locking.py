"""A lock that the work which holds it can take again."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from contextvars import Context, ContextVar
from typing import Any, Self, TypeVar

T = TypeVar("T")
Outer = asyncio.Lock | asyncio.Semaphore


class _Hold:
    """One stay inside a lock. What that work starts takes turns on `inner`."""

    def __init__(self, lock: Outer) -> None:
        self.lock = lock
        self.inner = asyncio.Lock()
        self.over = False


_holds: ContextVar[tuple[_Hold, ...]] = ContextVar("holds", default=())
_loan: ContextVar[asyncio.Future[tuple[_Hold, ...]] | None] = ContextVar("loan", default=None)


class BackgroundTask(asyncio.Task[T]):
    """Work that starts with no lock. Whoever waits for it lends it theirs, or both would hang."""

    def __init__(self, work: Coroutine[Any, Any, T], when_done: Callable[[asyncio.Task[T]], None]) -> None:
        self._loan: asyncio.Future[tuple[_Hold, ...]] = asyncio.get_running_loop().create_future()
        context = Context()
        context.run(_loan.set, self._loan)
        super().__init__(work, context=context)
        super().add_done_callback(when_done)

    def add_done_callback(self, callback: Callable[[Self], object], /, **options: Any) -> None:
        """`await`, `gather` and `wait` all come through here."""
        if holds := _holds.get():
            self._lend(holds)
        elif own_loan := _loan.get():  # the one who waits is in the background too, and passes its loan on
            own_loan.add_done_callback(lambda loan: self._lend(loan.result()))
        super().add_done_callback(callback, **options)

    def _lend(self, holds: tuple[_Hold, ...]) -> None:
        if not self._loan.done():
            self._loan.set_result(holds)


class NestingLock:
    """Lets a directive send a message while its own line is in hand, and a guard make a request."""

    def __init__(self, outer: Outer | None = None) -> None:
        self._outer = outer or asyncio.Lock()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[bool]:
        """Holds the lock, and tells whether this is the outermost hold."""
        before = _holds.get() or await self._borrowed()
        around = [hold for hold in before if hold.lock is self._outer and not hold.over]
        async with around[-1].inner if around else self._outer:
            hold = _Hold(self._outer)
            _holds.set((*before, hold))
            try:
                yield not around
            finally:
                hold.over = True
                _holds.set(before)

    async def _borrowed(self) -> tuple[_Hold, ...]:
        """In a `BackgroundTask`: waits until the lock is free, or is lent."""
        loan = _loan.get()
        if loan and not loan.done() and self._outer.locked():
            free: asyncio.Future[Any] = asyncio.create_task(self._until_free())
            try:
                await asyncio.wait([free, loan], return_when=asyncio.FIRST_COMPLETED)
            finally:
                free.cancel()
        return loan.result() if loan and loan.done() else ()

    async def _until_free(self) -> None:
        async with self._outer:
            pass
