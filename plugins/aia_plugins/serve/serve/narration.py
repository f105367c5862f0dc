"""The words of several robots at once, as one text that can be read."""

from __future__ import annotations

from collections.abc import Callable

from aia import Piece

_Speaker = tuple[int, str]


class Narrator:
    """Passes one robot's words on as they come, and keeps the others' until it pauses."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._speaker: _Speaker | None = None
        self._waiting: dict[_Speaker, list[Piece]] = {}
        self._has_spoken = False
        """Whether the speaker has said anything since the last tick."""
        self._gap = ""

    def add(self, piece: Piece) -> None:
        speaker = (piece.part, piece.kind)
        if piece.kind == "progress":
            self.note(piece.text)
        elif speaker == self._speaker:
            self._has_spoken = True
            self._write(piece.text)
        else:
            self._waiting.setdefault(speaker, []).append(piece)
            if self._speaker is None:
                self._next_speaker()

    def note(self, text: str) -> None:
        """A line of AIA's own."""
        self.flush()
        self._paragraph(text.strip())

    def tick(self) -> None:
        """Call it about once a second. A speaker who has paused gives way."""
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
        pieces = self._waiting.pop(self._speaker)
        thinking = ", thinking" if pieces[0].kind == "reasoning" else ""
        words = "".join(piece.text for piece in pieces)
        self._paragraph(f"**{pieces[0].robot} [{pieces[0].model}]**{thinking}:\n{words}")

    def _paragraph(self, text: str) -> None:
        self._write(self._gap + text)
        self._gap = "\n\n"
