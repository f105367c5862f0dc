"""Knowing which parts of the input line were pasted, because those are data."""

from __future__ import annotations

import re

from aia.base.text import split_lines
from aia.spec.messages import Line

_SHOWN_LINES = 10
_SHOWN_CHARACTERS = 2000
_STAND_IN = re.compile(r"\[paste \d+: [\d,]+ lines?\]")


class Pastes:
    """A long paste is edited as a short stand-in, so that the line never lags."""

    def __init__(self) -> None:
        self._long: dict[str, str] = {}

    def add(self, pasted: str) -> str:
        """What to put on the line."""
        lines = split_lines(pasted)
        text = "\n".join(lines)
        if len(lines) <= _SHOWN_LINES and len(text) <= _SHOWN_CHARACTERS:
            return text
        count = len(lines) - (not lines[-1])
        stand_in = f"[paste {len(self._long) + 1}: {count:,} line{'s' * (count != 1)}]"
        self._long[stand_in] = text
        return stand_in

    def add_recalled(self, line: Line) -> tuple[str, list[str]]:
        """An entry from the history as it goes on the line, and the pastes in that."""
        text = line.text
        used = []
        for start, end in reversed(line.pasted):
            used.append(self.add(text[start:end]))
            text = text[:start] + used[-1] + text[end:]
        return text, used

    def folded(self, text: str, line: Line) -> tuple[str, list[str]]:
        """As `add_recalled`, for text that was made from the line. Its pastes are still data."""
        used = []
        for start, end in line.pasted:
            pasted = line.text[start:end]
            used.append(self.add(pasted) if pasted in text else pasted)
            text = text.replace(pasted, used[-1])
        return text, used

    def line(self, edited: str, used: list[str]) -> Line:
        """The entry with its pastes whole. `used` is what `add` gave while it was being edited."""
        shown = [piece for piece in dict.fromkeys(used) if piece.strip()]
        if any(piece not in self._long and piece not in edited for piece in shown):
            # A paste was edited, and there is no telling what is left of it.
            text = _STAND_IN.sub(lambda found: self._long.get(found[0], found[0]), edited)
            return Line(text, pasted=((0, len(text)),))
        pieces = sorted({*shown, *self._long}, key=len, reverse=True)
        parts = re.split(f"({'|'.join(map(re.escape, pieces))})", edited) if pieces else [edited]
        text = ""
        spans = []
        for number, part in enumerate(parts):
            if number % 2:  # `split` puts what it matched between the rest
                part = self._long.get(part, part)
                spans.append((len(text), len(text) + len(part)))
            text += part
        return Line(text, pasted=tuple(spans))
