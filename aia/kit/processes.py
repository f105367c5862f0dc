"""Starting a program such that it can be ended with all that it starts."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from aia.base.errors import AiaError


@asynccontextmanager
async def process_group(
    arguments: Sequence[str], name: str, *, hint: str = "", always_end: bool = False, **options: Any
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A program in a group of its own, which is killed if the block fails or is cancelled.

    With `always_end` it is killed in any case. If it cannot start, the `AiaError` has its `name` and the
    `hint`. The options are those of `asyncio.create_subprocess_exec`.
    """
    try:
        process = await asyncio.create_subprocess_exec(*arguments, start_new_session=True, **options)
    except (OSError, ValueError) as error:
        raise AiaError(f"Cannot run {name}: {getattr(error, 'strerror', error)}. {hint}".strip()) from None
    failed = True
    try:
        yield process
        failed = False
    finally:
        if failed or always_end:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(TimeoutError):  # a child that left the group may hold the pipes open
                await asyncio.wait_for(process.communicate(), 0.1)
