"""The rows at the foot of the terminal that are redrawn, and printing above them."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TextIO

from aia.base.text import printable, shorten
from aia.spec.screen import Activity

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_CODES = {"bold": "1", "notice": "2", "warning": "33", "error": "31", "accent": "36", "good": "32"}


def has_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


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


def last_rows(line: str, width: int, height: int) -> list[str]:
    """The end of one long line, cut into rows that fit."""
    width = max(width, 2)
    line = line[max(len(line) // width - height, 0) * width :].replace("\t", " ")
    if line.isascii():
        return [line[start : start + width] for start in range(0, len(line), width)][-height:]
    from rich.cells import chop_cells

    return chop_cells(line, width)[-height:]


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
        erase = "\r\x1b[J" if self._rows else ""
        if rows:
            up = f"\x1b[{len(rows) - 1}A" if len(rows) > 1 else ""
            # With wrapping off a row stays one row, however wide its characters turn out to be.
            drawn = "\x1b[?25l\x1b[?7l" + "\n".join(rows) + f"\x1b[?7h\r{up}"
        else:
            drawn = "\x1b[?25h" if self._rows else ""
        self._rows = rows
        self._stream.write(erase + above + drawn)
        self._stream.flush()

    def _set_echo(self, *, on: bool) -> bool:
        """Whether that changed anything."""
        import termios

        with suppress(termios.error):
            mode = termios.tcgetattr(self._stream)
            if bool(mode[3] & termios.ECHO) != on:
                mode[3] ^= termios.ECHO
                termios.tcsetattr(self._stream, termios.TCSANOW, mode)
                return True
        return False


def activity_rows(activities: Sequence[Activity], width: int, height: int) -> list[str]:
    shown = [activity for activity in activities if not activity.hidden]
    if len(shown) > height:
        shown = [activity for activity in shown if activity.ended is None]
    left_out = len(shown) - height + 1 if len(shown) > height else 0
    rows = [_row(activity, width) for activity in shown[: len(shown) - left_out]]
    return [*rows, styled(f"  and {left_out} more", "notice")] if left_out else rows


def _row(activity: Activity, width: int) -> str:
    now = time.monotonic()
    if activity.ended is None:
        mark = styled(_SPINNER[int(now * 10) % len(_SPINNER)], "accent")
    else:
        mark = styled("✓", "good") if activity.state == "done" else styled("✗", "error")
    seconds = f"{(activity.ended or now) - activity.started:.1f}s"
    words = shorten(
        printable(f"{activity.label} {_bar(activity, width)} {activity.state}"),
        max(10, width - len(seconds) - 4),
    )
    return f"{mark} {words} {styled(seconds, 'notice')}"


def _bar(activity: Activity, width: int) -> str:
    if not activity.total:
        return f"{activity.done:,}" if activity.done else ""
    length = min(30, width // 5)
    filled = length * min(activity.done, activity.total) // activity.total
    return f"{'█' * filled}{'░' * (length - filled)} {activity.done:,}/{activity.total:,}"
