"""The library's streams, over a process or over HTTP."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from aia import http_client, in_thread

from .definitions import Definition
from .process import Process, too_large


@asynccontextmanager
async def over_stdio(process: Process) -> AsyncIterator[Any]:
    """The streams of messages from and to a process that has started."""
    deliver, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, collect = anyio.create_memory_object_stream[SessionMessage](1000)

    async def read() -> None:
        with deliver, suppress(anyio.BrokenResourceError):
            while (line := await process.lines.get()) is not None:
                if message := _parsed(line):
                    await deliver.send(SessionMessage(message))

    async def write() -> None:
        with collect:
            async for each in collect:
                process.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode())

    async with anyio.create_task_group() as pumps:
        pumps.start_soon(read)
        pumps.start_soon(write)
        with incoming, outgoing:
            yield incoming, outgoing
        pumps.cancel_scope.cancel()


def _parsed(line: bytes) -> types.JSONRPCMessage | None:
    """The message in a line. An unreadable answer becomes an error, so that its request ends at once."""
    text = line.decode(errors="replace")
    with suppress(ValueError):
        return types.jsonrpc_message_adapter.validate_json(text, by_name=False)
    with suppress(ValueError, KeyError, RecursionError):
        data = json.loads(text)
        if "result" in data or "error" in data:
            return _error(data["id"], "The server's answer is not valid MCP.")
    return None


def _error(request: types.RequestId, message: str) -> types.JSONRPCError:
    return types.JSONRPCError(
        jsonrpc="2.0", id=request, error=types.ErrorData(code=types.PARSE_ERROR, message=message)
    )


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, limit: int) -> None:
        self._stream = stream
        self._limit = limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > self._limit:
                raise httpx2.RequestError(too_large(self._limit))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def over_http(
    definition: Definition,
    limit: int,
    auth: httpx2.Auth | None,
    on_response: Callable[[httpx2.Response], None],
) -> AsyncIterator[Any]:
    """A remote server's streams. `on_response` gets each HTTP status, which the library's errors omit."""

    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST" or definition.sse:
            on_response(response)
        if "event-stream" not in response.headers.get("content-type", ""):  # the library bounds each event
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream, limit)
            await response.aread()

    async def hurry_goodbye(request: httpx2.Request) -> None:
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx2.Timeout(1).as_dict()

    def server_client() -> httpx2.AsyncClient:
        return http_client(
            auth=auth,
            headers={"accept-encoding": "identity", **definition.headers},  # the limit counts bytes as sent
            timeout=None,  # each request has its own
            event_hooks={"request": [hurry_goodbye], "response": [note]},
        )

    client = await in_thread(server_client)  # it reads the trusted certificates
    if definition.sse:
        async with sse_client(
            definition.url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=limit
        ) as streams:
            yield streams
    else:
        transport = streamable_http_client(
            definition.url, http_client=client, max_sse_event_size=limit, keep_open_on_network_error=True
        )
        async with client, transport as streams:
            yield streams
