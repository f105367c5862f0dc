"""Mends words that a PDF draws in several passes, as Distiller does with a shaded row: `19` and then `.`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

from .pdf_cells import COLUMN_GAP, Box
from .pdf_characters import Characters

Piece = tuple[int, int, Box]
"""The start and the end of a word or of a part of one, and its box."""

_KERNING = 0.2  # heights of a line, by which neighbours may overlap
_SAME_LINE = 1  # points. Some programs make bold by drawing again, a little higher.


def untangled(pieces: list[Piece], characters: Characters) -> list[Piece]:
    """Where the drawing goes back over a stretch of a line, its letters come once each, from the left."""
    if not _steps_back(pieces):
        return pieces
    mended: dict[Piece, list[Piece]] = {}
    for line in filter(_steps_back, _lines(pieces, characters)):
        for stretch in filter(_steps_back, _stretches(line)):
            if letters := _letters(stretch, characters):
                mended |= {piece: [] for piece in stretch} | {stretch[0]: letters}
    return [each for piece in pieces for each in mended.get(piece, [piece])]


def _lines(pieces: list[Piece], characters: Characters) -> list[list[Piece]]:
    """Each is in the order of its drawing."""
    lines: list[list[Piece]] = []
    below = -math.inf
    for baseline, piece in sorted((characters.baseline(piece[0]), piece) for piece in pieces):
        if baseline - below > _SAME_LINE:
            lines.append([])
            below = baseline
        lines[-1].append(piece)
    return [sorted(line) for line in lines]


def _steps_back(pieces: list[Piece]) -> bool:
    boxes = pairwise(box for _, _, box in pieces)
    return any(_starts_before_end(after, before) and after.is_level_with(before) for before, after in boxes)


def _starts_before_end(box: Box, other: Box) -> bool:
    return box.left < other.right - _KERNING * box.height


def _stretches(line: list[Piece]) -> Iterator[list[Piece]]:
    """Between its wide gaps. Each is in the order of its drawing."""
    stretch: list[Piece] = []
    right = 0.0
    for piece in sorted(line, key=lambda piece: piece[2].left):
        box = piece[2]
        if stretch and box.left - right > COLUMN_GAP * box.height:
            yield sorted(stretch)
            stretch = []
        right = max(right, box.right) if stretch else box.right
        stretch.append(piece)
    yield sorted(stretch)


def _letters(stretch: list[Piece], characters: Characters) -> list[Piece]:
    """Nothing if different letters lie over each other, as where a cell's text runs under the next."""
    places = sorted((n for start, end, _ in stretch for n in range(start, end)), key=characters.box)
    letters: list[Piece] = []
    for place in places:
        box = characters.box(place)
        if not characters.is_upright(place):
            return []
        if letters:
            last_place, _, last = letters[-1]
            is_in_its_place = box.left < (last.left + last.right) / 2
            if is_in_its_place and characters.text[place] == characters.text[last_place]:
                continue
            if is_in_its_place or _starts_before_end(box, last):
                return []
        letters.append((place, place + 1, box))
    is_mirrored = 2 * sum(after < before for before, after in pairwise(letters)) > len(letters)
    return [] if is_mirrored else letters
