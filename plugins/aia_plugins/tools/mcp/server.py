"""One server's life: starting, serving, failing and starting again."""

from __future__ import annotations

import asyncio
import importlib
import time
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import TYPE_CHECKING, Literal, TypeVar

from aia import AiaError, Session, Tool, ToolUse, counted, describe, in_thread, parallel, shorten

from .content import result_text
from .definitions import Definition
from .offer import offered_tools
from .process import Process

if TYPE_CHECKING:
    from mcp import types

    from .connection import Connection

T = TypeVar("T")

_RETRY_SECONDS = 30


class Server:
    def __init__(self, session: Session, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.name
        self.state: Literal["off", "connecting", "connected", "failed"] = "off"
        self.error = ""
        self.died = False
        """Whether it failed after it had connected, so that another start is worth a try."""
        self.awaited = True
        """Whether a message waits for it to connect."""
        self.settled = asyncio.Event()
        """Set while it is not connecting."""
        self.tools: list[Tool] = []
        self.prompts: list[types.Prompt] = []
        self.uris: list[str] = []
        """Its resources as last listed, for completion."""
        self._session = session
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._listing = asyncio.Lock()

    def start(self) -> None:
        earlier = self.stop()
        self.state = "connecting"
        self.error = ""
        self.died = False
        self.awaited = True
        self.settled.clear()
        self._task = asyncio.create_task(self._live(earlier), context=Context())  # it outlives the turn

    def stop(self) -> asyncio.Task[None] | None:
        """Returns the task that ends once the server is gone."""
        if self._task and self.state in ("connecting", "connected"):  # else it is on its way out
            self._task.cancel()
        self._leave("off")
        return self._task

    async def ask(self, request: Callable[[Connection], Awaitable[T]], *, timed: bool = True) -> T:
        """Makes a request. Any failure is an `AiaError` that names the server."""
        seconds = self._seconds if timed else None
        try:
            async with asyncio.timeout(seconds):
                return await self._ask(request, may_reconnect=True)
        except TimeoutError:
            raise AiaError(f"MCP server {self.name}: no answer within {seconds:g} s.") from None

    @property
    def stale(self) -> bool:
        """Whether its lists are out of date, or are being fetched."""
        return self._listing.locked() or bool(self._connection and self._connection.stale)

    async def refresh(self) -> None:
        """Fetches its lists again if need be. If that fails, the old ones stay for a while."""
        async with self._listing:
            if (connection := self._connection) and connection.stale:
                try:
                    await self.ask(self._list)
                except AiaError as error:
                    connection.fresh_until = time.monotonic() + _RETRY_SECONDS
                    self._session.warn_once(str(error), error)
                except asyncio.CancelledError:
                    connection.changed.set()
                    raise

    async def _ask(self, request: Callable[[Connection], Awaitable[T]], *, may_reconnect: bool) -> T:
        await self.settled.wait()
        if (connection := self._connection) is None:
            raise AiaError(f"MCP server {self.name} is not running: {self.error or 'it was turned off.'}")
        try:
            return await request(connection)
        except Exception as error:
            if not (may_reconnect and connection.was_forgotten(error)):
                reason = self._short(connection.explain(error), 2000)
                if self.definition.sse and connection.was_closed(error) and connection is self._connection:
                    self.stop()  # its one stream is gone, and nothing else would tell
                    self._fail(reason, died=True)
                raise AiaError(f"MCP server {self.name}: {reason}") from error
        if connection is self._connection:
            self.start()
        return await self._ask(request, may_reconnect=False)

    async def _live(self, earlier: asyncio.Task[None] | None) -> None:
        """The library needs one task to open and close a connection, and this is it."""
        if earlier:
            await asyncio.wait([earlier])
        if self.definition.problem:
            return self._fail(self.definition.problem)
        # Some older servers exit at a first request that is not the handshake, so they get a second start.
        for handshake_only in (self.definition.sse, True):
            process = Process(self._session.inputs.limit, self._log) if self.definition.command else None
            try:
                if await self._serve(process, handshake_only=handshake_only):
                    return None
            finally:
                if process:
                    await process.stop()

    async def _serve(self, process: Process | None, *, handshake_only: bool) -> bool:
        """Whether that is the end of it, or the handshake alone is worth a try."""
        connection = None
        task = asyncio.current_task()
        try:
            if process:
                await process.start(self.definition)  # it starts up while the library loads
            library = await in_thread(importlib.import_module, ".connection", __package__)
            connection = library.Connection(self.definition, process, self._session.inputs.limit)
            async with (
                asyncio.timeout(self._seconds) as clock,
                connection.opened(handshake_only=handshake_only),
            ):
                await self._list(connection)
                clock.reschedule(None)
                self._arrive(connection)
                await self._watch(connection, process)
        except Exception as error:
            if task is not self._task or self.state in ("off", "failed"):
                return True
            if process and process.ended.is_set() and self.state == "connecting" and not handshake_only:
                return False
            if isinstance(error, TimeoutError):
                setting = "its timeout" if self.definition.timeout else "concurrency.mcp_timeout"
                reason = f"no answer within {self._seconds:g} s ({setting})."
                reason += process.last_words() if process else ""
            else:
                reason = connection.explain(error) if connection else describe(error)
            self._fail(reason, error, died=self.state == "connected")
        return True

    async def _watch(self, connection: Connection, process: Process | None) -> None:
        """Raises when the process ends."""

        async def follow_changes() -> None:
            while True:
                await connection.changed.wait()
                await self.refresh()
                await asyncio.sleep(1)  # some servers announce a change whenever they are asked

        async def notice_end() -> None:
            await (process.ended if process else asyncio.Event()).wait()
            raise AiaError("it ended.")

        await parallel([follow_changes(), notice_end()])

    async def _list(self, connection: Connection) -> None:
        connection.changed.clear()
        self.tools = offered_tools(self._session, self.definition, await connection.tools(), self._call)
        try:
            self.prompts = await connection.prompts()
        except Exception as error:  # its tools are still of use
            reason = self._short(connection.explain(error))
            self._session.warn_once(f"MCP server {self.name} cannot list its prompts: {reason}", error)

    async def _call(self, name: str, use: ToolUse) -> str:
        result = await self.ask(
            lambda connection: connection.client.call_tool(name, use.arguments), timed=False
        )
        if result.is_error:
            raise AiaError(result_text(result) or "The tool failed, and gave no reason.")
        return result_text(result)

    def _arrive(self, connection: Connection) -> None:
        self.state = "connected"
        self._connection = connection
        self.settled.set()
        if self._session.interactive:
            self._session.notice(f"MCP server {self.name} connected: {counted(len(self.tools), 'tool')}")

    def _fail(self, reason: str, cause: BaseException | None = None, *, died: bool = False) -> None:
        self._leave("failed")
        self.error = self._short(reason)
        self.died = died
        again = "\nIt starts again with the next message." if died and self._session.interactive else ""
        self._session.warn(f"MCP server {self.name} failed: {self.error}{again}", cause)

    def _leave(self, state: Literal["off", "failed"]) -> None:
        self.state = state
        self._connection = None
        self.tools = []
        self.prompts = []
        self.settled.set()

    def _log(self, text: str) -> None:
        if text and self._session.settings["flags.debug"]:
            self._session.notice(f"{self.name}: {text}")

    def _short(self, reason: str, width: int = 400) -> str:
        return shorten(self._session.secrets.redact(reason), width)  # in this order, or half a key could show

    @property
    def _seconds(self) -> float:
        seconds: float = self.definition.timeout or self._session.settings["concurrency.mcp_timeout"]
        return seconds
