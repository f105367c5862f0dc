"""Posting JSON to a model's server, over connections that a session and its children keep open."""

from __future__ import annotations

import json
import ssl
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from aia.base.errors import AiaError, ProviderError
from aia.base.text import shorten
from aia.base.version import VERSION
from aia.kit.accounting import model_info
from aia.kit.event_stream import EventStream, no_stream, whole_text
from aia.kit.http_errors import http_error
from aia.kit.network import SharedClient, is_this_machine
from aia.kit.services import Endpoint, Endpoints

if TYPE_CHECKING:
    import httpx2

    from aia.engine.session import Session
    from aia.spec.provider import Model

MOST_REDIRECTS = 5


class ModelServer:
    """A model's HTTP API. Each failure is a `ProviderError` that says whether to try again.

    The endpoint's key goes as a bearer's token. For another scheme, put it in the headers instead.
    """

    __public__ = "endpoint of events post warm_up"

    def __init__(self, session: Session, model: Model, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._session = session
        self._model = model
        self._client = session.shared("aia.http", SharedClient)

    @classmethod
    async def of(cls, session: Session, model: Model) -> ModelServer:
        """The server of the model's provider, at the address and with the key that the user has set."""
        if not (endpoints := session.service(Endpoints)):
            raise AiaError(f"{model.name} needs the endpoints plugin.")
        return cls(session, model, await endpoints.endpoint(session, model))

    def events(self, path: str, body: Any, *, last: Collection[str] = ()) -> EventStream:
        """The reply's server-sent events, each parsed as JSON.

        `last` has the `type`s of the events that end a reply. If none of them comes, it was cut short.
        """
        return EventStream(self._model.name, partial(self._posted, path, body, "text/event-stream"), last)

    async def post(self, path: str, body: Any) -> Any:
        """The whole reply, parsed as JSON."""
        async with self._posted(path, body, "application/json") as response:
            text = await whole_text(response)
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise ProviderError(f"{self._model.name} sent an unreadable reply: {shorten(text)}") from None

    def warm_up(self) -> None:
        """Starts to load the HTTP library and the certificates, beside whatever else is awaited."""
        self._client.warm_up(self.endpoint.url)

    @asynccontextmanager
    async def _posted(self, path: str, body: Any, accept: str) -> AsyncIterator[httpx2.Response]:
        """A successful response, whose body is still to be read."""
        client = await self._client.ready(self.endpoint.url)
        import httpx2

        address, mark, query = self.endpoint.url.partition("?")
        try:
            url = httpx2.URL(address.rstrip("/") + path + mark + query)
        except httpx2.InvalidURL as error:
            raise ProviderError(f"The address for {self._model.name} is not valid: {error}.") from None
        content = json.dumps(body, separators=(",", ":")).encode()
        try:
            response = await _sent(
                client, client.build_request("POST", url, headers=self._headers(accept), content=content)
            )
            try:
                if not response.is_success:
                    raise await self._refusal(response)
                yield response
            finally:
                await response.aclose()
        except httpx2.RequestError as error:
            raise _connection_error(url, error, len(content)) from error

    def _headers(self, accept: str) -> dict[str, str]:
        headers = {
            "user-agent": f"aia/{VERSION}",
            "content-type": "application/json",
            "accept": accept,
            "accept-encoding": "identity",  # a server that compresses holds events back
        }
        if self.endpoint.key:
            headers["authorization"] = f"Bearer {self.endpoint.key}"
        return headers | {name.lower(): value for name, value in self.endpoint.headers.items()}

    async def _refusal(self, response: httpx2.Response) -> ProviderError:
        text = await whole_text(response)
        if not response.is_error:
            return no_stream(response, text)
        known = model_info(self._session, self._model)
        successor = known.successor if known else ""
        return http_error(self._model.name, response.status_code, text, response.headers, successor=successor)


async def _sent(client: httpx2.AsyncClient, request: httpx2.Request) -> httpx2.Response:
    """Follows redirects within the same server only, since the key must go to no other."""
    response = await client.send(request, stream=True)
    for _ in range(MOST_REDIRECTS):
        moved = response.next_request
        if not (moved and moved.method == "POST" and _origin(moved.url) == _origin(request.url)):
            break
        await response.aclose()
        response = await client.send(moved, stream=True)
    return response


def _origin(url: httpx2.URL) -> str:
    """The scheme, host and port. They hold no password, so messages may show them."""
    return f"{url.scheme}://{url.netloc.decode()}"


def _connection_error(url: httpx2.URL, error: httpx2.RequestError, size: int) -> ProviderError:
    import httpx2

    origin = _origin(url)
    reason = str(error).rstrip(".")
    if isinstance(error, httpx2.DecodingError):
        return ProviderError(f"{origin} sent a compressed reply that cannot be read: {reason}.")
    if isinstance(error, httpx2.ProxyError):  # any status but a 5xx is the proxy's own refusal
        return ProviderError(f"Cannot connect to {origin}: {reason}.", retry=reason.startswith("5"))
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol):
        message = f"The connection to {origin} broke: {reason or 'the server closed it'}."
        if size > 1e6 and not reason:  # a server that hangs up while it is being written to cannot be heard
            message += f" The request's {size / 1e6:.0f} MB may be more than it takes."
        return ProviderError(message, retry=True)
    cause: BaseException = error
    while (deeper := cause.__cause__ or cause.__context__) and not isinstance(cause, ssl.SSLError):
        cause = deeper
    is_tls = isinstance(cause, ssl.SSLError)
    if is_this_machine(url.host) and not is_tls:
        return ProviderError(f"Nothing answers at {origin}. Start the server, or check the address.")
    silence = "it timed out" if isinstance(error, httpx2.ConnectTimeout) else "it hung up"
    message = f"Cannot connect to {origin}: {reason or silence}."
    if isinstance(cause, ssl.SSLCertVerificationError):
        message += " To trust your company's certificates, name their file in SSL_CERT_FILE."
    return ProviderError(message, retry=not (is_tls or isinstance(error, httpx2.UnsupportedProtocol)))
