"""What one robot says in the open."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from aia.spec.messages import Attachment, Message

if TYPE_CHECKING:
    from aia.engine.robot import Robot


def spoken(messages: Iterable[Message]) -> str:
    """A robot's words, without its tool calls and their results."""
    texts = (message.text for message in messages if message.role == "assistant")
    return "\n\n".join(filter(str.strip, texts))


class Answer:
    """What one robot said in the open. With an `error`, the text is what came before it, if any."""

    __public__ = "robot model label heading final messages error seconds text attachments"

    def __init__(self, robot: Robot, label: str = "", heading: str = "", *, final: bool = False) -> None:
        self.robot = robot.name
        self.model = robot.model
        self.label = heading or label
        """A line of Markdown that is shown above it."""
        self.heading = heading
        """Set if it is one section of a longer answer. Unlike a label, it joins the conversation."""
        self.final = final
        """Whether it sums up the answers before it."""
        self.streams = True
        """Whether it may be shown as it is written, and not only once it is whole."""
        self.messages: list[Message] = []
        self.error = ""
        self.failure: BaseException | None = None
        self.seconds = 0.0

    @property
    def attachments(self) -> list[Attachment]:
        """The files that the model made, such as images."""
        return [file for each in self.messages if each.role == "assistant" for file in each.attachments]

    @property
    def text(self) -> str:
        return spoken(self.messages)

    def for_transcript(self) -> list[Message]:
        """Its messages, with the heading above its first words."""
        if not self.heading:
            return self.messages
        first = next((message for message in self.messages if spoken([message])), None)
        return [
            message._replace(text=f"{self.heading}\n{message.text}", echo=None)
            if message is first
            else message
            for message in self.messages
        ]
