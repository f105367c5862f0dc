"""What a conversation is made of. These types are AIA's own: no library's reach past its plugin."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple


class Attachment(NamedTuple):
    """An image or a PDF."""

    name: str
    media_type: str
    data: bytes


class ToolCall(NamedTuple):
    """A model's wish to run a tool. `arguments` is JSON text as the model wrote it."""

    id: str
    name: str
    arguments: str


class Message(NamedTuple):
    """One entry of the transcript."""

    role: Literal["user", "assistant", "tool"]
    text: str
    attachments: tuple[Attachment, ...] = ()
    robot: str = ""
    """Who wrote an answer, or called the tool."""
    seat: str = ""
    """That robot's place in the crew, which outlasts a new name or model."""
    model: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call that a tool message answers."""
    error: str = ""
    """Why an answer is incomplete, or why a tool failed."""
    echo: Any = None
    """JSON data that the provider needs back with these tool calls, such as a reasoning signature."""


Transcript = tuple[Message, ...]


class Checkpoint(NamedTuple):
    """A named state of the conversation."""

    name: str
    transcript: Transcript


class Material(NamedTuple):
    """Data that goes with a message, such as piped text and files. It is never expanded."""

    text: str = ""
    attachments: tuple[Attachment, ...] = ()


class Line(NamedTuple):
    """One entry at the input line or in a script."""

    text: str
    origin: Literal["typed", "script", "stdin"] = "typed"
    """`script` is a `--script` file, and `stdin` is `--script -`."""
    pasted: tuple[tuple[int, int], ...] = ()
    """Where pasted text starts and ends. It is data."""
