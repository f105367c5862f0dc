"""Tools that robots can call."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from aia.spec.messages import Attachment, Transcript
from aia.spec.turn_events import Origin

if TYPE_CHECKING:
    from asyncio import Timeout

    from aia.engine.session import Session

Function = TypeVar("Function", bound=Callable[..., Any])


class Tool(NamedTuple):
    """Something that a robot can call. A typed function with a docstring will do in its place."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema of the arguments."""
    run: Callable[[ToolUse], Awaitable[Any]]
    """Returns text, JSON data, an `Attachment`, `Material` or a `ToolResult`. The model reads its errors."""
    read_only: bool = False
    source: str = ""
    """Its server or plugin. By default, the name of its `ToolSource`."""
    group: str = ""
    """Its group of servers, for modes that share tools out."""
    requires_approval: bool | None = None
    """Overrides what `read_only` implies."""
    timeout: float | None = None
    chief_only: bool = False
    exclusive: bool = False
    """It is withheld from robots that work at the same time as others, as an editing tool must be."""
    kind: Literal["read", "search", "edit", "execute", "fetch", "other"] = "other"
    """What it does, for a front end's icon."""
    strict: bool = False
    """Asks the server to hold the arguments to the schema, where it can."""
    in_copy: bool = False
    """It works in a copy that is thrown away, so after a stop its calls do not count as done."""

    @property
    def needs_approval(self) -> bool:
        return not self.read_only if self.requires_approval is None else self.requires_approval


class ToolUse(NamedTuple):
    """One call, with its arguments parsed."""

    session: Session
    robot: str
    tool: Tool
    arguments: dict[str, Any]
    clock: Timeout | None = None
    """Its time limit, once it runs. `with paused(use.clock)` leaves out a wait for the user."""
    id: str = ""
    """The call's id. It is empty if no model has made the call."""
    origin: Origin = Origin()
    conversation: Transcript = ()
    """What the model saw when it made the call."""


class ToolResult(NamedTuple):
    """What came of a call."""

    text: str
    """What the model reads."""
    failed: bool = False
    summary: str = ""
    """What a person sees in place of the text's start. The first line tells how it ended."""
    pinned: str = ""
    """The part of the text that no summary of the conversation may shorten."""
    attachments: tuple[Attachment, ...] = ()


Tools = Sequence[Tool | Callable[..., Any]]


class ToolSource(NamedTuple):
    """A named set of tools."""

    name: str
    tools: Tools | Callable[[Session], Awaitable[Tools] | Tools]
    """Tools, typed functions with docstrings, or a function that gives them before each answer."""
    waits: bool = False
    """Set it if that function may wait, as for a server. The banner then leaves it out."""
    on_request: bool = False
    """Its tools are offered only if the user names the set, as in `--tools NAME`."""


def read_only(function: Function) -> Function:
    """Marks a function as a tool that changes nothing, so that it runs without approval."""
    function.__dict__["aia_read_only"] = True
    return function
