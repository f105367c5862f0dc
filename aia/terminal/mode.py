"""The terminal's mode during a chat, when no key is echoed but by AIA."""

from __future__ import annotations

import select
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from aia.base.tty import terminal_path
from aia.terminal.live import is_dumb


class TerminalMode:
    def __init__(self, terminal: TextIO) -> None:
        self.source: TextIO = sys.stdin
        """Where the keys come from."""
        if not (sys.stdin and sys.stdin.isatty()):
            self.source = open(terminal_path(), encoding="utf-8")  # noqa: SIM115
        self._terminal = terminal
        self._as_found: list[Any] | None = None

    @property
    def has_keys(self) -> bool:
        return bool(select.select([self.source], [], [], 0)[0])

    def hold_keys(self, *, signals: bool) -> None:
        """Keys wait to be read, unseen. With `signals`, Ctrl+C stops even code that blocks."""
        with suppress(termios.error, OSError):  # the terminal has been closed
            self._as_found = self._as_found or termios.tcgetattr(self.source)
            mode = termios.tcgetattr(self.source)
            mode[0] &= ~termios.ICRNL
            mode[3] &= ~(termios.ECHO | termios.ICANON | termios.ISIG)
            mode[3] |= termios.NOFLSH  # or Ctrl+C throws away a frame that is half sent
            if signals:
                mode[3] |= termios.ISIG
            mode[6][termios.VMIN] = 1
            mode[6][termios.VTIME] = 0
            self._set(mode, "\x1b[?2004h")

    def restore(self) -> None:
        if self._as_found:
            with suppress(termios.error, OSError):
                self._set(self._as_found, "\x1b[?2004l")
            self._as_found = None

    @contextmanager
    def released(self) -> Iterator[None]:
        was_holding = self._as_found is not None
        self.restore()
        try:
            yield
        finally:
            if was_holding:
                self.hold_keys(signals=True)

    def _set(self, mode: list[Any], paste_brackets: str) -> None:
        termios.tcsetattr(self.source, termios.TCSANOW, mode)
        if not is_dumb():
            self._terminal.write(paste_brackets)
            self._terminal.flush()
