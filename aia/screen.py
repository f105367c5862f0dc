"""Where a session's words go. This one shows nothing; the terminal's is in `aia.terminal`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from aia.errors import describe

Style = Literal["plain", "notice", "warning", "error"]


class Activity:
    """A live line: who is doing what, and for how long."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.state = ""
        self.hidden = False
        self.started = time.monotonic()
        self.ended: float | None = None

    def show(self, state: str, *, hidden: bool = False) -> None:
        """Changes the words after the label. It is cheap, and any thread may call it."""
        self.state, self.hidden = state, hidden


class AnswerStream:
    """One answer on its way to the user. Nothing shows until it has text."""

    def write(self, text: str) -> None: ...

    def think(self, text: str) -> None: ...

    def pause(self) -> None:
        """Tools run now. What comes after them is a new paragraph."""

    def close(self) -> None: ...


class Screen:
    """`session.screen`. Subclass it to put a session in another interface."""

    can_ask = False
    """Whether a person is there to answer a question."""
    markdown = True

    @property
    def width(self) -> int:
        """The columns that `say` can fill, or 0 if there is no limit."""
        return 0

    redact: Callable[[str], str] = str
    """Hides the session's keys. What `say` gets has been through it already."""

    def say(self, text: str, style: Style = "plain") -> None:
        """Anything that is not an answer."""

    def write(self, text: str) -> None:
        """A result for standard output, as it stands."""

    def answer(self, label: str = "") -> AnswerStream:
        """Opens an answer. `label` is a line of Markdown to go above it."""
        return AnswerStream()

    def rule(self, character: str = "─") -> None:
        """A line across a chat."""

    async def ask(self, question: str) -> str | None:
        """The line that the user types, or `None` if nobody can."""
        return None

    @contextmanager
    def activity(self, label: str) -> Iterator[Activity]:
        """A live line for as long as the block runs."""
        activity = Activity(label)
        self._track(activity)
        try:
            yield activity
            activity.state = "done"
        except BaseException as error:
            activity.state = f"failed: {describe(error)}"
            raise
        finally:
            activity.ended = time.monotonic()

    @contextmanager
    def released(self) -> Iterator[None]:
        """Hands the terminal to another program, such as an editor."""
        yield

    def _track(self, activity: Activity) -> None: ...
