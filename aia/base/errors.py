"""Failures that a user should read as a sentence, not as a traceback."""

from __future__ import annotations

import traceback
from asyncio import CancelledError
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

Limit = Literal["", "tokens", "filter", "rounds"]


class AiaError(Exception):
    """A failure whose message names the cause and the next step."""


class Refused(AiaError):
    """A deliberate no, as from a guard. A mode that meets one does not fall back."""


class Declined(Refused):
    """The user's no to a tool call. With a `reason`, the later changes of that reply are dropped too."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class OverBudget(Refused):
    """What is left of the budget does not pay for the request."""


class ProviderError(AiaError):
    """A request failed. It is tried again if `retry` is set and no text has come yet."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        retry_after: float | None = None,
        status: int | None = None,
        limit: Limit = "",
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.status = status
        """The server's HTTP status, if there was one."""
        self.limit = limit
        """What has cut the answer short, if a limit has."""
        self.body = ""
        """The server's reply as it came, for a provider that can mend its request."""


class TooLong(ProviderError):
    """The request does not fit the model's context."""


class Incomplete(AiaError):
    """An answer stopped early. `text` holds what came."""

    def __init__(self, message: str, text: str) -> None:
        super().__init__(message)
        self.text = text


def describe(error: BaseException) -> str:
    """One line for any exception. An unexpected one gets its type, file and line."""
    import sysconfig

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AiaError):
        return str(error)
    if isinstance(error, CancelledError | KeyboardInterrupt):
        return "Cancelled."
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    summary = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith("<")]
    if not frames:
        return summary
    # The line to mend is most likely the last one outside the kernel and the libraries.
    ours = (str(Path(__file__).parents[1]) + "/", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    frame = ([f for f in frames if not f.filename.startswith(ours)] or frames)[-1]
    return f"{summary} ({frame.filename}, line {frame.lineno})"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """' Did you mean a or b?', to end an error message with; '' when nothing is near."""
    import difflib

    near = difflib.get_close_matches(word[:200], list(dict.fromkeys(known)), n=3)
    return f" Did you mean {' or '.join(near)}?" if near else ""


def place_of(function: Callable[..., object]) -> str:
    """`(FILE, line N)`, to point an author at a function."""
    code = getattr(function, "__code__", None)
    return f"({code.co_filename}, line {code.co_firstlineno})" if code else f"({function!r})"
