"""Piped input, with a word to the user if it stays silent."""

from __future__ import annotations

import asyncio
import os
import select
import stat
import sys

from aia.base.concurrency import in_thread
from aia.engine.session import Session


async def read_standard_input(session: Session) -> bytes:
    if sys.stdin is None or (stat.S_ISCHR(os.fstat(0).st_mode) and not sys.stdin.isatty()):
        return b""
    chunks: list[bytes] = []

    def read() -> None:
        size = 0
        # The caller may have left it non-blocking.
        while select.select([0], [], []) and (chunk := os.read(0, 1 << 20)):
            size += len(chunk)
            session.inputs.check_size(size, "Standard input")
            chunks.append(chunk)

    def explain() -> None:
        if not chunks:
            session.notice("Waiting for standard input. If there is none to send, add </dev/null.")

    reminder = asyncio.get_running_loop().call_later(1, explain)
    try:
        await in_thread(read)
    finally:
        reminder.cancel()
    return b"".join(chunks)
