"""What a conversation is made of. These types are AIA's own: no library's reach past its plugin."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from aia.spec.events import RequestEnded


class Attachment(NamedTuple):
    """A file that is not text, such as an image or a PDF."""

    name: str
    media_type: str
    data: bytes


class ToolCall(NamedTuple):
    """A model's wish to run a tool. `arguments` is JSON text as the model wrote it."""

    id: str
    name: str
    arguments: str


class Source(NamedTuple):
    """What an answer draws on: a web page, or a place in a file."""

    url: str = ""
    title: str = ""
    path: str = ""
    start: int | None = None
    """Its first line, counted from 1."""
    end: int | None = None
    page: int | None = None

    @property
    def label(self) -> str:
        """Its place in a few words, such as `notes.md:3-9`."""
        if self.url:
            return f"{self.title} ({self.url})" if self.title else self.url
        if self.page:
            return f"{self.path}, page {self.page}"
        return f"{self.path}:{self.start}-{self.end}" if self.start else self.path


class Draft(NamedTuple):
    """A mode's working note: a reply that a robot gave in private."""

    robot: str
    model: str
    text: str
    error: str = ""
    seconds: float = 0.0
    requests: tuple[RequestEnded, ...] = ()


class Piece(NamedTuple):
    """Words of one robot, as they come."""

    robot: str
    """Empty for a mode's line of progress."""
    model: str
    text: str
    kind: Literal["answer", "draft", "reasoning", "progress"] = "answer"
    part: int = 0
    """The same for all pieces of one reply, since a robot may be at work on several."""
    final: bool = False
    """Whether it is part of an answer that sums up all before it."""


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
    """JSON data that the provider wants back with this message, such as signed reasoning."""
    time: float = 0.0
    """When it was written, in seconds since 1970. No model sees this field, or those below it."""
    sources: tuple[Source, ...] = ()
    drafts: tuple[Draft, ...] = ()
    """On a user's message: the working notes of its turn."""
    original: str = ""
    """On a user's message that a plugin has edited: the text as it came."""
    replaces: Transcript = ()
    """On a summary: the messages that it stands for."""
    mode: str = ""
    """On a user's message: the mode that answered it, and then its arguments."""
    written: str = ""
    """On a user's message that a mode answered: `Turn.written`, by which the mode may have claimed it."""
    aside: Literal["", "steering", "summary", "note"] = ""
    """On a user's message within a turn: the user's own words, a robot's summary, or a note of AIA's."""
    keeps: int = 0
    """On a robot's summary: how many of its latest rounds it still sees word for word."""
    pinned: str = ""
    """The part of its text that no summary may shorten, such as house rules."""
    resumes: bool = False
    """On a user's message: it only asks to go on with the turn before."""

    @property
    def is_question(self) -> bool:
        """Whether it is the user's message that opens a turn."""
        return self.role == "user" and not (self.aside or self.replaces)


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
    at_keyboard: bool = False
    """Whether it comes from the chat's input line, and not from a program or an editor."""
