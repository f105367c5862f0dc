"""A line for each piece of work in hand."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from aia.base.text import printable, shorten
from aia.spec.screen import Activity
from aia.terminal.live import styled

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

Redact = Callable[[str], str]


def without_ended_steps(activities: Sequence[Activity]) -> list[Activity]:
    """Beside robots' lines, a step such as a command goes as it ends. Its true ending is printed for good."""
    if not any(activity.is_markdown for activity in activities):
        return list(activities)
    return [activity for activity in activities if activity.is_markdown or activity.ended is None]


def activity_rows(activities: Sequence[Activity], width: int, height: int, redact: Redact) -> list[str]:
    """At most `height` lines. Work that has ended is the first to give way."""
    shown = list(activities)
    if len(shown) > height:
        shown = [activity for activity in shown if activity.ended is None]
    if len(shown) <= height:
        return [_row(activity, width, redact) for activity in shown]
    rows = [_row(activity, width, redact) for activity in shown[: height - 1]]
    return [*rows, styled(f"  and {len(shown) - len(rows)} more", "notice")]


def mark(activity: Activity) -> str:
    """A spinner, or how the work ended."""
    if activity.ended is None:
        return styled(_SPINNER[int(time.monotonic() * 10) % len(_SPINNER)], "accent")
    return styled("✓", "good") if activity.state == "done" else styled("✗", "error")


def seconds(activity: Activity) -> str:
    return f"{(activity.ended or time.monotonic()) - activity.started:.1f}s"


def _row(activity: Activity, width: int, redact: Redact) -> str:
    words = printable(redact(f"{activity.label} {_bar(activity, width)} {activity.state}"))
    elapsed = seconds(activity)
    if activity.ended and activity.tokens:
        elapsed += f" · {activity.tokens:,} tokens"
    return f"{mark(activity)} {shorten(words, max(10, width - len(elapsed) - 4))} {styled(elapsed, 'notice')}"


def _bar(activity: Activity, width: int) -> str:
    if not activity.total:
        return f"{activity.done:,}" if activity.done else ""
    from aia.base.drawing import progress_bar

    bar = progress_bar(activity.done, activity.total, max(1, min(30, width // 5)))
    return f"{bar} {activity.done:,}/{activity.total:,}"
