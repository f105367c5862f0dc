"""The words of a PDF's page, in the order in which it draws them, gathered into cells by where they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from .pdf_bidi import Sign, in_reading_order
from .pdf_cells import COLUMN_GAP, RIGHT_TO_LEFT, Box, Cell, is_mostly_right_to_left
from .pdf_characters import Characters
from .pdf_overdrawn import Piece, untangled
from .pdf_strikes import struck

_SPACE = re.compile(r"[^\S\r\n]")  # some programs draw every space as a no-break one, or a tab
_REST_OF_A_FIGURE = re.compile(r"(?<=\d[,.] )\d{1,3}(?!\d)")
_DIGIT = re.compile(r"\d")
_SENTENCE_END = re.compile(r"(?:^| )[a-z]{2,}[.?!]$")
# In heights of a line:
_SENTENCE_GAP = 2
_WORD_GAP = 0.15
_FIGURE_GAP = 0.2
_TOUCHING = 0.005
_LEAST_RISE = 0.15
_LEAST_DROP = 0.08
_SMALLER = 0.88


class PageText:
    """Boxes are turned so that most of the page's text runs from left to right."""

    def __init__(self, page: Any, rules: Iterable[Box]) -> None:
        self._characters = Characters(page)
        self._text = self._characters.text
        self._turns = self._characters.turns
        self._box = self._characters.box
        self._seen = Box.between(*page.get_bbox()).turned(self._turns)
        self._struck = set(struck(self._characters, rules))

    def cells(self, *, is_form: bool) -> list[Cell]:
        """The stretches of a line between its wide gaps. In a form, a field may stand in any gap."""
        sentence_gap = 0 if is_form else _SENTENCE_GAP
        if not RIGHT_TO_LEFT.search(self._text):
            mended = untangled(list(self._pieces()), self._characters)
            return _closed_up(self._cells_as_drawn(mended), sentence_gap)
        is_right_to_left = is_mostly_right_to_left(self._text)
        cells: list[Cell] = []
        for needs_order, lines in groupby(self._lines(), self._needs_order):
            if needs_order:
                cells += (cell for line in lines for cell in self._cells_as_read(line, is_right_to_left))
            else:
                pieces = (piece for line in lines for piece in line)
                cells += _closed_up(self._cells_as_drawn(pieces), sentence_gap)
        return cells

    def cell_at(self, box: Box, text: str) -> Cell:
        return Cell(text, box.turned(self._turns), is_field=True)

    def is_empty_beside_text(self, box: Box) -> bool:
        """Whether a drawn square holds no character, and has a label on either side."""
        inside = self._characters.place_near(box, 0, 0)
        near = self._characters.place_near(box, 5 * box.height, 1)
        return near >= 0 and (inside < 0 or self._text[inside].isspace())

    def strike_out(self, box: Box) -> bool:
        """Marks the characters whose middle is in the box, and tells whether there are any."""
        area = box.turned(self._turns)
        places = [place for place in range(len(self._text)) if area.holds_middle_of(self._box(place))]
        self._struck.update(places)
        return bool(places)

    def _cells_as_drawn(self, pieces: Iterable[Piece]) -> list[Cell]:
        cells: list[Cell] = []
        last_start = last_end = 0
        last: Box | None = None  # of the last word that stood on the line
        is_upright = self._characters.is_upright
        for start, end, box in pieces:
            word = self._characters.spelled(start, end)
            is_struck = start in self._struck
            between = self._text[last_end:start]
            gap = box.distance_from(cells[-1].box) / max(box.height, last.height, 0.1) if last else 0
            if last and gap < COLUMN_GAP and box.is_level_with(last):
                shift = self._shift(start, box, last_start, last)
                is_apart = self._is_spaced(last_end, start, gap) or gap > self._word_gap(start, shift)
                if cells[-1].is_one_piece and self._is_a_mark(last_start, last, start, box):
                    cells[-1].raise_onto(box)
                cells[-1].add(word, box, " " if is_apart else "", shift, is_struck)
                if not shift:
                    last, last_start = box, start
            elif last and "\n" not in between and not (is_upright(start) or is_upright(last_start)):
                space = " " if between else ""
                cells[-1].add(word, box, space, 0, is_struck)  # it runs up or down the page
                last, last_start = box, start
            else:
                cells.append(Cell(word, box, is_struck=is_struck))
                last, last_start = box, start
            last_end = end
        return cells

    def _is_spaced(self, end: int, start: int, gap: float) -> bool:
        """PDFium adds spaces of its own, some within a figure, as in `6, 410`."""
        between = self._text[end:start]
        if between.strip("\0").strip():  # they were not drawn one after the other
            return gap < -COLUMN_GAP
        if not _SPACE.search(between):
            return False
        may_be_a_figure = abs(gap) < _TOUCHING and _REST_OF_A_FIGURE.match(self._text, start)
        return not may_be_a_figure or any(self._box(place).height for place in range(end, start))

    def _is_a_mark(self, place: int, box: Box, next_place: int, next_box: Box) -> bool:
        """Whether it stands raised before the next piece, as at the start of a footnote."""
        is_before = (box.left + box.right) / 2 < next_box.left
        return is_before and self._text[place].isalnum() and self._shift(place, box, next_place, next_box) > 0

    def _word_gap(self, place: int, shift: int) -> float:
        """A wrong space does most harm within a number, or before its point or its exponent."""
        return _WORD_GAP if self._text[place].isalpha() and not shift else _FIGURE_GAP

    def _lines(self) -> list[list[Piece]]:
        lines: list[list[Piece]] = []
        line: Box | None = None
        for start, end, box in self._pieces():
            is_upright = self._characters.is_upright(start)
            if not (line and is_upright and box.is_level_with(line)):
                lines.append([])
                line = box if is_upright else None
            lines[-1].append((start, end, box))
        return lines

    def _needs_order(self, line: list[Piece]) -> bool:
        start, end = line[0][0], line[-1][1]
        return bool(RIGHT_TO_LEFT.search(self._text, start, end)) and self._characters.is_upright(start)

    def _cells_as_read(self, line: list[Piece], is_right_to_left: bool) -> Iterator[Cell]:
        for first, *rest in in_reading_order(self._signs(line), is_right_to_left):
            cell = Cell(first.text, first.box, is_struck=first.place in self._struck)
            base, space = first, ""
            for sign in rest:
                if sign.text == " ":
                    space = " "
                    continue
                # Arabic's letters differ in height, and climb within a word.
                is_letter = RIGHT_TO_LEFT.match(sign.text) and not sign.text.isdecimal()
                shift = 0 if is_letter else self._shift(sign.place, sign.box, base.place, base.box)
                cell.add(sign.text, sign.box, space, shift, sign.place in self._struck)
                base, space = base if shift else sign, ""
            yield cell

    def _signs(self, line: list[Piece]) -> Iterator[Sign]:
        for place in range(line[0][0], line[-1][1]):
            box = self._box(place)
            is_drawn = box.height > 0 or not self._text[place].isspace()  # PDFium adds spaces of its own
            if is_drawn and self._text[place] != "\0" and self._seen.touches(box):
                text = self._characters.spelled(place, place + 1)
                yield Sign(text, box, place, is_after_space=self._text[place - 1 : place] == " ")

    def _pieces(self) -> Iterator[Piece]:
        """The words that are on the page, cut where their size or place jumps, or a strike does."""
        for start, end in self._characters.words:
            is_plain = not self._struck or self._struck.isdisjoint(range(start, end))
            if is_plain and self._characters.is_even(start, end, _WORD_GAP):
                box = self._characters.span(start, end)
                if self._seen.touches(box):
                    yield start, end, box
            elif self._seen.touches(self._box(start)) or self._seen.touches(self._box(end - 1)):
                yield from self._parts(start, end)

    def _parts(self, start: int, end: int) -> Iterator[Piece]:
        first = previous = self._box(start)
        spacing = self._letter_spacing(start, end)
        for place in range(start + 1, end):
            box = self._box(place)
            is_apart = box.distance_from(previous) - spacing > _WORD_GAP * box.height
            goes_back = box.left + box.right < 2 * previous.left
            jumps = is_apart or goes_back or not box.is_like(previous)
            if jumps or (place in self._struck) != (start in self._struck):
                yield start, place, first.joined(previous._replace(right=previous.right + spacing))
                start, first = place, box
            previous = box
        yield start, end, first.joined(previous)

    def _letter_spacing(self, start: int, end: int) -> float:
        """The gap between all the letters of a word that is spread out, as in a heading."""
        least = min(self._characters.gaps[start + 1 : end], default=0)
        is_spread = 0 < least < COLUMN_GAP * self._box(start).height
        return least if is_spread and not _DIGIT.search(self._text, start, end) else 0

    def _shift(self, start: int, box: Box, base_start: int, base: Box) -> int:
        """1 for a piece that is smaller than the text beside it and raised, and -1 if it is lowered."""
        if box.height >= _SMALLER * base.height or not self._characters.is_upright(start):
            return 0
        rise = (self._characters.baseline(start) - self._characters.baseline(base_start)) / base.height
        return 1 if rise > _LEAST_RISE else -1 if rise < -_LEAST_DROP else 0


def _closed_up(cells: list[Cell], sentence_gap: float) -> list[Cell]:
    """A line that is not drawn from left to right leaves a gap that it then fills."""
    closed = cells[:1]
    for cell in cells[1:]:
        last = closed[-1].box
        gap = abs(cell.box.distance_from(last)) / max(last.height, 0.1)
        is_close = gap < COLUMN_GAP or (gap < sentence_gap and _is_next_sentence(closed[-1], cell))
        if is_close and cell.box.is_level_with(last):
            closed[-1].extend(cell)
        else:
            closed.append(cell)
    return closed


def _is_next_sentence(before: Cell, after: Cell) -> bool:
    """In a justified line, the space after a sentence can be as wide as that between columns."""
    return after.text[0].isalpha() and bool(_SENTENCE_END.search(before.text))
