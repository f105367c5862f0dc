"""What plugins and tools `print` while the terminal has live rows or a prompt on it."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO


class Prints:
    """Stands in for a stream. While the screen is busy it hands whole lines to `say`, from any thread."""

    def __init__(self, stream: TextIO, say: Callable[[str], None], is_busy: Callable[[], bool]) -> None:
        self._stream, self._say, self._is_busy = stream, say, is_busy
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        self._unfinished: dict[int, str] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        thread = threading.get_ident()
        if not self._is_busy():  # so that the questions of `input` and of a debugger show at once
            self._stream.write(self._unfinished.pop(thread, "") + text)
            return len(text)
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
