"""Posts JSON, over connections that a session and its children keep open."""

from __future__ import annotations

import asyncio
import json
import ssl
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import cached_property, lru_cache
from typing import Any, Protocol
from urllib.parse import quote, unquote, urljoin, urlsplit

from aia import ProviderError, Session, is_this_machine, proxy_for, tls_context

from .connection import Connection

CONNECT_SECONDS = 8
IDLE_SECONDS = 50
CROSSING_SECONDS = 5
"""If an idle connection ends this soon after a request, the server was closing it anyway."""
MOST_REDIRECTS = 5
LARGEST_MESSAGE = 20_000_000
COMPRESSIONS = ("gzip", "x-gzip", "deflate", "br", "zstd")


class Response(Protocol):
    status: int
    headers: dict[str, str]
    """With their names in lower case."""

    async def receive(self) -> bytes:
        """More of the body, or nothing at its end."""


class Address:
    """A provider's address with a path added, in the parts that a request needs."""

    def __init__(self, url: str, path: str) -> None:
        parts = urlsplit(url)
        authority = parts.netloc.rpartition("@")[2]
        self.host = parts.hostname or ""
        self.is_secure = parts.scheme == "https"
        self.is_local = is_this_machine(self.host)
        self.port = parts.port or (443 if self.is_secure else 80)
        self.origin = f"{parts.scheme}://{authority}"
        """It holds no password, so messages may show it."""
        self.path = parts.path + path
        self.target = quote(f"{self.path}?{parts.query}".removesuffix("?"), safe="/%?&=:@+,;!$'()*")
        self.headers = {"host": authority if authority.isascii() else authority.encode("idna").decode()}
        if parts.username:
            from base64 import b64encode

            login = unquote(f"{parts.username}:{parts.password or ''}")
            self.headers["authorization"] = f"Basic {b64encode(login.encode()).decode()}"


address_of = lru_cache(64)(Address)


class Pool:
    """The idle connections to each server."""

    def __init__(self) -> None:
        self._idle: defaultdict[str, list[Connection]] = defaultdict(list)
        self._proxies: dict[str, str] = {}

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """Made on first use, since loading the trusted certificates takes longer than a plain request."""
        return tls_context()

    def is_proxied(self, address: Address) -> bool:
        if address.origin not in self._proxies:
            self._proxies[address.origin] = proxy_for(address.origin)
        return bool(self._proxies[address.origin])

    @asynccontextmanager
    async def post(
        self, address: Address, headers: Mapping[str, str], content: bytes
    ) -> AsyncIterator[Connection]:
        idle = self._take_idle(address)
        connection = idle or await self._connect(address)
        sent_at = time.monotonic()
        try:
            try:
                await connection.post(address.target, headers, content)
            except OSError:
                if not idle or connection.has_heard or time.monotonic() - sent_at > CROSSING_SECONDS:
                    raise
                connection.close()
                connection = await self._connect(address)
                await connection.post(address.target, headers, content)
            yield connection
        finally:
            if connection.is_reusable:
                self._idle[address.origin].append(connection)
            else:
                connection.close()

    def _take_idle(self, address: Address) -> Connection | None:
        idle = self._idle[address.origin]
        while idle:
            connection = idle.pop()
            if connection.is_reusable and time.monotonic() - connection.last_used < IDLE_SECONDS:
                return connection
            connection.close()
        return None

    async def _connect(self, address: Address) -> Connection:
        tls = self.tls if address.is_secure else None
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection,
                    address.host,
                    address.port,
                    ssl=tls,
                    happy_eyeballs_delay=None if address.is_local else 0.25,
                )
        except (OSError, UnicodeError) as error:
            raise unreachable(address, error) from error
        return connection

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()
        await asyncio.sleep(0)  # in which asyncio closes their sockets


def pool_of(session: Session) -> Pool:
    return session.shared("direct.pool", Pool)


@asynccontextmanager
async def post(
    session: Session, address: Address, headers: Mapping[str, str], body: Any
) -> AsyncIterator[Response]:
    headers = {
        "content-type": "application/json",
        "accept-encoding": "identity",
        **headers,
        **address.headers,
    }
    content = json.dumps(body, separators=(",", ":")).encode()
    try:
        for redirects in range(MOST_REDIRECTS + 1):
            async with _post_once(session, address, headers, content) as response:
                moved = _moved(address, response)
                if not moved or redirects == MOST_REDIRECTS:
                    yield _unpacked(address, response)
                    return
            address = moved
    except OSError as error:
        reason = str(error).rstrip(".")
        raise ProviderError(f"The connection to {address.origin} broke: {reason}.", retry=True) from error


def _post_once(
    session: Session, address: Address, headers: Mapping[str, str], content: bytes
) -> AbstractAsyncContextManager[Response]:
    pool = pool_of(session)
    if pool.is_proxied(address):
        from . import proxied

        return proxied.post(session, address, headers, content)
    return pool.post(address, headers, content)


def _moved(address: Address, response: Response) -> Address | None:
    """Where a redirect leads, if that is on the same server. The key must go to no other."""
    if response.status in (307, 308) and "location" in response.headers:
        with suppress(ValueError):
            moved = Address(urljoin(address.origin + address.target, response.headers["location"]), "")
            if moved.origin == address.origin:
                return moved
    return None


def _unpacked(address: Address, response: Response) -> Response:
    encoding = response.headers.get("content-encoding", "").lower()
    if encoding not in COMPRESSIONS:
        return response
    from .compressed import Compressed

    return Compressed(response, address, encoding)


async def finish(response: Response) -> None:
    """Gives the body a moment to end, without which its connection cannot be used again."""
    with suppress(OSError, ProviderError):
        async with asyncio.timeout(0.1):
            while await response.receive():
                pass


async def read_text(response: Response) -> str:
    """The whole body, as far as the limit on one message."""
    data = bytearray()
    while len(data) < LARGEST_MESSAGE and (piece := await response.receive()):
        data += piece
    return data.decode(errors="replace")


def unreachable(address: Address, error: BaseException) -> ProviderError:
    cause = error
    while (deeper := cause.__cause__ or cause.__context__) and not isinstance(cause, ssl.SSLError):
        cause = deeper
    is_tls = isinstance(cause, ssl.SSLError)
    if address.is_local and not is_tls:
        return ProviderError(f"Nothing answers at {address.origin}. Start the server, or check the address.")
    silent_reason = "it hung up" if isinstance(error, ConnectionError) else "it timed out"
    reason = str(error).rstrip(".") or silent_reason
    message = f"Cannot connect to {address.origin}: {reason}."
    if isinstance(cause, ssl.SSLCertVerificationError):
        message += " To trust your company's certificates, name their file in SSL_CERT_FILE."
    return ProviderError(message, retry=not is_tls)
