"""Requests by way of a proxy, which httpx2 chooses by HTTPS_PROXY, ALL_PROXY and NO_PROXY."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx2

from aia import AiaError, Session, tls_context

from .transport import CONNECT_SECONDS, IDLE_SECONDS, Address, unreachable


class Proxied:
    """A response of httpx2's, read as a `Connection` is."""

    def __init__(self, response: httpx2.Response) -> None:
        self.status = response.status_code
        self.headers = dict(response.headers)
        self._pieces = response.aiter_bytes()

    async def receive(self) -> bytes:
        with _failing_as_os_error():
            return await anext(self._pieces, b"")

    async def finish(self) -> None:
        with suppress(OSError):
            async with asyncio.timeout(0.1):
                while await self.receive():
                    pass


@asynccontextmanager
async def post(
    session: Session, address: Address, headers: Mapping[str, str], content: bytes
) -> AsyncIterator[Proxied]:
    client = session.shared("direct.proxied", _client)
    request = client.build_request("POST", address.origin + address.target, headers=headers, content=content)
    with _failing_as_os_error():
        try:
            response = await client.send(request, stream=True)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise unreachable(address, error, " with a proxy set") from error
    try:
        yield Proxied(response)
    finally:
        await response.aclose()


def _client() -> httpx2.AsyncClient:
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=IDLE_SECONDS)
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    try:
        return httpx2.AsyncClient(verify=tls_context(), timeout=timeout, limits=limits)
    except (ValueError, httpx2.InvalidURL):  # whose message may hold the proxy's password
        raise AiaError(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an address such as http://host:3128 or socks5://host."
        ) from None


@contextmanager
def _failing_as_os_error() -> Iterator[None]:
    try:
        yield
    except httpx2.RequestError as error:
        raise OSError(str(error) or type(error).__name__) from error
