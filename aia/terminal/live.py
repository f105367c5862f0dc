"""The rows at the foot of the terminal that are redrawn, and printing above them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TextIO

PROMPT = "Follow up (cntl-D or 'exit' to end) #=>"
# tmux takes an erasure from the top left corner for a `clear`, and copies the screen to its scrollback.
ERASE_DOWN = "\x1b[K\x1b7\x1b[C\x1b[J\x1b8"
_AT_ONCE = "\x1b[?2026h{}\x1b[?2026l"  # the terminal paints nothing in between, so nothing flickers
# A wide space wraps from the last column. Going down and up first keeps the bottom row from scrolling.
_WRAP_TO_NEXT_ROW = "\x1b[B\x1b[A\x1b[999C\u3000"
_CODES = {"bold": "1", "notice": "2", "warning": "33", "error": "31", "accent": "36", "good": "32"}


def is_dumb() -> bool:
    return os.environ.get("TERM") == "dumb"


def has_colour() -> bool:
    return not (os.environ.get("NO_COLOR") or is_dumb())


def styled(text: str, style: str) -> str:
    if style == "diff":
        from aia.terminal.diffs import line_styles

        return "\n".join(styled(line, its_style) for line, its_style in line_styles(text))
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style in _CODES and has_colour() else text


def terminal_size(stream: TextIO) -> tuple[int, int]:
    try:
        width, height = os.get_terminal_size(stream.fileno())
    except OSError:
        width = height = 0
    return width or 80, height or 24


def in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def discard_keys(terminal: TextIO) -> None:
    """What was typed and not read must not reach the shell."""
    import termios

    if in_foreground():
        with suppress(termios.error):
            termios.tcflush(terminal, termios.TCIFLUSH)


def last_rows(line: str, width: int, height: int) -> list[str]:
    """The end of one long line, cut into rows that fit."""
    width = max(width, 2)
    line = line[max(len(line) // width - height, 0) * width :].replace("\t", " ")
    if line.isascii():
        return [line[start : start + width] for start in range(0, len(line), width)][-height:]
    from rich.cells import chop_cells

    return chop_cells(line, width)[-height:]


def _up(rows: int) -> str:
    return f"\x1b[{rows}A" if rows else ""


class LiveRows:
    """Between drawings the cursor hides at the start of the first row.

    From there the rows can be erased without counting them, even once a resize has wrapped them anew.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._rows: Sequence[str] = ()
        self._echo_stopped = False

    @property
    def showing(self) -> bool:
        return bool(self._rows)

    def draw(self, rows: Sequence[str], above: str = "", *, stop_echo: bool = False) -> None:
        """Replaces the rows, after printing `above` for good. An echoed key would move the cursor."""
        if rows and not self._rows and not in_foreground():  # the foot of the screen is the shell's
            rows = []
        if not above and rows == self._rows:
            return
        if rows and stop_echo and not self._echo_stopped:
            self._echo_stopped = self._set_echo(on=False)
        elif not rows and self._echo_stopped:
            self._echo_stopped = False
            self._set_echo(on=True)
        erase = f"\r{ERASE_DOWN}" if self._rows else ""
        drawn = self._drawn(rows)
        self._rows = rows
        whole = erase + above + drawn
        self._stream.write(_AT_ONCE.format(whole) if erase else whole)
        self._stream.flush()

    def _drawn(self, rows: Sequence[str]) -> str:
        if not rows:
            return "\x1b[?25h" if self._rows else ""
        # With wrapping off a row stays one row, however wide its characters turn out to be.
        text = "\x1b[?7l" + "\n".join(f"\x1b[2K{row}" for row in rows) + "\x1b[?7h"
        return f"\x1b[?25l{self._slack(len(rows))}{text}\r{_up(len(rows) - 1)}"

    def _slack(self, rows: int) -> str:
        """Makes the empty rows below give way when the window is narrowed, as tmux does not by itself.

        It would keep them, and push the live rows into the scrollback, where they cannot be erased.
        But rows that wrap into one another are one line to it, and that line shrinks to nearly nothing.
        """
        if "TMUX" not in os.environ:
            return ""
        below = max(rows - 1, 1)
        room = "\n" * below + _up(below)
        return f"{room}\x1b7{_WRAP_TO_NEXT_ROW * terminal_size(self._stream)[1]}\x1b8"

    def _set_echo(self, *, on: bool) -> bool:
        """Whether that changed anything."""
        import termios

        with suppress(termios.error):
            mode = termios.tcgetattr(self._stream)
            if bool(mode[3] & termios.ECHO) != on:
                # Without NOFLSH, Ctrl+C would throw away a frame that is half sent.
                mode[3] &= ~(termios.ECHO | termios.NOFLSH)
                mode[3] |= termios.ECHO if on else termios.NOFLSH
                termios.tcsetattr(self._stream, termios.TCSANOW, mode)
                return True
        return False
