"""The rows at the foot of the terminal that are redrawn, and printing above them."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import TextIO

from aia.screen import Activity
from aia.text import printable, shorten

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_CODES = {"bold": "1", "notice": "2", "warning": "33", "error": "31", "accent": "36", "good": "32"}


def has_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style in _CODES and has_colour() else text


def terminal_size(stream: TextIO) -> tuple[int, int]:
    try:
        width, height = os.get_terminal_size(stream.fileno())
    except OSError:
        width = height = 0
    return width or 80, height or 24


class LiveRows:
    """Between drawings the cursor rests on the last row."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._rows: Sequence[str] = ()

    def draw(self, rows: Sequence[str], above: str = "") -> None:
        """Replaces the rows, after printing `above` for good."""
        if not above and rows == self._rows:
            return
        up = f"\x1b[{len(self._rows) - 1}A" if len(self._rows) > 1 else ""
        erase = f"\r{up}\x1b[J" if self._rows else ""
        # With wrapping off a row stays one row, however wide its characters turn out to be.
        drawn = "\x1b[?7l" + "\n".join(rows) + "\x1b[?7h" if rows else ""
        self._rows = rows
        self._stream.write(erase + above + drawn)
        self._stream.flush()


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
    words = shorten(printable(f"{activity.label} {activity.state}"), max(10, width - len(seconds) - 4))
    return f"{mark} {words} {styled(seconds, 'notice')}"
