"""Hebrew and Arabic that PDFium gives backwards, as from macOS. Only their places tell their order."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .pdf_layout import RIGHT_TO_LEFT, Box, Cell

_LATIN = "[0-9A-Za-z\xc0-\u024f]"
_LEFT_TO_RIGHT = re.compile(rf"[A-Za-z](?:[!-~ \xc0-\u024f]*{_LATIN})?|\d(?:[.,:/-]?{_LATIN})*%?")
# In heights of a line:
_COLUMN_GAP = 0.9
_WORD_GAP = 0.12


class Letter(NamedTuple):
    text: str
    box: Box


def in_reading_order(letters: Iterable[Letter]) -> Iterator[Cell]:
    """The cells that these letters make, which come in the order in which they are drawn."""
    for line in _lines(letters):
        first, *rest = sorted(line, key=lambda letter: letter.box.left + letter.box.right)
        text, box = first
        for letter in rest:
            gap = letter.box.distance_from(box) / max(box.height, 0.1)
            if gap > _COLUMN_GAP:
                yield Cell(_as_read(text), box)
                text, box = letter
            else:
                text += f" {letter.text}" if gap > _WORD_GAP else letter.text
                box = box.joined(letter.box)
        yield Cell(_as_read(text), box)


def _lines(letters: Iterable[Letter]) -> list[list[Letter]]:
    lines: list[list[Letter]] = []
    for letter in letters:
        if lines and letter.box.is_level_with(lines[-1][0].box):
            lines[-1].append(letter)
        else:
            lines.append([letter])
    return lines


def _as_read(seen: str) -> str:
    """From the right, but for numbers and Latin words, which are turned twice."""
    if not RIGHT_TO_LEFT.search(seen):
        return seen
    return _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], seen)[::-1]
