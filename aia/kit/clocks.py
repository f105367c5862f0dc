"""Timing work, and pausing a time limit."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def paused(clock: asyncio.Timeout | None) -> Iterator[None]:
    """Stops a time limit's clock for the block."""
    if clock is None or clock.expired() or (deadline := clock.when()) is None:
        yield
        return
    now = asyncio.get_running_loop().time
    left = deadline - now()
    clock.reschedule(None)
    try:
        yield
    finally:
        with suppress(RuntimeError):  # the work that it limits has ended meanwhile
            clock.reschedule(now() + left)


async def timed(work: Awaitable[T]) -> tuple[T, float]:
    """The result, and the seconds that it took."""
    started = time.perf_counter()
    return await work, time.perf_counter() - started
