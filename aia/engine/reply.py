"""The reply to one request, gathered from its chunks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia.base.errors import ProviderError
from aia.spec.messages import Attachment, Message, Source, ToolCall
from aia.spec.provider import Chunk, Finish, Reasoning, Usage
from aia.spec.turn_events import ReasoningWritten, TextWritten

if TYPE_CHECKING:
    from aia.engine.work import Work


class Reply:
    """What has come so far. Text and reasoning are published as they come."""

    def __init__(self, work: Work) -> None:
        self.usage: Usage | None = None
        self._work = work
        self._pieces: list[str] = []
        self._tool_calls: list[ToolCall] = []
        self._attachments: list[Attachment] = []
        self._sources: list[Source] = []
        self._finish = Finish()

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def take(self, chunk: Chunk) -> None:
        work = self._work
        if isinstance(chunk, str):
            if chunk:
                self._pieces.append(chunk)
                work.publish(TextWritten(work.origin, chunk))
        elif isinstance(chunk, Reasoning):
            work.publish(ReasoningWritten(work.origin, chunk.text, bool(work.robot.extras.get("thinking"))))
        elif isinstance(chunk, ToolCall):
            self._tool_calls.append(chunk)
        elif isinstance(chunk, Attachment):
            self._attachments.append(chunk)
        elif isinstance(chunk, Source):
            self._sources.append(chunk)
        elif isinstance(chunk, Usage):
            self.usage = chunk
        elif isinstance(chunk, Finish):
            self._finish = chunk
        elif not isinstance(chunk, Chunk):
            raise TypeError(f"middleware yielded {type(chunk).__name__}, which is not a Chunk")

    def check(self) -> None:
        """Raises if it was cut short, or is empty."""
        if self._finish.cut_short:
            raise ProviderError(self._finish.cut_short, limit=self._finish.limit)
        if self._attachments and not self.text.strip():
            self.take(", ".join(f"[{attachment.name}]" for attachment in self._attachments))
        if not (self.text.strip() or self._tool_calls):
            raise ProviderError(f"{self._work.robot.model} returned an empty answer.")

    def message(self) -> Message:
        return self._work.robot.message(self.text)._replace(
            attachments=tuple(self._attachments),
            tool_calls=tuple(self._tool_calls),
            echo=self._finish.echo,
            sources=tuple(dict.fromkeys(self._sources)),
        )
