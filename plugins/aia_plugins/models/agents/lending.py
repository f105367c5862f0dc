"""Lends a request's tools to an agent, as an MCP server on the loopback that runs none of them itself."""

from __future__ import annotations

import asyncio
import base64
import json
import secrets
import socket
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from aia import VERSION, Message, Tool, ToolCall, stop

from .recipes import SERVER

_LONGEST_NAME = 52
"""Agents put the server's name before a tool's, and models take 64 characters."""
_KEPT_WHOLE = {"anthropic/maxResultSizeChars": 500_000}
"""Or Claude puts a long result in a file, which it then has no tool to read."""
_ENDED = Message("tool", "The user has ended this answer. Call no more tools.", error="Ended.")


class Loan:
    """The tools of one session of an agent. Each call is held open until `answer` has its result."""

    def __init__(self, tools: Sequence[Tool], url: str) -> None:
        self.tools = {_short(tool.name): tool for tool in tools}
        self.authorization = f"Bearer {secrets.token_hex(24)}"
        headers = [{"name": "Authorization", "value": self.authorization}]
        self.server = {"type": "http", "name": SERVER, "url": url, "headers": headers}
        self.listed = asyncio.Event()
        self.on_call: Callable[[ToolCall], None] | None = None
        self.held: dict[str, asyncio.Future[Message]] = {}
        """By their ids. One that the agent has stopped waiting for is cancelled."""

    async def call(self, name: str, arguments: dict[str, Any]) -> Message:
        if not self.on_call:
            return _ENDED
        name = self.tools[name].name if name in self.tools else name
        call = ToolCall(f"call_{secrets.token_hex(8)}", name, json.dumps(arguments, ensure_ascii=False))
        self.held[call.id] = asyncio.Future()
        self.on_call(call)
        return await self.held[call.id]

    def answer(self, result: Message) -> None:
        self.held.pop(result.call_id).set_result(result)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they stay the command's


class Lender:
    """One server for all loans, which it tells apart by their tokens."""

    def __init__(self) -> None:
        self._loans: dict[str, Loan] = {}
        mcp: Server[Any] = Server(SERVER, version=VERSION, on_list_tools=self._list, on_call_tool=self._call)
        self._manager = StreamableHTTPSessionManager(mcp, stateless=True)
        config = uvicorn.Config(
            self._take_request,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=3600,  # or a call could meet a closing socket
        )
        self._server = _Server(config)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._serving = asyncio.create_task(self._serve())

    def lend(self, tools: Sequence[Tool]) -> Loan:
        loan = Loan(tools, f"http://127.0.0.1:{self._listener.getsockname()[1]}/mcp")
        self._loans[loan.authorization] = loan
        return loan

    def take_back(self, loan: Loan) -> None:
        self._loans.pop(loan.authorization, None)
        loan.on_call = None
        for result in loan.held.values():
            if not result.done():
                result.set_result(_ENDED)

    async def aclose(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        await self._serving

    async def _serve(self) -> None:
        with self._listener:
            async with self._manager.run():
                await self._server.serve([self._listener])
                await stop(list(self._server.server_state.tasks))

    async def _take_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        if dict(scope["headers"]).get(b"authorization", b"").decode("latin-1") not in self._loans:
            await Response(status_code=403)(scope, receive, send)  # a 401 would start a sign-in
        elif scope["method"] != "POST":
            await Response(status_code=405)(scope, receive, send)  # there is no stream of its own
        else:
            await self._manager.handle_request(scope, receive, send)

    async def _list(self, context: Any, params: object) -> types.ListToolsResult:
        loan = self._loans[context.request.headers["authorization"]]
        loan.listed.set()
        return types.ListToolsResult(tools=[_listed(name, tool) for name, tool in loan.tools.items()])

    async def _call(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        loan = self._loans[context.request.headers["authorization"]]
        result = await loan.call(params.name, params.arguments or {})
        return types.CallToolResult(content=list(_content(result)), is_error=bool(result.error))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}_{zlib.crc32(name.encode()):08x}"


def _listed(name: str, tool: Tool) -> types.Tool:
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema={"type": "object", **tool.parameters},
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
        _meta=_KEPT_WHOLE,
    )


def _content(result: Message) -> Iterator[types.ContentBlock]:
    yield types.TextContent(text=result.text)
    for file in result.attachments:
        if file.media_type.startswith("image/"):
            yield types.ImageContent(data=base64.b64encode(file.data).decode(), mime_type=file.media_type)
        else:
            yield types.TextContent(text=f"[{file.name} is {file.media_type}, which cannot be shown.]")
