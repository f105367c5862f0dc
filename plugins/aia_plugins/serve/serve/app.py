"""The ASGI application: who may ask, how much, and at which path."""

from __future__ import annotations

import asyncio
import hmac
import ipaddress
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from aia import AiaError, Session, describe, shorten, stop

from . import offers
from .fields import Json
from .reading import read_question
from .refusals import Refusal, refusal_for
from .replies import EventStream, Send, redacted_body, send_json, send_whole

Receive = Callable[[], Awaitable[Json]]

_UPLOAD_PAUSE_SECONDS = 60
_LAST_UPLOADS_SECONDS = 2


class App:
    def __init__(self, server: Session, token: str, host: str) -> None:
        self._server = server
        self._authorization = f"bearer {token}".encode()
        self._hosts = {str(each).lower() for each in ("localhost", host, *server.settings["serve.hosts"])}
        self._open_requests = 0
        self._uploads: set[asyncio.Timeout] = set()
        """The time limit of each body that is on its way."""
        self._is_closing = False

    def begin_closing(self) -> None:
        """Gives the bodies that are on their way a last moment, so that none holds up the server's end."""
        self._is_closing = True
        for limit in self._uploads:
            if not limit.expired():
                limit.reschedule(asyncio.get_running_loop().time() + _LAST_UPLOADS_SECONDS)

    async def __call__(self, scope: Json, receive: Receive, send: Send) -> None:
        try:
            headers = dict(scope["headers"])
            self._admit(headers)
            await self._route(scope, headers, receive, send)
        except Exception as error:
            if not isinstance(error, AiaError):
                self._server.warn(describe(error), error)
            refusal = refusal_for(error)
            await send_json(send, refusal.status, redacted_body(self._server, refusal), refusal.headers)

    def _admit(self, headers: dict[bytes, bytes]) -> None:
        """Refuses a request without the token, and one whose origin or host shows that a web page sent it."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name not in self._hosts and not _is_address(name):
            raise Refusal(403, f"The host '{shorten(name)}' is not this server's. serve.hosts can name it.")
        if headers.get(b"origin", b"").decode("latin-1").lower() not in ("", f"http://{host}"):
            raise Refusal(403, "Requests from other origins are not allowed.")
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if not hmac.compare_digest(scheme.lower() + b" " + token.strip(), self._authorization):
            message = "Send the server's token as the API key."
            raise Refusal(401, message, "invalid_api_key", www_authenticate="Bearer")

    async def _route(self, scope: Json, headers: dict[bytes, bytes], receive: Receive, send: Send) -> None:
        path = scope["path"].rstrip("/")
        if path == "/v1/chat/completions":
            _require_method(scope, "POST")
            await self._complete(headers, receive, send)
        elif path == "/v1/models" or path.startswith("/v1/models/"):
            _require_method(scope, "GET")
            await self._server.host.refresh(thorough=False)
            await send_json(send, 200, await self._models(path.removeprefix("/v1/models").lstrip("/")))
        else:
            raise Refusal(404, "This server has /v1/chat/completions and /v1/models.", "unknown_url")

    async def _models(self, name: str) -> Json:
        if not name:
            return {"object": "list", "data": list(map(_model, offers.names(self._server)))}
        async with offers.conversation(self._server, offers.offer_for(self._server, name), {}):
            return _model(name)

    async def _complete(self, headers: dict[bytes, bytes], receive: Receive, send: Send) -> None:
        limit = self._server.settings["serve.queue"]
        if self._open_requests >= limit:
            message = f"The server has {limit} requests under way already (serve.queue)."
            raise Refusal(429, message, "rate_limit_exceeded", retry_after="1")
        self._open_requests += 1
        try:
            self._check_size(int(headers.get(b"content-length", 0)))
            if (body := await self._body(receive)) is None:
                return
            question = read_question(body, self._server.settings["serve.ignore"])
            if question.streams:
                await _while_connected(EventStream(self._server, question, send).run(), receive)
            else:
                await _while_connected(send_whole(self._server, question, send), receive)
        finally:
            self._open_requests -= 1

    async def _body(self, receive: Receive) -> bytes | None:
        """The whole body, or `None` if the client left before it was sent."""
        limit = asyncio.timeout(_LAST_UPLOADS_SECONDS if self._is_closing else _UPLOAD_PAUSE_SECONDS)
        try:
            async with limit:
                self._uploads.add(limit)
                return await self._read(receive, limit)
        except TimeoutError:
            raise Refusal(408, "The request's body did not arrive in time.", connection="close") from None
        finally:
            self._uploads.discard(limit)

    async def _read(self, receive: Receive, limit: asyncio.Timeout) -> bytes | None:
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message["body"]
            self._check_size(len(body))
            if not message["more_body"]:
                return bytes(body)
            if not self._is_closing:
                limit.reschedule(asyncio.get_running_loop().time() + _UPLOAD_PAUSE_SECONDS)
        return None

    def _check_size(self, size: int) -> None:
        try:
            self._server.inputs.check_size(size, "The request")
        except AiaError as error:
            raise Refusal(413, str(error), connection="close") from None


async def _while_connected(reply: Coroutine[Any, Any, None], receive: Receive) -> None:
    """Sends the reply. If the client leaves first, that cancels it, and its requests with it."""
    work = asyncio.create_task(reply)
    departure = asyncio.ensure_future(receive())
    try:
        await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
    finally:
        departure.cancel()
        if not work.done():
            await stop([work])
    if not work.cancelled():
        work.result()


def _is_address(host: str) -> bool:
    """Whether a host is an IP address. That is safe, since only a name can be made to lead here later."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _require_method(scope: Json, method: str) -> None:
    if scope["method"] != method:
        raise Refusal(405, f"This path takes {method}.", allow=method)


def _model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "aia"}
