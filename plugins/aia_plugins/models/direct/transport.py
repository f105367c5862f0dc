"""Posts JSON, over connections that a session and its children keep open."""

from __future__ import annotations

import asyncio
import json
import os
import ssl
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property, lru_cache
from typing import Any, Protocol
from urllib.parse import quote, unquote, urlsplit

from aia import ProviderError, Session, is_this_machine, tls_context

from .connection import Connection

CONNECT_SECONDS = 8
IDLE_SECONDS = 50
LARGEST_MESSAGE = 20_000_000


class Response(Protocol):
    status: int
    headers: dict[str, str]
    """With their names in lower case."""

    async def receive(self) -> bytes: ...
    async def finish(self) -> None: ...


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

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """Made on first use, since loading the trusted certificates takes longer than a plain request."""
        return tls_context()

    @cached_property
    def has_proxy(self) -> bool:
        if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
            return False
        from urllib.request import getproxies  # which also reads the settings of macOS

        return not getproxies().keys().isdisjoint(("http", "https", "all"))

    async def take(self, address: Address) -> Connection:
        idle = self._idle[address.origin]
        while idle:
            connection = idle.pop()
            if connection.is_reusable and time.monotonic() - connection.last_used < IDLE_SECONDS:
                return connection
            connection.close()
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

    def give_back(self, address: Address, connection: Connection) -> None:
        if connection.is_reusable:
            self._idle[address.origin].append(connection)
        else:
            connection.close()

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()
        await asyncio.sleep(0)  # in which asyncio closes their sockets


def pool_of(session: Session) -> Pool:
    return session.shared("direct.pool", Pool)


def is_proxied(session: Session, address: Address) -> bool:
    """A local model's traffic never reaches a proxy."""
    return not address.is_local and pool_of(session).has_proxy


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
        if is_proxied(session, address):
            from . import proxied

            async with proxied.post(session, address, headers, content) as response:
                yield response
            return
        pool = pool_of(session)
        connection = await pool.take(address)
        try:
            await connection.post(address.target, headers, content)
            yield connection
        finally:
            pool.give_back(address, connection)
    except OSError as error:
        reason = str(error).rstrip(".")
        raise ProviderError(f"The connection to {address.origin} broke: {reason}.", retry=True) from error


async def read_text(response: Response) -> str:
    """The whole body, as far as the limit on one message."""
    data = bytearray()
    while len(data) < LARGEST_MESSAGE and (piece := await response.receive()):
        data += piece
    return data.decode(errors="replace")


def unreachable(address: Address, error: BaseException, how: str = "") -> ProviderError:
    cause = error
    while (deeper := cause.__cause__ or cause.__context__) and not isinstance(cause, ssl.SSLError):
        cause = deeper
    is_tls = isinstance(cause, ssl.SSLError)
    if address.is_local and not is_tls:
        return ProviderError(f"Nothing answers at {address.origin}. Start the server, or check the address.")
    message = f"Cannot connect to {address.origin}{how}: {str(error).rstrip('.') or 'it timed out'}."
    if isinstance(cause, ssl.SSLCertVerificationError):
        message += " To trust your company's certificates, name their file in SSL_CERT_FILE."
    return ProviderError(message, retry=not is_tls)
