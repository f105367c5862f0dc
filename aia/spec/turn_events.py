"""All that happens within a turn, as one stream of typed events.

Screens, saved chats, batches and servers all read this stream, through `session.subscribe` or a `Listener`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from aia.engine.answer import Answer
    from aia.spec.approval import Approval, Preview
    from aia.spec.messages import Message, ToolCall
    from aia.spec.provider import Usage
    from aia.spec.tools import Tool, ToolResult


class Origin(NamedTuple):
    """Whose work an event belongs to. The user's message and a mode's progress have no robot."""

    turn: str = ""
    """The turn's id. Background work has none."""
    robot: str = ""
    model: str = ""
    parent: str = ""
    """The id of the tool call, or else of the turn, from within which this work was started."""
    key: str = ""
    """Names one robot's work on one question. The same work has the same key in a later run."""
    kind: Literal["answer", "draft"] = "answer"
    """A draft is private work, or data that is not checked yet."""
    final: bool = False
    """Whether it is an answer that sums up all before it."""
    in_copy: bool = False
    """Whether the robot was given tools that work in a copy."""


class WorkStarted(NamedTuple):
    """A robot begins on a question."""

    origin: Origin
    answer: Answer | None = None
    """The answer that it fills, if it speaks in the open."""


class RoundStarted(NamedTuple):
    """A robot is about to read the inbox and send a request."""

    origin: Origin
    number: int
    """How many rounds it has behind it."""


class TextWritten(NamedTuple):
    """The next words of a reply."""

    origin: Origin
    text: str


class ReasoningWritten(NamedTuple):
    """The next words of a model's thinking."""

    origin: Origin
    text: str
    wanted: bool
    """Whether the user has asked to see it."""


class RoundEnded(NamedTuple):
    """The reply to a request is whole."""

    origin: Origin
    usage: Usage | None


class MessageAdded(NamedTuple):
    """A step to keep: the user's message, a reply before any of its calls starts, or a call's result.

    In a crew, a blank message with no `origin.key` tells that a robot's answer is awaited.
    """

    origin: Origin
    message: Message


class CallMade(NamedTuple):
    """A robot wants a tool run. No guard has seen it yet, and a `CallEnded` always follows."""

    origin: Origin
    call: ToolCall
    tool: Tool | None
    """`None` if there is no such tool."""
    arguments: dict[str, Any]


class CallPreviewed(NamedTuple):
    """What a call would do is known, whether or not anybody is asked about it."""

    origin: Origin
    call_id: str
    preview: Preview


class ApprovalAsked(NamedTuple):
    """The user is being asked about a call. `Screen.approve` gives the answer."""

    origin: Origin
    approval: Approval


class CallEnded(NamedTuple):
    """A call has the result that its model will read."""

    origin: Origin
    call: ToolCall
    status: Literal["done", "failed", "declined", "cancelled"]
    result: ToolResult
    seconds: float | None = None
    """`None` if the tool never started."""


class Progress(NamedTuple):
    """A line that tells how a mode's work goes."""

    origin: Origin
    text: str


class WorkEnded(NamedTuple):
    """A robot is done with its question."""

    origin: Origin
    failure: BaseException | None = None


TurnEvent = (
    WorkStarted
    | RoundStarted
    | TextWritten
    | ReasoningWritten
    | RoundEnded
    | MessageAdded
    | CallMade
    | CallPreviewed
    | ApprovalAsked
    | CallEnded
    | Progress
    | WorkEnded
)
"""Any event of a turn. Whoever hears one runs before the work goes on, and so must be a plain function."""
