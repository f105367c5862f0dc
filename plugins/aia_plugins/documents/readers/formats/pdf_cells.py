"""The stretches of text on a PDF's page, and where they stand."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from . import marks

COLUMN_GAP = 0.9  # heights of a line
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SHIFTED: dict[int, Callable[[str], str]] = {-1: marks.lowered, 0: str, 1: marks.raised}
_SIGN = re.compile("[-−+±<>≤≥∼≈\ufffd]")

_Part = tuple[bool, int, str]
"""Of a cell: whether it is struck out, 1 if it is raised or -1 if it is lowered, and its text."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def between(cls, x: float, y: float, other_x: float, other_y: float) -> Box:
        return cls(min(x, other_x), min(y, other_y), max(x, other_x), max(y, other_y))

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def turned(self, quarters: int) -> Box:
        """Counterclockwise."""
        return Box(-self.top, self.left, -self.bottom, self.right).turned(quarters - 1) if quarters else self

    def mirrored(self) -> Box:
        return Box(-self.right, self.bottom, -self.left, self.top)

    def joined(self, other: Box) -> Box:
        """As high as this one, and as wide as both."""
        left = self.left if self.left < other.left else other.left  # twice as fast as min(), for each word
        right = self.right if self.right > other.right else other.right
        return Box(left, self.bottom, right, self.top)

    def distance_from(self, other: Box) -> float:
        """Sideways. It is negative if they overlap."""
        after, before = self.left - other.right, other.left - self.right
        return after if after > before else before

    def is_level_with(self, other: Box) -> bool:
        if self.bottom == other.bottom:  # as most neighbours are
            return True
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        return shared >= 0.45 * min(self.height, other.height)

    def is_like(self, other: Box) -> bool:
        """Whether both are of one size, and on one line."""
        return abs(self.top - other.top) + abs(self.bottom - other.bottom) <= 0.01 * (self.top - self.bottom)

    def touches(self, other: Box) -> bool:
        return self.distance_from(other) <= 0 and other.bottom <= self.top and self.bottom <= other.top

    def holds_middle_of(self, other: Box) -> bool:
        is_across = self.left <= (other.left + other.right) / 2 <= self.right
        return is_across and self.bottom <= other.middle <= self.top


class Cell:
    """Words that follow each other on a line, with no wide gap."""

    def __init__(self, text: str, box: Box, *, is_field: bool = False, is_struck: bool = False) -> None:
        self.box = box
        self.is_field = is_field
        self._parts: list[_Part] = [(is_struck, 0, text)]

    @property
    def is_one_piece(self) -> bool:
        return len(self._parts) == 1

    def add(self, word: str, box: Box, space: str, shift: int, is_struck: bool) -> None:
        is_a_sign = self.is_one_piece and _SIGN.fullmatch(self._parts[0][2])
        # A minus often comes from a font of its own, whose height is not the line's.
        self.box = box.joined(self.box) if is_a_sign and not shift else self.box.joined(box)
        self._parts.append((is_struck, shift, space + word))

    def raise_onto(self, line: Box) -> None:
        """What it holds so far stands raised before that line."""
        self.box = line.joined(self.box)
        self._parts = [(is_struck, 1, text) for is_struck, _, text in self._parts]

    def extend(self, other: Cell) -> None:
        self.box = self.box.joined(other.box)
        (is_struck, shift, text), *rest = other._parts
        self._parts += [(is_struck, shift, f" {text}"), *rest]

    @property
    def text(self) -> str:
        runs = ((is_struck, _shifted(run)) for is_struck, run in groupby(self._parts, itemgetter(0)))
        return "".join(_struck(text) if is_struck else text for is_struck, text in runs)


def _shifted(parts: Iterable[_Part]) -> str:
    runs = groupby(parts, itemgetter(1))
    return "".join(_SHIFTED[shift]("".join(map(itemgetter(2), run))) for shift, run in runs)


def _struck(text: str) -> str:
    return f" ~~{text[1:]}~~" if text.startswith(" ") else f"~~{text}~~"


def around(cells: Iterable[Cell]) -> Box:
    lefts, bottoms, rights, tops = zip(*(cell.box for cell in cells), strict=True)
    return Box(min(lefts), min(bottoms), max(rights), max(tops))


def is_mostly_right_to_left(text: str) -> bool:
    """By its letters, since a table's figures say nothing of its direction."""
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))
