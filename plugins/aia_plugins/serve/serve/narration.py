"""The words of several robots at once, as one text that can be read."""

from __future__ import annotations

from collections.abc import Callable

from aia import Origin, ReasoningWritten, TextWritten

_Speaker = tuple[Origin, bool]
"""Whose words they are, and whether they are thoughts."""


class Narrator:
    """Passes one robot's words on as they come, and keeps the others' until it pauses."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._speaker: _Speaker | None = None
        self._waiting: dict[_Speaker, list[str]] = {}
        self._has_spoken = False
        """Whether the speaker has said anything since the last tick."""
        self._gap = ""

    def add(self, event: TextWritten | ReasoningWritten) -> None:
        speaker = (event.origin, isinstance(event, ReasoningWritten))
        if speaker == self._speaker:
            self._has_spoken = True
            self._write(event.text)
        else:
            self._waiting.setdefault(speaker, []).append(event.text)
            if self._speaker is None:
                self._next_speaker()

    def note(self, text: str) -> None:
        """Writes a line of AIA's own."""
        self.flush()
        self._paragraph(text.strip())

    def tick(self) -> None:
        """Has a speaker who has paused give way. Call it about once a second."""
        if self._waiting and not self._has_spoken:
            self._next_speaker()
        self._has_spoken = False

    def flush(self) -> None:
        while self._waiting:
            self._next_speaker()
        self._speaker = None

    def _next_speaker(self) -> None:
        self._speaker = next(iter(self._waiting))
        self._has_spoken = True
        origin, is_thinking = self._speaker
        thinking = ", thinking" if is_thinking else ""
        words = "".join(self._waiting.pop(self._speaker))
        self._paragraph(f"**{origin.robot} [{origin.model}]**{thinking}:\n{words}")

    def _paragraph(self, text: str) -> None:
        self._write(self._gap + text)
        self._gap = "\n\n"
