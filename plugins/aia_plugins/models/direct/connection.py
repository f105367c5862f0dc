"""HTTP/1.1 on asyncio, parsed by httptools. A full client takes 40 ms to import, and 1 ms a request."""

from __future__ import annotations

import asyncio
import socket
import time
from collections.abc import Mapping
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

SILENCE_BEFORE_PROBE: int = getattr(socket, "TCP_KEEPIDLE", 0) or vars(socket)["TCP_KEEPALIVE"]  # on macOS


class Connection(asyncio.Protocol):
    """Carries one request at a time, and stands for the response to the latest. Failures are `OSError`."""

    def __init__(self) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.last_used = 0.0
        self.has_heard = False
        """Whether any byte has come since the request."""
        self._parser = HttpResponseParser(self)
        # These slips matter to a server behind a proxy. Other clients take them, so servers make them.
        self._parser.set_dangerous_leniencies(
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        self._pieces: list[bytes] = []
        self._complete = True
        self._keep_alive = False
        self._failure: OSError | None = None
        self._news = asyncio.Event()

    async def post(self, target: str, headers: Mapping[str, str], content: bytes) -> None:
        """Sends a request, and waits for the head of the response."""
        self.status = 0
        self.has_heard = False
        self._pieces = []
        self._complete = False
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"POST {target} HTTP/1.1\r\n{lines}content-length: {len(content)}\r\n\r\n"
        self._transport.write(head.encode() + content)
        while not self.status:
            await self._wait()

    async def receive(self) -> bytes:
        """All of the body that has come since the last call, or nothing at its end."""
        while not (self._pieces or self._complete):
            await self._wait()
        data = b"".join(self._pieces)
        self._pieces = []
        return data

    @property
    def is_reusable(self) -> bool:
        sent_all = not self._failure and not self._transport.get_write_buffer_size()
        return self._complete and self._keep_alive and sent_all

    def close(self) -> None:
        self._transport.abort()

    async def _wait(self) -> None:
        if self._failure:
            raise self._failure
        self._news.clear()
        await self._news.wait()

    def _fail(self, reason: str) -> None:
        self._failure = self._failure or OSError(reason)
        self._news.set()

    # What asyncio calls

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # Routers forget a connection that is silent for as long as a model may think.
        line = transport.get_extra_info("socket")
        line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        line.setsockopt(socket.IPPROTO_TCP, SILENCE_BEFORE_PROBE, 60)

    def data_received(self, data: bytes) -> None:
        self.has_heard = True
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            self._fail(f"the reply is not HTTP ({error})")
        self._news.set()

    def connection_lost(self, error: Exception | None) -> None:
        has_length = "content-length" in self.headers or "transfer-encoding" in self.headers
        if self.status and not (has_length or error or self._failure):
            self._complete = True
        self._fail(str(error or "the server closed it"))

    # What the parser calls

    def on_message_begin(self) -> None:
        if self._complete:  # such as a 408, with which some servers end an idle connection
            raise OSError("the server spoke unasked")
        self.headers = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status >= 200:  # any lower one comes before the real response
            self.status = status
            self._keep_alive = self._parser.should_keep_alive()

    def on_body(self, body: bytes) -> None:
        self._pieces.append(body)

    def on_message_complete(self) -> None:
        self._complete = bool(self.status)
        self.last_used = time.monotonic()
