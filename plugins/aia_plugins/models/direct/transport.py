"""Posts JSON and reads server-sent events, over connections that a session keeps open."""

from __future__ import annotations

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Protocol

import httpx2

from aia import Chunk, ProviderError, Request, Session, http_error, is_this_machine, shorten, stop

LARGEST_EVENT = 20_000_000


class Exchange(Protocol):
    request: Request

    def read(self, event: dict[str, Any], /) -> Iterator[Chunk]: ...
    def end(self, *, closed: bool) -> Iterator[Chunk]: ...


class Clients(dict[tuple[str, bool], httpx2.AsyncClient]):
    async def aclose(self) -> None:
        for client in self.values():
            await client.aclose()


def client_for(session: Session, url: str) -> httpx2.AsyncClient:
    clients, address = session.state("direct.clients", Clients), httpx2.URL(url)
    at_home = is_this_machine(address.host)
    kind = (address.scheme, at_home)
    if kind not in clients:
        # Loading the trusted certificates takes longer than a request to a plain address.
        secure = address.scheme == "https"
        clients[kind] = httpx2.AsyncClient(
            verify=httpx2.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=not at_home,  # a local model's traffic must not reach HTTP_PROXY
            timeout=httpx2.Timeout(None, connect=8),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=50),
        )
    return clients[kind]


@asynccontextmanager
async def post(
    session: Session, url: str, headers: dict[str, str], body: Any
) -> AsyncIterator[httpx2.Response]:
    headers = {"content-type": "application/json", **headers}
    content = json.dumps(body, separators=(",", ":")).encode()
    try:
        async with client_for(session, url).stream("POST", url, headers=headers, content=content) as response:
            yield response
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        raise _unreachable(error) from error
    except httpx2.RequestError as error:
        reason = str(error).rstrip(".") or type(error).__name__
        raise ProviderError(
            f"The connection to {_origin(error.request)} broke: {reason}.", retry=True
        ) from error


async def read_stream(response: httpx2.Response, exchange: Exchange, successor: str) -> AsyncGenerator[Chunk]:
    name = exchange.request.model.name
    if not (response.is_success and "event-stream" in response.headers.get("content-type", "")):
        await response.aread()
        if response.is_error:
            raise http_error(name, response.status_code, response.text, response.headers, successor=successor)
        where = _origin(response.request) + response.request.url.path
        got = (
            f"HTTP {response.status_code}, {response.headers.get('location') or shorten(response.text, 200)}"
        )
        raise ProviderError(f"{where} sent no stream ({got}). Check the address.")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Gathered(response.stream)
    closed, events = False, aiter(httpx2.EventSource(response, LARGEST_EVENT))
    async for event in events:
        if closed := event.data == "[DONE]" or event.event == "message_stop":
            break
        try:
            chunks = tuple(exchange.read(json.loads(event.data or "{}")))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ProviderError(f"{name} sent an unreadable event: {shorten(event.data)}") from error
        for chunk in chunks:
            yield chunk
    # A connection is only used again once its body has been read to the end.
    with suppress(TimeoutError, httpx2.RequestError):
        async with asyncio.timeout(0.1):
            async for _ in events:
                pass
    for chunk in exchange.end(closed=closed):
        yield chunk


class _Gathered(httpx2.AsyncByteStream):
    """Passes on, as one piece, all that has arrived.

    Each event is an HTTP chunk of its own, and taking them one by one through every layer makes a
    fast stream half as costly again.
    """

    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body
        self._pieces: list[bytes] = []
        self._news = asyncio.Event()
        self._reader = asyncio.create_task(self._read())
        self._reader.add_done_callback(lambda _: self._news.set())

    async def _read(self) -> None:
        async for piece in self._body:
            self._pieces.append(piece)
            self._news.set()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self._pieces or not self._reader.done():
            await self._news.wait()
            self._news.clear()
            pieces, self._pieces = self._pieces, []
            yield b"".join(pieces)
        self._reader.result()  # a broken connection is raised after what came before it

    async def aclose(self) -> None:
        await stop([self._reader])
        await self._body.aclose()


def _unreachable(error: httpx2.RequestError) -> ProviderError:
    cause: BaseException = error
    while (deeper := cause.__cause__ or cause.__context__) and not isinstance(cause, ssl.SSLError):
        cause = deeper
    origin = _origin(error.request)
    if is_this_machine(error.request.url.host) and not isinstance(cause, ssl.SSLError):
        return ProviderError(f"Nothing answers at {origin}. Start the server, or check the address.")
    reason = str(error).rstrip(".") or "it timed out"
    return ProviderError(f"Cannot connect to {origin}: {reason}.", retry=not isinstance(cause, ssl.SSLError))


def _origin(request: httpx2.Request) -> str:
    """Without any password that the address holds."""
    return f"{request.url.scheme}://{request.url.netloc.decode()}"
