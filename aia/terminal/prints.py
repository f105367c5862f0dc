"""What plugins and tools `print` while the terminal has live rows or a prompt on it."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO


class Prints:
    """Stands in for a stream, and hands whole lines to the screen, from any thread."""

    def __init__(self, stream: TextIO, say: Callable[[str], None]) -> None:
        self._stream, self._say = stream, say
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        self._unfinished: dict[int, str] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        thread = threading.get_ident()
        lines, newline, rest = (self._unfinished.pop(thread, "") + text).rpartition("\n")
        if rest:
            self._unfinished[thread] = rest
        if newline and thread == self._loop_thread:
            self._say(lines)
        elif newline:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._say, lines)
        return len(text)

    def close(self) -> None:
        while self._unfinished:
            self._say(self._unfinished.popitem()[1])
