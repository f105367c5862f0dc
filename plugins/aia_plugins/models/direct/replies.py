"""Reads a model's reply: server-sent events, or one JSON document, whatever its headers say."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, Iterator
from typing import Any, Protocol

from aia import Chunk, ProviderError, Request, http_error, shorten

from .transport import LARGEST_MESSAGE, Address, Response, finish

Json = dict[str, Any]

CLOSING_EVENTS = ("message_stop", "response.completed", "response.incomplete")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Exchange(Protocol):
    request: Request

    def read(self, event: Json, /) -> Iterator[Chunk]: ...
    def end(self, *, closed: bool) -> Iterator[Chunk]: ...


class Events:
    """Finds the events in a stream, wherever its pieces are cut. Each is its name and its data."""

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


class Reply:
    """Passes a successful response's events to an exchange."""

    def __init__(self, response: Response, address: Address, exchange: Exchange) -> None:
        self.closed = False
        """Whether the reply's closing event has come."""
        self._response = response
        self._address = address
        self._exchange = exchange
        self._name = exchange.request.model.name
        self._has_events = False

    async def chunks(self) -> AsyncGenerator[Chunk]:
        """Any byte gives at least an empty chunk, as a sign of life."""
        start = b""
        while not start and (piece := await self._response.receive()):
            start = piece.removeprefix(BYTE_ORDER_MARK).lstrip()
            yield ""
        if start.startswith(b"{"):
            document = bytearray(start)
            while piece := await self._response.receive():
                document += piece
                self._check_size(len(document))
                yield ""
            for chunk in self._read(b"", bytes(document)):
                yield chunk
            self.closed = True
            return
        events = Events()
        piece = start
        while piece:
            for chunk in _with_texts_joined(self._read_all(events.feed(piece))):
                yield chunk
            if self.closed:
                await finish(self._response)
                return
            self._check_size(events.size)
            piece = await self._response.receive()
        # Some servers leave out the blank line after their last event.
        for chunk in self._read_all(event for event in events.feed(b"\n\n") if _is_whole(event[1])):
            yield chunk
        if not self._has_events and "event-stream" not in self._response.headers.get("content-type", ""):
            raise no_stream(self._address, self._response, start.decode(errors="replace"))

    def _read_all(self, events: Iterator[tuple[bytes, bytes]]) -> Iterator[Chunk]:
        for name, data in events:
            self._has_events = True
            yield from self._read(name, data)
            if self.closed:
                return

    def _read(self, name: bytes, data: bytes) -> Iterator[Chunk]:
        text = data.decode(errors="replace")
        if text == "[DONE]":
            self.closed = True
            return
        if name == b"error":
            raise http_error(self._name, None, text)
        try:
            event = json.loads(text or "null")
            if event is not None:
                self.closed = event.get("type") in CLOSING_EVENTS
                yield from self._exchange.read(event)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ProviderError(f"{self._name} sent an unreadable event: {shorten(text)}") from error

    def _check_size(self, size: int) -> None:
        if size > LARGEST_MESSAGE:
            raise ProviderError(f"{self._name} sent an event of over {LARGEST_MESSAGE // 10**6} MB.")


def no_stream(address: Address, response: Response, text: str) -> ProviderError:
    got = f"HTTP {response.status}, {response.headers.get('location') or shorten(text, 200)}"
    return ProviderError(f"{address.origin}{address.path} sent no stream ({got}). Check the address.")


def _is_whole(data: bytes) -> bool:
    try:
        return data == b"[DONE]" or bool(json.loads(data))
    except (ValueError, RecursionError):
        return False


def _with_texts_joined(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Texts that arrived together go on as one, which spares a fast stream most of its cost."""
    texts: list[str] = []
    try:
        for chunk in chunks:
            if isinstance(chunk, str):
                texts.append(chunk)
            else:
                yield "".join(texts)
                texts = []
                yield chunk
    except ProviderError:
        yield "".join(texts)  # what came before a failure is kept
        raise
    yield "".join(texts)
