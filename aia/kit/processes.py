"""Starting a program such that it can be ended with all that it starts."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from typing import Any

from aia.base.errors import AiaError

_WATCHER = "read _; kill -s TERM -- -{0} && sleep 1 && kill -s KILL -- -{0}"


@asynccontextmanager
async def process_group(
    arguments: Sequence[str], name: str, *, hint: str = "", always_end: bool = False, **options: Any
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A program in a group of its own, which is killed if the block fails or is cancelled.

    With `always_end` it is killed in any case, even if AIA is. If it cannot start, the `AiaError` has its
    `name` and the `hint`. The options are those of `asyncio.create_subprocess_exec`.
    """
    try:
        process = await asyncio.create_subprocess_exec(*arguments, start_new_session=True, **options)
    except (OSError, ValueError) as error:
        raise AiaError(f"Cannot run {name}: {getattr(error, 'strerror', error)}. {hint}".strip()) from None
    failed = True
    try:
        with _watched(process.pid) if always_end else nullcontext():
            yield process
        failed = False
    finally:
        if failed or always_end:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(TimeoutError):  # a child that left the group may hold the pipes open
                await asyncio.wait_for(process.communicate(), 0.1)


@contextmanager
def _watched(group: int) -> Iterator[None]:
    """Has a shell end the group when its input closes, which happens only if AIA dies."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER.format(group)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()
