"""Running a program within limits of time and output. Nothing in its process group outlives it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, Literal

from aia import process_group, stop

Ending = int | Literal["time", "flood"]
"""An exit status, or the limit at which it was stopped."""


class Output(asyncio.Protocol):
    """The first `head` and the last `tail` bytes of what a program prints."""

    def __init__(self, head: int, tail: int, most: int, watch: Callable[[bytes], None] | None = None) -> None:
        self.head = bytearray()
        self.tail = bytearray()
        self.size = 0
        self.flooded = asyncio.Event()
        self.closed = asyncio.Event()
        self._head_size = head
        self._tail_size = tail
        self._most = most
        self._watch = watch

    def data_received(self, data: bytes) -> None:
        room = self._head_size - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[: max(0, len(self.tail) - self._tail_size)]
        self.size += len(data)
        if self._watch:
            self._watch(data)
        if self.size > self._most:
            self.flooded.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    @property
    def text(self) -> str:
        left_out = self.size - len(self.head) - len(self.tail)
        gap = f"\n[… {left_out:,} bytes left out …]\n" if left_out else ""
        return (self.head + gap.encode() + self.tail).decode(errors="replace").replace("\0", "\\0")


async def execute(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    output: Output,
    seconds: float,
    errors: IO[bytes] | None = None,
) -> Ending:
    """Its standard error joins the output, unless `errors` takes it."""
    # With a pipe of asyncio's own, `wait` would last for as long as a child in the background held it open.
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as source, open(writing, "wb", 0) as sink:
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: output, source)
        streams: dict[str, Any] = {
            "stdin": asyncio.subprocess.DEVNULL,
            "stdout": sink,
            "stderr": errors or sink,
        }
        group = process_group(
            arguments, arguments[0], always_end=True, env=environment, cwd=folder, **streams
        )
        with closing(pipe):
            async with group as process:
                sink.close()
                ending = await _ending(process, output, seconds)
            with suppress(TimeoutError):  # a child that left the group may hold the pipe open
                await asyncio.wait_for(output.closed.wait(), 0.15)
    return ending


async def _ending(process: asyncio.subprocess.Process, output: Output, seconds: float) -> Ending:
    waits = [asyncio.create_task(process.wait()), asyncio.create_task(output.flooded.wait())]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await stop(waits)
    if output.flooded.is_set():
        return "flood"
    return "time" if process.returncode is None else process.returncode
