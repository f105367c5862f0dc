"""--serve-mcp: a tool to ask any model or crew, one for each mode, and the prompts that the user lists."""

from __future__ import annotations

import asyncio
import re
import sys
from collections.abc import AsyncIterator
from typing import Any

from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from aia import VERSION, AiaError, Incomplete, Material, Mode, Piece, Session, describe, in_thread, stop

from . import mcp_prompts, offers

_ASK = "Ask another model, or several at once, for an answer or a second opinion. They see only the prompt."
_ARGUMENTS = {
    "type": "object",
    "properties": {
        "prompt": {"type": "string", "description": "The question, with all the text and code that it needs"},
        "models": {
            "type": "string",
            "description": "Such as `gpt` or `gpt,sonnet`. By default, the server's own.",
        },
    },
    "required": ["prompt"],
    "additionalProperties": False,
}
_POLL_SECONDS = 0.5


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
        """`write` has done it."""


class _Tools:
    def __init__(self, server: Session) -> None:
        self.changes = InMemorySubscriptionBus()
        self._server = server
        self._client: Any = None
        self._in_hand = 0

    def _modes(self) -> dict[str, Mode]:
        """The served modes, under names that a tool can have."""
        modes = offers.served_modes(self._server).values()
        by_name = {re.sub(r"[^A-Za-z0-9_-]", "_", mode.name): mode for mode in modes}
        return {"ask_mode" if name == "ask" else name: mode for name, mode in by_name.items()}

    async def list(self, context: Any, params: object) -> types.ListToolsResult:
        self._client = context
        await self._server.host.refresh(thorough=False)
        named = ", ".join(self._server.settings["serve.models"])
        descriptions = {"ask": f"{_ASK} These can stand for `models` too: {named}." if named else _ASK}
        descriptions |= {name: mode.help for name, mode in self._modes().items()}
        tools = [
            types.Tool(name=n, description=text, input_schema=_ARGUMENTS) for n, text in descriptions.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def announce_changes(self) -> None:
        """Tells the client when a mode comes or goes."""
        known = self._modes().keys()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await self._server.host.refresh(thorough=False)
            if self._modes().keys() != known:
                known = self._modes().keys()
                await self.changes.publish(ToolsListChanged())
                if self._client:  # one that speaks an earlier version of MCP has no subscription
                    await self._client.session.send_tool_list_changed()

    async def call(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        progress = _Progress(context)
        reporting = asyncio.create_task(progress.report())
        self._in_hand += 1
        try:
            texts = [await self._answer(params.name, params.arguments or {}, progress)]
            failed = False
        except Exception as error:
            texts = [error.text] if isinstance(error, Incomplete) else []
            texts.append(self._server.secrets.redact(describe(error)))
            failed = True
        finally:
            self._in_hand -= 1
            await stop([reporting])
        texts += [] if failed else progress.warnings
        return types.CallToolResult(content=[types.TextContent(text=text) for text in texts], is_error=failed)

    async def _answer(self, tool: str, arguments: dict[str, Any], progress: _Progress) -> str:
        server = self._server
        prompt = arguments.get("prompt")
        models = arguments.get("models") or ""
        if (
            not isinstance(prompt, str)
            or not isinstance(models, str)
            or arguments.keys() - {"prompt", "models"}
        ):
            raise AiaError("Give `prompt` as text, and optionally `models` as text.")
        if self._in_hand > server.settings["serve.queue"]:
            raise AiaError("The server has too many calls in hand (serve.queue).")
        server.inputs.check_size(len(prompt), "The prompt")
        await server.host.refresh(thorough=False)
        if tool == "ask":
            offer = offers.offer_for(server, models or offers.OWN_CREW)
        else:
            modes = self._modes()
            offer = offers.mode_offer(server, modes[tool].name if tool in modes else tool, models)
        async with offers.conversation(server, offer, {}, progress.warn) as session:
            return await session.ask(Material(prompt), mode=offer.mode, on_piece=progress.hear)


class _Progress:
    """Tells the client what is being done, and at least every few seconds that it goes on."""

    def __init__(self, context: Any) -> None:
        self.warnings: list[str] = []
        self._context = context
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._parts: set[int] = set()

    def hear(self, piece: Piece) -> None:
        if piece.kind == "progress":
            self._lines.put_nowait(piece.text.strip())
        elif piece.part not in self._parts:
            self._parts.add(piece.part)
            self._lines.put_nowait(f"{piece.robot} [{piece.model}] is writing")

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self._lines.put_nowait(text)

    async def report(self) -> None:
        count = 0
        while True:
            try:
                async with asyncio.timeout(5):
                    line = await self._lines.get()
            except TimeoutError:
                line = "Still working"
            count += 1
            await self._context.session.report_progress(count, message=line)
