"""The words of a PDF's page, in the order in which it draws them, gathered into cells by where they stand."""

from __future__ import annotations

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pypdfium2.raw as pdfium

from . import marks
from .pdf_backwards import Letter, in_reading_order
from .pdf_layout import RIGHT_TO_LEFT, Box, Cell

_HYPHENS = "\x02\ufffe"  # how PDFium marks one at a line's end
_WORD = re.compile(f"[^\\s\0{_HYPHENS}]+[{_HYPHENS}]?|[{_HYPHENS}]")
_SPACE = re.compile(r"[^\S\r\n]")  # some programs draw every space as a no-break one, or a tab
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_NEEDS_EACH_BOX = re.compile(r"\d")  # two numbers may have nothing between them but a gap
_SENTENCE_END = re.compile(r"(?:^| )[a-z]{2,}[.?!]$")
_SIGN = re.compile("[\uf020-\uf0ff]")
_ALEF_LAM = re.compile("[اأإآ]ل")
_BAR = 6  # times as wide as it is high
# In heights of a line:
_COLUMN_GAP = 0.9
_SENTENCE_GAP = 2
_WORD_GAP = 0.2
_LEAST_RISE = 0.15
_LEAST_DROP = 0.08
_SMALLER = 0.88


class PageText:
    """Boxes are turned so that most of the page's text runs from left to right."""

    def __init__(self, page: Any, rules: Iterable[Box]) -> None:
        self._page = page.get_textpage()
        self._raw = self._page.raw
        self._rectangle = pdfium.FS_RECTF()
        self._seen = Box.between(*page.get_bbox())
        count = self._page.count_chars()
        self._text: str = self._page.get_text_range()
        if len(self._text) != count:  # it leaves out some characters, and then the places would not match
            self._text = "".join(chr(pdfium.FPDFText_GetUnicode(self._raw, n)) for n in range(count))
        self._text = _CONTROL.sub(lambda found: self._as_drawn(found.start()), self._text)
        starts = [word.start() for word in _WORD.finditer(self._text)]
        turns = Counter(map(self._quarter_turns, starts[:: len(starts) // 40 + 1]))
        self._turns = max(turns, key=turns.__getitem__, default=0)
        self._seen = self._seen.turned(self._turns)
        self._text = _ALEF_LAM.sub(self._ligature_mended, self._text)
        self._struck = {place for rule in rules for place in self._struck_by(rule)}

    def cells(self, *, is_form: bool) -> list[Cell]:
        """The stretches of a line between its wide gaps. In a form, a field may stand in any gap."""
        if self._runs_backwards():
            return list(in_reading_order(self._letters()))
        cells: list[Cell] = []
        last_start = last_end = 0
        last: Box | None = None  # of the last word that stood on the line
        line = Box(0, 0, 0, 0)
        for start, end, box in self._pieces():
            word = self._word(start, end)
            word = f"~~{word}~~" if start in self._struck else word
            between = self._text[last_end:start]
            gap = box.distance_from(line) / max(box.height, last.height, 0.1) if last else 0
            if last and gap < _COLUMN_GAP and box.is_level_with(last):
                shift = self._shift(start, box, last_start, last)
                is_apart = _SPACE.search(between) or gap > _WORD_GAP
                cells[-1].add(word, box, " " if is_apart else "", shift)
                if not shift:
                    last, last_start = box, start
            elif last and "\n" not in between and self._quarter_turns(start) != self._turns:
                cells[-1].add(word, box, " " if between else "")  # it runs up or down the page
                last, last_start = box, start
            else:
                cells.append(Cell(word, box))
                last, last_start = box, start
            line, last_end = cells[-1].box, end
        return _closed_up(cells, 0 if is_form else _SENTENCE_GAP)

    def cell_at(self, box: Box, text: str) -> Cell:
        return Cell(text, box.turned(self._turns), is_field=True)

    def is_empty_beside_text(self, box: Box) -> bool:
        """Whether a drawn square holds no character, and has a label on either side."""
        middle = (box.left + box.right) / 2
        inside = pdfium.FPDFText_GetCharIndexAtPos(self._raw, middle, box.middle, 0, 0)
        near = pdfium.FPDFText_GetCharIndexAtPos(self._raw, middle, box.middle, 5 * box.height, 1)
        return bool(near >= 0 and (inside < 0 or self._text[inside].isspace()))

    def within(self, box: Box) -> str:
        """The characters whose middle is in the box."""
        area = box.turned(self._turns)
        kept = (c if area.holds_middle_of(self._box(n)) else " " for n, c in enumerate(self._text))
        return " ".join("".join(kept).split())

    def _as_drawn(self, place: int) -> str:
        """For a sign that its font gives no meaning. Journals set a minus so, and only its shape tells."""
        if not pdfium.FPDFText_HasUnicodeMapError(self._raw, place):
            return self._text[place]
        left, bottom, right, top = self._page.get_charbox(place)
        if right <= left or top <= bottom:
            return " "
        return "−" if right - left > _BAR * (top - bottom) else "\ufffd"

    def _ligature_mended(self, pair: re.Match[str]) -> str:
        """Lam and alef that are one sign share its box, and PDFium gives them in the wrong order."""
        alef, lam, after = (self._box(pair.start() + n) for n in range(3))
        is_one_sign = alef == lam != after
        return pair[0][::-1] if is_one_sign else pair[0]

    def _runs_backwards(self) -> bool:
        """Whether the page is in Hebrew or Arabic, and most such words start at their left end."""
        letters = len(RIGHT_TO_LEFT.findall(self._text))
        if not letters or 2 * letters < sum(map(str.isalpha, self._text)):
            return False
        words = [word.span() for word in re.finditer(f"{RIGHT_TO_LEFT.pattern}{{3,}}", self._text)]
        backwards = sum(self._box(start).left < self._box(end - 1).left for start, end in words)
        return 2 * backwards > len(words)

    def _letters(self) -> Iterator[Letter]:
        for word in _WORD.finditer(self._text):
            for place in range(*word.span()):
                if self._seen.touches(box := self._box(place)):
                    yield Letter(self._word(place, place + 1), box)

    def _pieces(self) -> Iterator[tuple[int, int, Box]]:
        """Words, cut where their size or place jumps. Most need the boxes of their ends alone."""
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            first = self._box(start)
            last = self._box(end - 1) if end - start > 1 else first
            if not (self._seen.touches(first) or self._seen.touches(last)):
                continue  # it is off the page
            is_even = first.is_like(last) and self._struck.isdisjoint(range(start, end))
            if is_even and not _NEEDS_EACH_BOX.search(word[0]):
                yield start, end, first.joined(last)
                continue
            previous = first
            for place in range(start + 1, end):
                box = self._box(place) if place < end - 1 else last
                jumps = not box.is_like(previous) or box.distance_from(previous) > _WORD_GAP * box.height
                if jumps or (place in self._struck) != (start in self._struck):
                    yield start, place, first.joined(previous)
                    start, first = place, box
                previous = box
            yield start, end, first.joined(last)

    def _word(self, start: int, end: int) -> str:
        word = self._text[start:end]
        if word[-1] in _HYPHENS:
            word = f"{word[:-1]}-"
        if len(word) == 1 and word.isascii() and word.isalpha():
            return marks.as_drawn(word, self._font(start))  # some programs store Symbol's µ as m
        if word.isascii():
            return word
        return _SIGN.sub(lambda sign: marks.as_drawn(sign[0], self._font(start + sign.start())), word)

    def _struck_by(self, rule: Box) -> range:
        """The characters that a line runs through, if it starts and ends with them, unlike a table's."""
        first = pdfium.FPDFText_GetCharIndexAtPos(self._raw, rule.left + 2, rule.middle, 6, 1)
        if first < 0 or self._turns:
            return range(0)
        start = self._box(first)
        if (
            start.left + start.right < 2 * rule.left
        ):  # it only stands before, as a word does before its footnote
            first += 1
            start = self._box(first)
        if not 0.3 * start.height < rule.middle - start.bottom < 0.65 * start.height:
            return range(0)
        end, reached = first, start
        while end < len(self._text) and (box := self._box(end)).is_level_with(start):
            if (box.left + box.right) / 2 > rule.right or box.distance_from(reached) > start.height:
                break
            end, reached = end + 1, box
        overhang = max(start.left - rule.left, rule.right - reached.right)
        return range(first, end) if overhang < 0.4 * start.height else range(0)

    def _shift(self, start: int, box: Box, base_start: int, base: Box) -> int:
        """1 for a piece that is smaller than the text before it and raised, and -1 if it is lowered."""
        if box.height > _SMALLER * base.height:
            return 0
        rise = (self._baseline(start) - self._baseline(base_start)) / base.height
        return 1 if rise > _LEAST_RISE else -1 if rise < -_LEAST_DROP else 0

    def _box(self, place: int) -> Box:
        found = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._raw, place, found)
        box = Box(found.left, found.bottom, found.right, found.top)
        return box.turned(self._turns) if self._turns else box

    def _baseline(self, place: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._raw, place, x, y)
        return Box(x.value, y.value, x.value, y.value).turned(self._turns).bottom

    def _quarter_turns(self, place: int) -> int:
        """Clockwise."""
        return round(float(pdfium.FPDFText_GetCharAngle(self._raw, place)) / (math.pi / 2)) % 4

    def _font(self, place: int) -> str:
        name = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(self._raw, place, name, len(name), None)
        found = re.search(
            r"(?i)(?:^|\+|open)(symbol|wingdings|webdings) ?(\d?)", name.value.decode("latin-1")
        )
        if b"OpenSymbol" in name.value and self._text[place] >= "\uf0e0":
            return "Wingdings"  # LibreOffice draws both fonts with this one
        return " ".join(found.groups()).strip() if found else ""


def _closed_up(cells: list[Cell], sentence_gap: float) -> list[Cell]:
    """A line in two directions, such as Arabic with an English word, leaves a gap that it then fills."""
    closed = cells[:1]
    for cell in cells[1:]:
        last = closed[-1].box
        gap = abs(cell.box.distance_from(last)) / max(last.height, 0.1)
        is_close = gap < _COLUMN_GAP or (gap < sentence_gap and _is_next_sentence(closed[-1], cell))
        if is_close and cell.box.is_level_with(last):
            closed[-1].extend(cell)
        else:
            closed.append(cell)
    return closed


def _is_next_sentence(before: Cell, after: Cell) -> bool:
    """In a justified line, the space after a sentence can be as wide as that between columns."""
    return after.text[0].isalpha() and bool(_SENTENCE_END.search(before.text))
