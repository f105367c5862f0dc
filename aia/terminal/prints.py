"""What plugins and tools `print` while the terminal has live rows or a prompt on it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TextIO


class Prints:
    """Stands in for a stream. While the screen is busy it hands whole lines to `say`, from any thread."""

    def __init__(self, stream: TextIO, say: Callable[[str], None], is_busy: Callable[[], bool]) -> None:
        self._stream = stream
        self._say = say
        self._is_busy = is_busy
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
        if newline:
            self._say(lines)
        return len(text)

    def close(self) -> None:
        while self._unfinished:
            self._say(self._unfinished.popitem()[1])
