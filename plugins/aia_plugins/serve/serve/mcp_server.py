"""--serve-mcp: the protocol's side of listing tools and calling them."""

from __future__ import annotations

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from typing import Any

from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from aia import (
    VERSION,
    AiaError,
    Incomplete,
    Progress,
    Session,
    TurnEvent,
    WorkEnded,
    WorkStarted,
    describe,
    in_thread,
    stop,
)
from aia_plugins.serve._shared import reloads

from . import mcp_prompts, mcp_tools, offers, server_state

_QUIET_SECONDS = 5


async def serve(session: Session) -> None:
    await offers.check_config(session)
    mcp_prompts.load_all(session)
    tools = _Tools(session)
    server: Server[Any] = Server(
        "aia",
        version=VERSION,
        on_list_tools=tools.list,
        on_call_tool=tools.call,
        on_list_prompts=lambda context, _: mcp_prompts.listing(session),
        on_get_prompt=lambda context, params: mcp_prompts.rendered(session, params),
        on_subscriptions_listen=ListenHandler(tools.changes),
    )
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    session.background(tools.announce_changes())
    wire: Any = _Wire(session)
    async with stdio_server(wire, wire) as (incoming, outgoing):
        await server.run(incoming, outgoing, options)


class _Wire:
    """Standard input and output. The library's reader cannot be cancelled, and its output is diverted."""

    def __init__(self, session: Session) -> None:
        self._session = session
        session.screen.redact = str  # a change to a message could break its JSON

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await in_thread(sys.stdin.buffer.readline, 2 * self._session.inputs.limit):
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._session.screen.write(text)

    async def flush(self) -> None:
        """Does nothing, since `write` flushes."""


class _Tools:
    def __init__(self, server: Session) -> None:
        self.changes = InMemorySubscriptionBus()
        self._server = server
        self._client: Any = None
        self._open_calls = 0

    async def list(self, context: Any, params: object) -> types.ListToolsResult:
        self._client = context
        server = self._server
        await server.host.refresh(thorough=False)
        tools = mcp_tools.served_tools(server).values()
        read_only = all(tool.read_only for tool in tools) and not await offers.can_change_things(server)
        server_state(server).promised_read_only = read_only
        hints = types.ToolAnnotations(
            read_only_hint=read_only,
            destructive_hint=not read_only,
            open_world_hint=True,  # the prompt goes to the models' providers
        )
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=dict(tool.parameters),
                annotations=hints,
            )
            for tool in tools
        ]
        return types.ListToolsResult(tools=listed)

    async def announce_changes(self) -> None:
        """Tells the client when a reload adds or removes a tool."""
        server = self._server
        known = mcp_tools.served_tools(server).keys()
        async for _ in reloads(server):
            if (names := mcp_tools.served_tools(server).keys()) != known:
                known = names
                await self.changes.publish(ToolsListChanged())
                if self._client:  # one that speaks an earlier version of MCP has no subscription
                    await self._client.session.send_tool_list_changed()

    async def call(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        progress = _Progress(context)
        reporting = asyncio.create_task(progress.report())
        self._open_calls += 1
        try:
            result = await self._result(params.name, params.arguments or {}, progress)
        except Exception as error:
            partial = [error.text] if isinstance(error, Incomplete) else []
            reason = self._server.secrets.redact(describe(error))
            return types.CallToolResult(content=_texts(*partial, reason), is_error=True)
        finally:
            self._open_calls -= 1
            await stop([reporting])
        if isinstance(result, str):
            return types.CallToolResult(content=_texts(result, *progress.remarks))
        content = _texts(json.dumps(result, ensure_ascii=False), *progress.remarks)
        return types.CallToolResult(content=content, structured_content=result)

    async def _result(self, name: str, arguments: dict[str, Any], progress: _Progress) -> Any:
        server = self._server
        if self._open_calls > server.settings["serve.queue"]:
            raise AiaError("The server has too many calls under way (serve.queue).")
        await server.host.refresh(thorough=False)
        return await mcp_tools.call(server, name, arguments, progress.hear, progress.tell)


def _texts(*texts: str) -> list[types.ContentBlock]:
    return [types.TextContent(text=text) for text in texts]


class _Progress:
    """Tells the client what is being done, and at least every few seconds that it goes on."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._warnings: list[str] = []
        self._last_notices: list[str] = []
        """The notices since the last robot ended its work, such as the list of sources."""

    @property
    def remarks(self) -> list[str]:
        """What belongs beside the result."""
        return [*self._warnings, *self._last_notices]

    def hear(self, event: TurnEvent) -> None:
        if isinstance(event, Progress):
            self._lines.put_nowait(event.text.strip())
        elif isinstance(event, WorkStarted):
            self._lines.put_nowait(f"{event.origin.robot} [{event.origin.model}] is at work")
        elif isinstance(event, WorkEnded):
            self._last_notices.clear()

    def tell(self, text: str, is_warning: bool) -> None:
        (self._warnings if is_warning else self._last_notices).append(text)
        self._lines.put_nowait(text)

    async def report(self) -> None:
        count = 0
        while True:
            try:
                async with asyncio.timeout(_QUIET_SECONDS):
                    line = await self._lines.get()
            except TimeoutError:
                line = "Still working"
            count += 1
            await self._context.session.report_progress(count, message=line)
