"""One server's life: starting, serving, failing and starting again."""

from __future__ import annotations

import asyncio
import importlib
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from contextvars import Context
from typing import TYPE_CHECKING, Literal, TypeVar

from aia import (
    AiaError,
    Material,
    Session,
    Tool,
    ToolUse,
    counted,
    describe,
    in_thread,
    parallel,
    shorten,
)

from .content import tool_result
from .definitions import Definition
from .offer import Prompt, offered_prompts, offered_tools
from .process import Process
from .questions import Callers
from .secrets import without_its_secrets

if TYPE_CHECKING:
    from .connection import Connection
    from .sign_in import Account

T = TypeVar("T")
Request = Callable[["Connection"], Awaitable[T]]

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
        self.signing_in = False
        """Whether the user is about to sign in, and so needs no warning that the server wants it."""
        self.settled = asyncio.Event()
        """Set while it is not connecting."""
        self.tools: list[Tool] = []
        self.prompts: list[Prompt] = []
        self.instructions = ""
        self.account: Account | None = None
        self.uris: list[str] = []
        """Its resources as last listed, for completion."""
        self._session = session
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._listing = asyncio.Lock()
        self._callers = Callers(session, definition.name)

    def start(self) -> None:
        earlier = self.stop()
        self.state = "connecting"
        self.error = ""
        self.died = False
        self.awaited = True
        self.settled.clear()
        self._task = asyncio.create_task(self._run(earlier), context=Context())  # it outlives the turn

    def stop(self) -> asyncio.Task[None] | None:
        """Begins to stop the server. Returns the task that ends once it is gone."""
        if self._task and self.state in ("connecting", "connected"):  # else it is on its way out
            self._task.cancel()
        self._disconnect("off")
        return self._task

    async def ask(self, session: Session | None, request: Request[T]) -> T:
        """Makes a request, for a session if a user waits for it. Any failure is an `AiaError`."""
        try:
            async with asyncio.timeout(self._seconds) as clock:
                return await self._ask(session, request, clock)
        except TimeoutError:
            raise AiaError(f"MCP server {self.name}: no answer within {self._seconds:g} s.") from None

    @property
    def stale(self) -> bool:
        """Whether its lists are out of date, or are being fetched."""
        return self._listing.locked() or bool(self._connection and self._connection.stale)

    async def refresh(self) -> None:
        """Fetches its lists again if need be. If that fails, the old ones stay for a while."""
        async with self._listing:
            if (connection := self._connection) and connection.stale:
                try:
                    await self.ask(None, self._list)
                except AiaError as error:
                    connection.fresh_until = time.monotonic() + _RETRY_SECONDS
                    self._session.warn_once(str(error), error)
                except asyncio.CancelledError:
                    connection.changed.set()
                    raise

    async def _ask(self, session: Session | None, request: Request[T], clock: asyncio.Timeout | None) -> T:
        """Sends a request, and sends it again only if it was refused for a cause that is now gone."""
        with self._callers.waiting(session, clock) if session else nullcontext():
            connection = await self._connected()
            try:
                return await request(connection)
            except Exception as error:
                if connection.was_forgotten(error):
                    if connection is self._connection:
                        self.start()
                elif not (session and await connection.resolve_with_user(error, session, clock)):
                    raise self._failure(connection, error) from error
            connection = await self._connected()
            try:
                return await request(connection)
            except Exception as error:
                raise self._failure(connection, error) from error

    async def _connected(self) -> Connection:
        await self.settled.wait()
        if self._connection is None:
            raise AiaError(f"MCP server {self.name} is not running: {self.error or 'it was turned off.'}")
        return self._connection

    def _failure(self, connection: Connection, error: Exception) -> AiaError:
        reason = self._short(connection.explain(error), 2000)
        if self.definition.sse and connection.was_closed(error) and connection is self._connection:
            self.stop()  # its one stream is gone, and nothing else would tell
            self._fail(reason, died=True)
        return AiaError(f"MCP server {self.name}: {reason}")

    async def _run(self, earlier: asyncio.Task[None] | None) -> None:
        """Runs the server from start to end. The library wants one task to open and close a connection."""
        if earlier:
            await asyncio.wait([earlier])
        if self.definition.problem:
            return self._fail(self.definition.problem)
        # Some older servers exit at a first request that is not the handshake, so they get a second start.
        for handshake_only in (False, True):
            process = Process(self._session.inputs.limit, self._log) if self.definition.command else None
            try:
                if await self._serve(process, handshake_only=handshake_only):
                    return None
            finally:
                if process:
                    await process.stop()

    async def _serve(self, process: Process | None, *, handshake_only: bool) -> bool:
        """Connects, and serves until it fails. Returns `False` if the older handshake is worth a try."""
        connection = None
        task = asyncio.current_task()
        try:
            if process:
                await process.start(self.definition)  # it gets ready while the library is imported
            library = await in_thread(importlib.import_module, ".connection", __package__)
            connection = library.Connection(
                self._session, self.definition, self._callers, process, handshake_only=handshake_only
            )
            self.account = connection.account
            async with asyncio.timeout(self._seconds) as clock, connection.opened():
                await self._list(connection)
                clock.reschedule(None)
                self.instructions = connection.client.instructions or ""
                self._connection = connection
                self._mark_connected()
                await self._watch(connection, process)
        except Exception as error:
            if task is not self._task or self.state in ("off", "failed"):
                return True
            if process and process.ended.is_set() and self.state == "connecting" and not handshake_only:
                return False
            if connection:
                connection.needs_sign_in(error)
            if isinstance(error, TimeoutError):
                setting = "its timeout" if self.definition.timeout else "concurrency.mcp_timeout"
                reason = f"no answer within {self._seconds:g} s ({setting})."
                reason += process.last_words() if process else ""
            else:
                reason = connection.explain(error) if connection else describe(error)
            self._fail(reason, error, died=self.state == "connected")
        return True

    async def _watch(self, connection: Connection, process: Process | None) -> None:
        """Keeps the lists up to date, and raises when the process ends."""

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
            self.prompts = offered_prompts(await connection.prompts())
        except Exception as error:  # its tools are still of use
            reason = self._short(connection.explain(error))
            self._session.warn_once(f"MCP server {self.name} cannot list its prompts: {reason}", error)

    async def _call(self, name: str, use: ToolUse) -> Material:
        result = await self._ask(
            use.session, lambda connection: connection.client.call_tool(name, use.arguments), use.clock
        )
        if result.is_error:
            raise AiaError(tool_result(result).text or "The tool failed, and gave no reason.")
        return tool_result(result)

    def _mark_connected(self) -> None:
        self.state = "connected"
        self.settled.set()
        if self._session.interactive:
            self._session.notice(f"MCP server {self.name} connected: {counted(len(self.tools), 'tool')}")

    def _fail(self, reason: str, cause: BaseException | None = None, *, died: bool = False) -> None:
        self._disconnect("failed")
        self.error = self._short(reason)
        self.died = died
        again = "\nIt starts again with the next message." if died and self._session.interactive else ""
        if not self.signing_in:
            self._session.warn(f"MCP server {self.name} failed: {self.error}{again}", cause)

    def _disconnect(self, state: Literal["off", "failed"]) -> None:
        self.state = state
        self._connection = None
        self.tools = []
        self.prompts = []
        self.settled.set()

    def _log(self, text: str) -> None:
        if text and self._session.settings["flags.debug"]:
            self._session.notice(f"{self.name}: {without_its_secrets(self.definition, text)}")

    def _short(self, reason: str, width: int = 400) -> str:
        hidden = self._session.secrets.redact(without_its_secrets(self.definition, reason))
        return shorten(hidden, width)  # in this order, or half a key could show

    @property
    def _seconds(self) -> float:
        seconds: float = self.definition.timeout or self._session.settings["concurrency.mcp_timeout"]
        return seconds
