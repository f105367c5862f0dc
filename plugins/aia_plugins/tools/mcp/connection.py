"""The connection to one server, through the `mcp` library."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from http.client import responses
from typing import Any

import httpx2
from mcp import (
    Client,
    ConnectionClosedError,
    MCPError,
    SessionNotFoundError,
    UrlElicitationRequiredError,
    types,
)
from mcp.client import MCPMessage, SendNext
from mcp.client.oauth import OAuthError
from mcp.client.subscriptions import SubscriptionLost
from pydantic import BaseModel, ValidationError

from aia import VERSION, AiaError, Session, describe, parallel, paused

from .definitions import Definition
from .offer import mended_tools
from .process import Process
from .questions import Callers
from .sign_in import Account
from .transports import over_http, over_stdio

_CHANGES = (types.ToolListChangedNotification, types.PromptListChangedNotification)
_MOST_PAGES = 1000
_PROBE_SECONDS = 2
_LIBRARY_ERRORS = ("Not Found", "Session terminated", "Server returned an error response")
_TRUST = " To trust your company's certificates, name their file in SSL_CERT_FILE."
_HINTS = dict.fromkeys((401, 403), " Check its bearer_token or headers.") | {
    404: " Check its url.",
    405: " Check its url, and whether it needs `type: sse`.",
}


class Connection:
    client: Client

    def __init__(
        self,
        session: Session,
        definition: Definition,
        callers: Callers,
        process: Process | None,
        *,
        handshake_only: bool,
    ) -> None:
        self.changed = asyncio.Event()
        """Set when the server says that its tools or prompts have changed."""
        self.fresh_until = math.inf
        """When its lists expire, if the server gives them a lifetime instead of announcing changes."""
        self.account: Account | None = None
        self._session = session
        self._definition = definition
        self._callers = callers
        self._process = process
        self._handshake_only = definition.sse or handshake_only
        self._status = 200
        self._unannounced: set[str] = set()
        """The lists whose changes come with no notice."""
        if definition.oauth:
            self.account = Account(definition, definition.oauth)
        if process:
            self._transport = over_stdio(process)
        else:
            auth = self.account.auth if self.account else None
            self._transport = over_http(definition, session.inputs.limit, auth, self._note)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        self.client = Client(
            self._transport,
            mode="legacy" if self._handshake_only else "auto",
            client_info=types.Implementation(name="aia", version=VERSION),
            message_handler=self._hear,
            elicitation_callback=self._elicit,
            middleware=[self._limit_probe, self._mend_tools],
            cache=None,
            validate_tool_results=False,  # the tool has run by then, and an error invites a repeat
        )
        async with self.client:
            if self.client.session.discover_result is None:  # before 2026, notices come unasked
                yield
                return
            subscribed = asyncio.Event()
            listening = asyncio.create_task(self._listen(subscribed))
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(subscribed.wait(), 1)
                yield
            finally:
                listening.cancel()

    @property
    def stale(self) -> bool:
        return self.changed.is_set() or self.fresh_until < time.monotonic()

    async def tools(self) -> list[dict[str, Any]]:
        self.fresh_until = math.inf
        if self.client.server_capabilities.tools is None:
            return []
        return list(map(_as_sent, await self._pages(self.client.list_tools, "tools")))

    async def prompts(self) -> list[dict[str, Any]]:
        if self.client.server_capabilities.prompts is None:
            return []
        return list(map(_as_sent, await self._pages(self.client.list_prompts, "prompts")))

    async def resources(self) -> list[types.Resource | types.ResourceTemplate]:
        if self.client.server_capabilities.resources is None:
            return []
        fixed, templates = await parallel(
            [
                self._pages(self.client.list_resources, "resources"),
                self._pages(self.client.list_resource_templates, "resource_templates"),
            ]
        )
        return [*fixed, *templates]

    def explain(self, error: BaseException) -> str:
        """What went wrong, worded to follow "MCP server NAME: "."""
        error = _innermost(error)
        if self.account and isinstance(error, OAuthError):
            return self.account.explain(error)
        if self._process and self._process.ended.is_set():
            return self._process.why_it_ended()
        if isinstance(cause := error.__cause__ or error, httpx2.TransportError):
            hint = _TRUST if "CERTIFICATE_VERIFY_FAILED" in str(cause) else ""
            return f"it cannot be reached: {str(cause) or type(cause).__name__}.{hint}"
        if isinstance(cause, httpx2.RequestError):
            return str(cause)
        if self._status > 400:
            from_server = isinstance(error, MCPError) and str(error) not in _LIBRARY_ERRORS
            detail = f" It says: {error}" if from_server else _HINTS.get(self._status, "")
            status = f"{self._status} {responses.get(self._status, '')}".strip()
            return f"it answered HTTP {status}.{detail}"
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            return f"its answer is not valid MCP: {'.'.join(map(str, first['loc']))}: {first['msg']}."
        return str(error) if isinstance(error, MCPError) else describe(error)

    def needs_sign_in(self, error: BaseException) -> bool:
        return bool(self.account and self.account.note_refusal(_innermost(error)))

    async def resolve_with_user(
        self, error: Exception, session: Session, clock: asyncio.Timeout | None
    ) -> bool:
        """Whether the server refused the request until the user did something, and that is now done."""
        if self.account and self.needs_sign_in(error):
            with paused(clock):
                return await self.account.offer_sign_in(session)
        pages = _pages_to_visit(error)
        for page in pages:
            if (await self._callers.elicit(page))["action"] != "accept":
                return False
        return bool(pages)

    @staticmethod
    def was_forgotten(error: BaseException) -> bool:
        """Whether the server no longer knows this session, and so has not run the request."""
        return isinstance(error, SessionNotFoundError)

    @staticmethod
    def was_closed(error: BaseException) -> bool:
        return isinstance(error, ConnectionClosedError)

    async def _pages(self, fetch: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
        items: list[Any] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            try:
                page = await fetch(cursor=cursor)
            except MCPError as error:
                if error.code == types.METHOD_NOT_FOUND:  # many servers declare more than they have
                    return items
                raise
            if field in self._unannounced:
                self.fresh_until = min(self.fresh_until, time.monotonic() + max(1, page.ttl_ms / 1000))
            if page.next_cursor is not None and page.next_cursor == cursor:  # it has just repeated a page
                return items
            items += getattr(page, field)
            if (cursor := page.next_cursor) is None:  # an empty text is a cursor like any other
                return items
        raise AiaError(f"its list of {field} has more than {_MOST_PAGES} pages.")

    async def _listen(self, subscribed: asyncio.Event) -> None:
        """Subscribes to changes of the lists. Without a subscription they are fetched as they expire."""
        offers = {
            "tools": self.client.server_capabilities.tools,
            "prompts": self.client.server_capabilities.prompts,
        }
        self._unannounced = set(offers)
        if announced := {name for name, offer in offers.items() if offer and offer.list_changed}:
            with suppress(MCPError, SubscriptionLost):
                async with self.client.listen(tools_list_changed=True, prompts_list_changed=True) as notices:
                    self._unannounced -= announced
                    subscribed.set()
                    async for _ in notices:
                        self.changed.set()
        self._unannounced = set(offers)
        self.fresh_until = 0
        subscribed.set()

    async def _hear(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self.changed.set()

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        return types.ElicitResult.model_validate(await self._callers.elicit(_as_sent(params)))

    async def _limit_probe(self, message: MCPMessage[Any], send: SendNext) -> dict[str, Any]:
        """Gives up early on `server/discover`, which some older stdio servers ignore."""
        if not (self._process and message.method == "server/discover"):
            return await send(message)
        try:
            return await asyncio.wait_for(send(message), _PROBE_SECONDS)
        except TimeoutError:  # the library falls back to the handshake
            raise MCPError(types.REQUEST_TIMEOUT, "No answer.") from None

    async def _mend_tools(self, message: MCPMessage[Any], send: SendNext) -> dict[str, Any]:
        """Mends a list of tools, all of which the library would refuse for a fault in one."""
        result = await send(message)
        if message.method == "tools/list" and isinstance(result.get("tools"), list):
            return {**result, "tools": mended_tools(self._session, self._definition, result["tools"])}
        return result

    def _note(self, response: httpx2.Response) -> None:
        self._status = response.status_code
        if self.account and (sent := response.request.headers.get("authorization")):
            self._session.secrets.add(sent.removeprefix("Bearer "), f"the token of {self._definition.name}")


def _as_sent(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(by_alias=True)


def _pages_to_visit(error: Exception) -> list[dict[str, Any]]:
    if isinstance(error, MCPError) and error.code == types.URL_ELICITATION_REQUIRED:
        with suppress(ValueError):
            return list(map(_as_sent, UrlElicitationRequiredError.from_error(error.error).elicitations))
    return []


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
