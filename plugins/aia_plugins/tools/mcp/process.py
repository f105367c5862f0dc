"""A stdio server's process.

The library can start one too, but only after its second of importing. It also keeps the exit status
to itself, reads lines of any length, and leaves the children of a server that exits by itself.
"""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Callable
from contextlib import suppress

from aia import AiaError

from .definitions import Definition

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_INHERITED = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "LC_ALL", "TMPDIR"),
    *(*_PROXIES, *map(str.lower, _PROXIES), "NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA", "UV_NATIVE_TLS"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)
_GRACE_SECONDS = 1.0


def too_large(limit: int) -> str:
    return f"it sent a message larger than {limit / 2**20:g} MB (limits.input_mb)."


class Process(asyncio.SubprocessProtocol):
    def __init__(self, limit: int, on_log: Callable[[str], None]) -> None:
        self.lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        """The messages that it sends. `None` follows the last."""
        self.ended = asyncio.Event()
        self._limit = limit
        self._on_log = on_log
        self._has_answered = False
        self._partial = bytearray()
        self._errors = b""
        self._junk = b""
        self._overflowed = False
        self._exited = asyncio.Event()
        self._transport: asyncio.SubprocessTransport | None = None

    async def start(self, definition: Definition) -> None:
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(definition.env)
        try:
            # In a session of its own, so that Ctrl+C spares it and its children can be found.
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *definition.command, env=env, cwd=definition.cwd, start_new_session=True
            )
        except (OSError, ValueError) as error:
            culprit = getattr(error, "filename", None) or definition.command[0]
            verb = "enter" if culprit == definition.cwd else "run"
            raise AiaError(f"cannot {verb} {culprit}: {getattr(error, 'strerror', error)}.") from None

    def write(self, message: bytes) -> None:
        if not self.ended.is_set():
            self._input.write(message + b"\n")

    async def stop(self) -> None:
        """Ends it and its children as the protocol asks: by closing its input, then SIGTERM, then SIGKILL."""
        if self._transport is None:
            return
        try:
            self._input.close()
            if self._has_answered and not self._overflowed:
                await self._wait_for_exit()
            self._signal(signal.SIGTERM)
            await self._wait_for_exit()
        finally:
            self._signal(signal.SIGKILL)
            await self._wait_for_exit()
            self._transport.close()

    def why_it_ended(self) -> str:
        if self._overflowed:
            return too_large(self._limit)
        status = self._transport.get_returncode() if self._transport else None
        if status is None:
            return f"it closed its output.{self.last_words()}"
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"it {how}.{self.last_words()}"

    def last_words(self) -> str:
        """The line of its log that most likely names the trouble, to end a sentence with."""
        lines = [line for line in self._errors.decode(errors="replace").splitlines() if line.strip()]
        errors = [line for line in lines if "error" in line.lower() and not line.startswith(" ")]
        if lines:
            return f" Its log says: {(errors or lines)[-1].strip()}"
        junk = self._junk.decode(errors="replace").strip()
        return f" It printed something that is not MCP: {junk}" if junk else ""

    # What asyncio calls

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._errors = (self._errors + data)[-8000:]
            self._on_log(data.decode(errors="replace").rstrip())
        elif not self.ended.is_set():
            first, *others = data.split(b"\n")
            self._partial += first
            if len(self._partial) > self._limit:
                self._overflowed = True
                self._end()
            elif others:
                for line in (bytes(self._partial), *others[:-1]):
                    self._take(line)
                self._partial = bytearray(others[-1])

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._end_soon()

    def process_exited(self) -> None:
        self._exited.set()
        self._end_soon()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end()

    def _take(self, line: bytes) -> None:
        if b'"jsonrpc"' in line and (start := line.find(b"{")) >= 0:
            self._has_answered = True
            self.lines.put_nowait(line[start:])  # a banner with no line end may stand before it
        elif line.strip():
            self._junk = line[:2000]

    def _end_soon(self) -> None:
        """Allows a moment for its last output, and no more, since a child may hold the pipes open."""
        asyncio.get_running_loop().call_later(0.2, self._end)

    def _end(self) -> None:
        self.ended.set()
        self.lines.put_nowait(None)

    @property
    def _input(self) -> asyncio.WriteTransport:
        pipe = self._transport and self._transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        return pipe

    async def _wait_for_exit(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), _GRACE_SECONDS)

    def _signal(self, number: int) -> None:
        assert self._transport
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._transport.get_pid(), number)
