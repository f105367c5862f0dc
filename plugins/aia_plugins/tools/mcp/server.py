"""One server's life: starting, serving, failing and starting again."""

from __future__ import annotations

import asyncio
import importlib
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from contextvars import Context
from typing import TYPE_CHECKING, Any, Literal, TypeVar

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
from .greeting import Greeting, greet, whole_list
from .offer import Prompt, mended_tools, offered_prompts, offered_tools
from .process import Process
from .questions import Callers
from .secrets import without_its_secrets

if TYPE_CHECKING:
    from .connection import Connection
    from .sign_in import Account

T = TypeVar("T")
Request = Callable[["Connection"], Awaitable[T]]

_RETRY_SECONDS = 30
_HEAD_START_SECONDS = 0.3
"""How long the library's import leaves the processor to the first message, unless it is needed sooner."""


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
        self._library_needed = asyncio.Event()
        self._library_done = asyncio.Event()
        """Set once the library has the connection, or never will."""

    def start(self) -> None:
        earlier = self.stop()
        self.state = "connecting"
        self.error = ""
        self.died = False
        self.awaited = True
        self.settled.clear()
        self._library_needed.clear()
        self._library_done.clear()
        self._task = asyncio.create_task(self._live(earlier), context=Context())  # it outlives the turn

    def stop(self) -> asyncio.Task[None] | None:
        """Returns the task that ends once the server is gone."""
        if self._task and self.state in ("connecting", "connected"):  # else it is on its way out
            self._task.cancel()
        self._leave("off")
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
        """A request is sent again only if the server has refused to run it, and that has been put right."""
        with self._callers.waiting(session, clock) if session else nullcontext():
            connection = await self._connected()
            try:
                return await request(connection)
            except Exception as error:
                if connection.was_forgotten(error):
                    if connection is self._connection:
                        self.start()
                elif not (session and await connection.put_right(error, session, clock)):
                    raise self._failure(connection, error) from error
            connection = await self._connected()
            try:
                return await request(connection)
            except Exception as error:
                raise self._failure(connection, error) from error

    async def _connected(self) -> Connection:
        self._library_needed.set()
        await self._library_done.wait()
        if self._connection is None:
            raise AiaError(f"MCP server {self.name} is not running: {self.error or 'it was turned off.'}")
        return self._connection

    def _failure(self, connection: Connection, error: Exception) -> AiaError:
        reason = self._short(connection.explain(error), 2000)
        if self.definition.sse and connection.was_closed(error) and connection is self._connection:
            self.stop()  # its one stream is gone, and nothing else would tell
            self._fail(reason, died=True)
        return AiaError(f"MCP server {self.name}: {reason}")

    async def _live(self, earlier: asyncio.Task[None] | None) -> None:
        """The library needs one task to open and close a connection, and this is it."""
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
        """Whether that is the end of it, or the handshake alone is worth a try."""
        connection = None
        task = asyncio.current_task()
        try:
            greeting = await self._greet(process, handshake_only=handshake_only) if process else None
            library = await in_thread(importlib.import_module, ".connection", __package__)
            connection = library.Connection(self._session, self.definition, self._callers, process, greeting)
            self.account = connection.account
            async with asyncio.timeout(self._seconds) as clock, connection.opened():
                await self._list(connection)
                clock.reschedule(None)
                self.instructions = connection.client.instructions or ""
                self._connection = connection
                self._library_done.set()
                self._arrive()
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

    async def _greet(self, process: Process, *, handshake_only: bool) -> Greeting | None:
        """Starts the process, and offers its tools before the library has loaded."""
        await process.start(self.definition)
        loading = asyncio.create_task(self._load_library())
        try:
            async with asyncio.timeout(self._seconds):
                greeting = await greet(process, handshake_only=handshake_only)
            if greeting and await self._list_early(process, greeting):
                self._arrive()
                await loading
            return greeting
        finally:
            loading.cancel()

    async def _load_library(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._library_needed.wait(), _HEAD_START_SECONDS)
        await in_thread(importlib.import_module, ".connection", __package__)

    async def _list_early(self, process: Process, greeting: Greeting) -> bool:
        """Whether it worked. Anything slow or unusual is left to the library."""
        with suppress(Exception):
            async with asyncio.timeout(_HEAD_START_SECONDS):
                tools = await whole_list(process, greeting, "tools")
                prompts = await whole_list(process, greeting, "prompts")
            self.prompts = offered_prompts(prompts)
            self._offer(mended_tools(self._session, self.definition, tools))
            self.instructions = str(greeting.answer.get("instructions") or "")
            return True
        return False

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
        self._offer(await connection.tools())
        try:
            self.prompts = offered_prompts(await connection.prompts())
        except Exception as error:  # its tools are still of use
            reason = self._short(connection.explain(error))
            self._session.warn_once(f"MCP server {self.name} cannot list its prompts: {reason}", error)

    def _offer(self, tools: list[dict[str, Any]]) -> None:
        self.tools = offered_tools(self._session, self.definition, tools, self._call)

    async def _call(self, name: str, use: ToolUse) -> Material:
        result = await self._ask(
            use.session, lambda connection: connection.client.call_tool(name, use.arguments), use.clock
        )
        if result.is_error:
            raise AiaError(tool_result(result).text or "The tool failed, and gave no reason.")
        return tool_result(result)

    def _arrive(self) -> None:
        if self.state == "connected":
            return
        self.state = "connected"
        self.settled.set()
        if self._session.interactive:
            self._session.notice(f"MCP server {self.name} connected: {counted(len(self.tools), 'tool')}")

    def _fail(self, reason: str, cause: BaseException | None = None, *, died: bool = False) -> None:
        self._leave("failed")
        self.error = self._short(reason)
        self.died = died
        again = "\nIt starts again with the next message." if died and self._session.interactive else ""
        if not self.signing_in:
            self._session.warn(f"MCP server {self.name} failed: {self.error}{again}", cause)

    def _leave(self, state: Literal["off", "failed"]) -> None:
        self.state = state
        self._connection = None
        self.tools = []
        self.prompts = []
        self.settled.set()
        self._library_done.set()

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
