"""Trying again after a failure that may pass, with the wait shown."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from aia.base.errors import ProviderError
from aia.spec.provider import Model

if TYPE_CHECKING:
    from aia.engine.session import Session

T = TypeVar("T")


async def with_retries(session: Session, model: Model, call: Callable[[], Awaitable[T]]) -> T:
    """The result of a call to a model's server that is no chat request, tried as often as those are."""
    retries = Retries(session, model)
    while True:
        await retries.wait_for_limit()
        try:
            return await call()
        except ProviderError as error:
            error.args = (session.secrets.redact(str(error)),)  # a server may quote the key that it refuses
            await retries.wait_after(error)


class _Limit:
    """A model's rate limit, which holds for every request to it."""

    def __init__(self) -> None:
        self.until = 0.0
        self.countdown = asyncio.Lock()


class Retries:
    """The tries of one request."""

    def __init__(self, session: Session, model: Model) -> None:
        self._session = session
        self._model = model
        self._failures = 0
        self._deadline = 0.0
        limits: dict[Model, _Limit] = session.shared("aia.rate_limits", dict)
        self._limit = limits.get(model) or limits.setdefault(model, _Limit())

    async def wait_after(self, error: ProviderError) -> None:
        """Returns when the next try is due, or raises if there is to be none."""
        settings = self._session.settings
        if not error.retry or self._failures >= settings["limits.retries"]:
            raise error
        delay = _backoff(self._failures) if error.retry_after is None else error.retry_after
        now = time.monotonic()
        self._deadline = self._deadline or now + settings["limits.retry_seconds"]
        if now + delay > self._deadline:
            message = f"{error} Try again in {delay:.0f} s, or raise limits.retry_seconds."
            raise ProviderError(message, retry_after=delay, status=error.status) from error
        # A request can lose its place to others many times over, so only time ends its wait for a limit.
        if not (error.status == 429 and (error.retry_after or 0) >= 1):
            self._failures += 1
        self._session.notice(f"{error} Retrying in {delay:.1f} s...")
        if error.status == 429:
            self._limit.until = max(self._limit.until, now + delay)
            await self.wait_for_limit()
        else:
            await self._count_down(lambda: now + delay)

    async def wait_for_limit(self) -> None:
        """However many requests wait, one countdown shows."""
        limit = self._limit
        if limit.until > time.monotonic():
            async with limit.countdown:
                await self._count_down(lambda: limit.until)

    async def _count_down(self, end: Callable[[], float]) -> None:
        if end() <= time.monotonic():
            return
        with self._session.screen.activity(self._model.name) as activity:
            while (left := end() - time.monotonic()) > 0:
                activity.show(f"next try in {math.ceil(left)} s (Ctrl+C gives up)")
                await asyncio.sleep(left % 1 or 1)


def _backoff(failures: int) -> float:
    import random

    # The jitter keeps a crew that failed together from coming back together.
    return float(0.5 * 2**failures * random.uniform(0.8, 1.2))
