"""What a `Listener` can hear."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from aia.engine.turn import Turn
    from aia.spec.messages import Transcript
    from aia.spec.provider import Model, Request, Usage
    from aia.spec.tools import ToolUse


class SessionStarted:
    """Settings are final, and nothing is sent yet. An `AiaError` from a listener stops the run."""


class ChatOpened:
    """An interactive chat is about to take its first message."""


class InputHandled:
    """A line, or the command line's message, is dealt with: answered, failed or cancelled."""


class SessionClosing:
    """The last event. Plugins' state is still open."""


class TurnStarted(NamedTuple):
    """A message is about to be handled. A listener may edit `turn.prompt`, or add to `turn.context`."""

    turn: Turn


class TurnEnded(NamedTuple):
    """The turn is answered, failed or cancelled, and what came of it is in the transcript."""

    turn: Turn


class Rewound(NamedTuple):
    """`session.rewind` has put another transcript in place of the conversation."""

    before: Transcript
    reason: str
    """The built-ins give undo, redo, retry, restore, clear, summary, switch, reseat or resume."""


class RequestStarted(NamedTuple):
    """One try at a request."""

    request: Request
    provider: str


class RequestEnded(NamedTuple):
    """One try is over. Those that may have been billed are kept in `session.ledger`."""

    robot: str
    model: Model
    usage: Usage | None
    """`None` if the server reported none."""
    seconds: float
    error: str = ""
    time: float = 0.0
    """When it began, in seconds since 1970."""
    cost: float | None = None
    """The provider's own figure in dollars, if it gave one."""
    turn: str = ""
    """The id of its turn. A summary or background work has none."""
    id: int = 0
    """Its `Request.id`."""
    billed: bool = True
    """Off for a try that was turned away before any of a reply came."""
    plan: str = ""
    """The subscription that covers it, if its provider named one."""


class ToolStarted(NamedTuple):
    """The guards have let a tool call through."""

    use: ToolUse


class ToolEnded(NamedTuple):
    """A tool call has its result, or its error."""

    use: ToolUse
    result: str
    failed: bool
    seconds: float


class Event(NamedTuple):
    """A plugin's own event, which others hear by its name, such as `weather.changed`."""

    name: str
    data: Any = None
