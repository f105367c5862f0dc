"""Ctrl+Z, after which the shell must find its terminal as it left it."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from aia.terminal.live import in_foreground


@contextmanager
def tidy_at_ctrl_z(
    is_untidy: Callable[[], bool], released: Callable[[], AbstractContextManager[None]]
) -> Iterator[None]:
    """For the block, a process that `is_untidy` stops only inside `released`."""
    loop = asyncio.get_running_loop()
    before = signal.getsignal(signal.SIGTSTP)

    def suspend() -> None:
        with released() if in_foreground() else nullcontext():
            _stop_until_continued()

    def on_ctrl_z(number: int, frame: object) -> None:
        if is_untidy():
            loop.call_soon_threadsafe(suspend)
        else:
            _stop_until_continued()

    if before == signal.SIG_DFL:
        signal.signal(signal.SIGTSTP, on_ctrl_z)
    try:
        yield
    finally:
        signal.signal(signal.SIGTSTP, before)


def _stop_until_continued() -> None:
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, handler)
