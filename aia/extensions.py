"""The values that hooks return."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from aia.provider import Model, Request
    from aia.session import Session
    from aia.tools import ToolUse
    from aia.turn import Turn


class Directive(NamedTuple):
    """A `/name` command."""

    name: str
    help: str
    run: Callable[[Session, str], Awaitable[str | None] | str | None]
    """Gets the rest of the line. Text that it returns is shown, and sent to the model."""
    aliases: tuple[str, ...] = ()
    usage: str = ""
    """Its arguments, such as `NAME [FILE]`. Paths are completed where this says FILE."""
    complete: Callable[[Session], Iterable[str]] | None = None
    """Words to offer for its arguments."""


class Mode(NamedTuple):
    """A way to handle one message. It gets a `/name` that arms it, and a `--mode` name."""

    name: str
    help: str
    run: Callable[[Turn], Awaitable[None]]
    """If it gives no answer, the message is answered normally."""
    aliases: tuple[str, ...] = ()
    usage: str = ""
    title: str = ""
    """Its name in a sentence: `TITLE mode enabled for next prompt.` and `TITLE failed: ...`."""
    arm: Callable[[Session, str], Awaitable[str] | str] | None = None
    """Checks the arguments when it is armed, and returns the line to print."""
    claims: Callable[[Turn], Awaitable[bool] | bool] | None = None
    """Whether it takes this message unasked."""
    priority: int = -1
    """Claims are tried from the highest down. An armed mode comes before all, and `--mode` stands at 0."""
    listed: bool = True
    """Off for a mode that only claims: it then has no directive or `--mode` name."""


class Listener(NamedTuple):
    """Runs at each event of one type. A coroutine is awaited before the work goes on."""

    event: type
    run: Callable[[Session, Any], Awaitable[None] | None]
    first: bool = False
    """Runs before the listeners that do not ask to."""


class Guard(NamedTuple):
    """A say before something happens. To stop it, raise `Refused` with the reason."""

    before_request: Callable[[Session, Request], Awaitable[None] | None] | None = None
    before_tool: Callable[[Session, ToolUse], Awaitable[None] | None] | None = None
    before_read: Callable[[Session, Path], None] | None = None
    before_model: Callable[[Session, Model], None] | None = None
    """Asked when a model is about to join the crew."""


class Service(NamedTuple):
    """One plugin's work for the others, found with `session.service(protocol)`."""

    protocol: type
    provider: object


class TemplateHelper(NamedTuple):
    """A function for prompts, as in `<%= name 'argument' %>`."""

    name: str
    help: str
    run: Callable[..., Awaitable[str] | str]
    """Gets the session, the folder that paths are relative to, and the template's arguments."""
