"""The values that hooks return."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.engine.turn import Turn
    from aia.spec.messages import Material
    from aia.spec.provider import Model, Request
    from aia.spec.tools import ToolResult, ToolUse


class Directive(NamedTuple):
    """A `/name` command."""

    name: str
    help: str
    run: Callable[[Session, str], Awaitable[str | None] | str | None]
    """Gets the rest of the line. Text that it returns is shown, and sent to the model."""
    aliases: tuple[str, ...] = ()
    usage: str = ""
    """Its arguments, such as `NAME [FILE]`. Paths are completed if it says FILE, and models if MODEL."""
    complete: Callable[[Session], Iterable[str]] | None = None
    """Words to offer for its arguments."""
    bare: bool = False
    """Set it if it takes no arguments. Words after it are then an error, and are not lost in silence."""


class Mode(NamedTuple):
    """A way to handle one message. It gets a `/name` that arms it, and a `--mode` name."""

    name: str
    help: str
    run: Callable[[Turn], Awaitable[None]]
    """If it gives no answer, the message is answered normally."""
    aliases: tuple[str, ...] = ()
    usage: str = ""
    """Its arguments. With none, words after its directive are its message."""
    title: str = ""
    """Its name in a sentence: `TITLE mode enabled for next prompt.` and `TITLE failed: ...`."""
    arm: Callable[[Session, str], Awaitable[str] | str] | None = None
    """Checks the arguments when it is armed, and returns the line to print."""
    claims: Callable[[Turn], Awaitable[bool] | bool] | None = None
    """Whether it takes this message unasked."""
    priority: int = -1
    """Claims are tried from the highest down. An armed mode comes before all, and `--mode` stands at 0."""
    listed: bool = True
    """Off for a mode that only claims, or that its plugin asks for: it then gets no directive."""
    changes_files: bool = False
    """Set it if it writes files or runs commands by itself. Other programs are then not offered it."""
    is_args: Callable[[str], bool] = bool
    """With a `usage`: whether words after its directive are arguments, and not its message."""
    restarts: Callable[[str], bool] | None = None
    """Whether, with these arguments, it runs again after a stop. If not, one robot finishes without it."""

    @property
    def is_named(self) -> bool:
        """Whether it can be asked for by its name."""
        return self.listed or not self.claims


class Listener(NamedTuple):
    """Runs at each event of one type. A coroutine is awaited before the work goes on.

    For a `TurnEvent` it must be a plain function.
    """

    event: type | str
    """The event's class, or the name of a plugin's own `Event`."""
    run: Callable[[Session, Any], Awaitable[None] | None]
    first: bool = False
    """Runs before the listeners that do not ask to."""


class Guard(NamedTuple):
    """A say before something happens. To stop it, raise `Refused` with the reason."""

    before_request: Callable[[Session, Request], Awaitable[Request | None] | Request | None] | None = None
    """Asked before each try, once the provider is chosen. It may return a request to send instead."""
    before_tool: Callable[[Session, ToolUse], Awaitable[None] | None] | None = None
    before_read: Callable[[Session, Path], None] | None = None
    before_model: Callable[[Session, Model], None] | None = None
    """Asked when a model is about to join the crew."""
    after_tool: (
        Callable[[Session, ToolUse, ToolResult], Awaitable[ToolResult | str | None] | ToolResult | str | None]
        | None
    ) = None
    """Runs once a tool has, and before `ToolEnded`. It may return a result, or a text, to give instead."""


class Service(NamedTuple):
    """One plugin's work for the others, found with `session.service(protocol)`."""

    protocol: type | str
    """One of the protocols in `aia`, or a name for a contract of your own, such as `weather.forecast`."""
    provider: object


class TemplateHelper(NamedTuple):
    """A function for prompts, as in `<%= name 'argument' %>`."""

    name: str
    help: str
    run: Callable[..., Awaitable[str] | str]
    """Gets the session, the folder that paths are relative to, and the template's arguments."""


class Reader(NamedTuple):
    """Reads one kind of file, wherever a file goes with a message."""

    suffixes: tuple[str, ...]
    """In lower case, such as `(".docx",)`."""
    read: Callable[[Session, bytes, str], Material | str | None]
    """Gets the file's content and name, maybe in a thread. `None` passes the file on to the next reader."""


class Status(NamedTuple):
    """A few words for the line under the chat's input."""

    text: Callable[[Session], str | None]
    """Called whenever the line is drawn, so it must be quick."""


class Key(NamedTuple):
    """A key for the chat's input line."""

    keys: str
    """In prompt_toolkit's names, such as `f2`, `c-t` or `escape r`."""
    help: str
    run: Callable[[Session, str], Awaitable[str | None] | str | None]
    """Gets the text that is typed so far. Text that it returns takes its place."""
