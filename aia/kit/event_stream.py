"""Reads a model's reply: server-sent events, or one JSON document, whatever its headers say."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Callable, Collection, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from typing import TYPE_CHECKING, Any

from aia.base.errors import ProviderError
from aia.base.text import shorten
from aia.engine.attempt import sign_of_life
from aia.kit.http_errors import http_error

if TYPE_CHECKING:
    import httpx2

Json = dict[str, Any]

LARGEST_MESSAGE = 20_000_000
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class EventStream:
    """A reply's events, for `async for`. The request is sent when the first is awaited."""

    __public__ = "closed aclose"

    def __init__(
        self,
        model: str,
        post: Callable[[], AbstractAsyncContextManager[httpx2.Response]],
        last: Collection[str],
    ) -> None:
        self.closed = False
        """Set by `[DONE]`, a last event or a whole document, or by the reader. It ends the reading."""
        self._model = model
        self._last = last
        self._events = self._read(post)

    def __aiter__(self) -> AsyncGenerator[Json]:
        return self._events

    async def aclose(self) -> None:
        """Hangs up."""
        await self._events.aclose()

    async def _read(
        self, post: Callable[[], AbstractAsyncContextManager[httpx2.Response]]
    ) -> AsyncGenerator[Json]:
        async with post() as response, aclosing(response.aiter_bytes()) as pieces:
            async with aclosing(self._messages(response, pieces)) as messages:
                async for name, data in messages:
                    if (event := self._parsed(name, data)) is not None:
                        yield event
                    if self.closed:
                        break
            await _drain(pieces)
        if self._last and not self.closed:
            raise ProviderError(f"{self._model} ended its stream early.", retry=True)

    async def _messages(
        self, response: httpx2.Response, pieces: AsyncGenerator[bytes]
    ) -> AsyncGenerator[tuple[bytes, bytes]]:
        """The name and the data of each event."""
        start = b""
        while not start and (piece := await _next(pieces)):
            start = piece.removeprefix(BYTE_ORDER_MARK).lstrip()
        if start.startswith(b"{"):
            document = bytearray(start)
            while piece := await _next(pieces):
                document += piece
                self._check_size(len(document))
            self.closed = True
            yield b"", bytes(document)
            return
        parser = _Parser()
        pacer = _Pacer()
        is_stream = "event-stream" in response.headers.get("content-type", "")
        piece = start
        while piece:
            for message in parser.feed(piece):
                is_stream = True
                yield message
            self._check_size(parser.size)
            piece = await pacer.next(pieces)
        for name, data in parser.feed(b"\n\n"):
            if _is_whole(data):
                is_stream = True
                yield name, data
        if not is_stream:
            raise no_stream(response, start.decode(errors="replace"))

    def _parsed(self, name: bytes, data: bytes) -> Json | None:
        text = data.decode(errors="replace")
        if name == b"error":
            raise http_error(self._model, None, text)
        if text == "[DONE]":
            self.closed = True
            return None
        if text in ("", "null") or text.startswith(":"):  # gateways wrap their keep-alives so
            return None
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(text), dict):
                if event.get("type") == "error":
                    raise http_error(self._model, None, text)
                self.closed = self.closed or str(event.get("type")) in self._last
                return event
        raise ProviderError(f"{self._model} sent an unreadable event: {shorten(text)}")

    def _check_size(self, size: int) -> None:
        if size > LARGEST_MESSAGE:
            raise ProviderError(f"{self._model} sent an event of over {LARGEST_MESSAGE // 10**6} MB.")


class _Pacer:
    """Lets the pieces of a quick stream gather. Waking for each costs three times as much as reading them."""

    REST_SECONDS = 0.02
    BUFFERED_SECONDS = 0.0002  # a piece that came sooner had arrived already
    MANY = 100

    def __init__(self) -> None:
        self._count = 0
        self._count_at_last_wait = 0

    async def next(self, pieces: AsyncGenerator[bytes]) -> bytes:
        asked = time.monotonic()
        piece = await _next(pieces)
        waited = time.monotonic() - asked
        self._count += 1
        if waited > self.BUFFERED_SECONDS:
            has_backlog = self._count - self._count_at_last_wait > self.MANY
            self._count_at_last_wait = self._count
            # A short answer, a slow stream and a reader that is behind are never held up.
            if self._count > self.MANY and waited < self.REST_SECONDS and not has_backlog:
                await asyncio.sleep(self.REST_SECONDS)
        return piece


class _Parser:
    """Finds the events in a stream, wherever its pieces are cut. Each is its name and its data.

    httpx2's parser would drop llama.cpp's errors, and a last event that no blank line follows.
    """

    def __init__(self) -> None:
        self.size = 0
        """Bytes since the last whole event."""
        self._line: list[bytes] = []
        self._after_return = False
        self._name = b""
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> Iterator[tuple[bytes, bytes]]:
        self.size += len(piece)
        if self._after_return:
            piece = piece.removeprefix(b"\n")
        self._after_return = piece.endswith(b"\r")
        *lines, rest = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = b"".join([*self._line, lines[0]])
            self._line = []
        self._line.append(rest)
        for line in lines:
            field, _, value = line.partition(b":")
            if field == b"data":
                self._data.append(value)
            elif field == b"event":
                self._name = value.strip()
            elif field == b"error":  # llama.cpp's own field
                yield field, value.strip()
            elif not line:
                if self._data:
                    yield self._name, b"\n".join(self._data).strip()
                self._name = b""
                self._data = []
                self.size = 0


async def whole_text(response: httpx2.Response) -> str:
    """The body, as far as the limit on one message."""
    data = bytearray()
    async with aclosing(response.aiter_bytes()) as pieces:
        while len(data) < LARGEST_MESSAGE and (piece := await _next(pieces)):
            data += piece
    return data.decode(errors="replace")


def no_stream(response: httpx2.Response, text: str) -> ProviderError:
    address = response.url.copy_with(userinfo=b"", query=None)
    if (
        response.is_success
        and (packing := response.headers.get("content-encoding", "identity")) != "identity"
    ):
        return ProviderError(
            f"{address} sent no stream, or one compressed with {packing}, which cannot be read."
        )
    got = f"HTTP {response.status_code}, {response.headers.get('location') or shorten(text, 200)}"
    return ProviderError(f"{address} sent no stream ({got}). Check the address.")


async def _next(pieces: AsyncGenerator[bytes]) -> bytes:
    """More of the body, or nothing at its end."""
    piece = await anext(pieces, b"")
    sign_of_life()
    return piece


async def _drain(pieces: AsyncGenerator[bytes]) -> None:
    """Gives the body a moment to end, without which its connection cannot be used again."""
    import httpx2

    with suppress(TimeoutError, httpx2.RequestError):
        async with asyncio.timeout(0.1):
            async for _ in pieces:
                pass


def _is_whole(data: bytes) -> bool:
    try:
        return data == b"[DONE]" or bool(json.loads(data))
    except (ValueError, RecursionError):
        return False
