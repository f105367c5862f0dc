"""Requests by way of a proxy, which are left to httpx2."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import httpx2

from aia import Session, http_client

from .transport import CONNECT_SECONDS, Address, unreachable


class Proxied:
    """A response of httpx2's, read as a `Connection` is."""

    def __init__(self, response: httpx2.Response) -> None:
        self.status = response.status_code
        self.headers = dict(response.headers)
        self._pieces = response.aiter_raw()

    async def receive(self) -> bytes:
        with _failing_as_os_error():
            return await anext(self._pieces, b"")


@asynccontextmanager
async def post(
    session: Session, address: Address, headers: Mapping[str, str], content: bytes
) -> AsyncIterator[Proxied]:
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    client = session.shared("direct.proxied", lambda: http_client(timeout=timeout))
    request = client.build_request("POST", address.origin + address.target, headers=headers, content=content)
    with _failing_as_os_error():
        try:
            response = await client.send(request, stream=True)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise unreachable(address, error) from error
        except httpx2.ProxyError as error:
            failure = unreachable(address, error)
            failure.retry = str(error).startswith("5")  # any other status is the proxy's own refusal
            raise failure from error
    try:
        yield Proxied(response)
    finally:
        await response.aclose()


@contextmanager
def _failing_as_os_error() -> Iterator[None]:
    try:
        yield
    except httpx2.RequestError as error:
        raise OSError(str(error) or type(error).__name__) from error
