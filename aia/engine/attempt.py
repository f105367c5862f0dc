"""One try at a request: the provider's stream, read within the time limits."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

from aia.base.errors import ProviderError
from aia.spec.provider import Chunk, Cost, PlanUse, Provider, Reasoning, Request, Usage
from aia.spec.services import ReplyFilter

if TYPE_CHECKING:
    from aia.engine.session import Session

_SIGNS_OF_LIFE = ("", Reasoning(""))
_running: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


def sign_of_life() -> None:
    """Says that the server has sent something, such as a keep-alive, so the request has not stalled."""
    if attempt := _running.get():
        attempt.extend_time()


class Attempt:
    """Passes text and reasoning on at once. All else waits for the end, since a retry would repeat it."""

    def __init__(self, take: Callable[[Chunk], None]) -> None:
        self.time = time.time()
        self.seconds = 0.0
        self.usage: Usage | None = None
        self.cost: float | None = None
        self.plan = ""
        self.begun = False
        """Whether any text or reasoning has come."""
        self.has_text = False
        self._take = take
        self._held: list[Chunk] = []
        self._timer: asyncio.Timeout | None = None
        self._patience = 0.0
        self._half = ""
        self._extend_at = 0.0

    async def run(self, session: Session, provider: Provider, request: Request) -> None:
        self.time = time.time()
        started = time.perf_counter()
        try:
            await self._read_in_time(session, provider, request)
        finally:
            self.seconds = time.perf_counter() - started
        if self._half:
            self._take("\N{REPLACEMENT CHARACTER}")
        if self.usage:
            self._take(self.usage)
        for chunk in self._held:
            self._take(chunk)

    def extend_time(self) -> None:
        # Moving the timer at every chunk would cost more than reading the chunk.
        if self._timer and not self._timer.expired() and (now := time.monotonic()) >= self._extend_at:
            self._timer.reschedule(asyncio.get_running_loop().time() + self._patience * 1.05)
            self._extend_at = now + self._patience * 0.05

    async def _read_in_time(self, session: Session, provider: Provider, request: Request) -> None:
        limit = "limits.first_word_seconds"
        self._patience = session.settings[limit]
        chunks = stream = provider.stream(session, request)
        for each in session.services(ReplyFilter):
            chunks = each.filter(chunks)
        outer = _running.set(self)
        try:
            async with asyncio.timeout(self._patience) as self._timer:
                async for chunk in chunks:
                    self._read(chunk)
                    if self.begun and limit != "limits.stall_seconds":
                        limit = "limits.stall_seconds"
                        self._patience = session.settings[limit]
                        self._extend_at = 0.0
                    self.extend_time()
        except TimeoutError:
            silence = f"nothing came for {self._patience:g} s ({limit})"
            raise ProviderError(f"{request.model.name} stalled: {silence}.") from None
        finally:
            self._timer = None
            _running.reset(outer)
            if close := getattr(stream, "aclose", None):
                await close()

    def _whole(self, text: str) -> str:
        """The text in whole characters. JSON can carry half a surrogate pair in each chunk."""
        if text.isascii() and not (self._half and text):
            return text
        text = self._half + text
        self._half = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
        return text.removesuffix(self._half).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _read(self, chunk: Chunk) -> None:
        if isinstance(chunk, (str, Reasoning)):
            chunk = self._whole(chunk) if isinstance(chunk, str) else Reasoning(self._whole(chunk.text))
            if chunk not in _SIGNS_OF_LIFE:
                self.begun = True
                self.has_text = self.has_text or isinstance(chunk, str)
                self._take(chunk)
        elif isinstance(chunk, Usage):
            self.usage = chunk
        elif isinstance(chunk, Cost):
            self.cost = chunk.dollars
        elif isinstance(chunk, PlanUse):
            self.plan = chunk.plan
        elif isinstance(chunk, Chunk):
            self._held.append(chunk)
        else:
            raise TypeError(f"a provider yielded {type(chunk).__name__}, which is not a Chunk")
