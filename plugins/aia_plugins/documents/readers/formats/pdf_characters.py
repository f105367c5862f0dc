"""The characters of a PDF's page, in PDFium's order, and where each stands."""

from __future__ import annotations

import ctypes
import math
import re
from collections import Counter
from operator import neg, sub
from typing import Any

import pypdfium2.raw as pdfium

from . import marks
from .pdf_cells import Box

_HYPHENS = "\x02\ufffe"  # how PDFium marks one at a line's end
_WORD = re.compile(f"[^\\s\0{_HYPHENS}]+[{_HYPHENS}]?|[{_HYPHENS}]")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_SIGN = re.compile("[\uf020-\uf0ff]")
_BAR = 6  # times as wide as it is high
# In sizes of the font:
_TALLEST = 1.8
_ASCENT = 0.9
_DESCENT = 0.25
# It runs for every character, and is far faster with plain addresses than with typed pointers.
_get_box = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ctypes.cast(pdfium.FPDFText_GetLooseCharBox, ctypes.c_void_p).value or 0
)


class Characters:
    """Each is known by its place in `text`. Boxes are turned so that most text runs from left to right."""

    def __init__(self, page: Any) -> None:
        self._page = page.get_textpage()
        self._raw = self._page.raw
        count = self._page.count_chars()
        self.text: str = self._page.get_text_range()
        if len(self.text) != count:  # it leaves out some characters, and then the places would not match
            self.text = "".join(chr(pdfium.FPDFText_GetUnicode(self._raw, n)) for n in range(count))
        self.text = _CONTROL.sub(lambda found: self._as_drawn(found.start()), self.text)
        self.words = [word.span() for word in _WORD.finditer(self.text)]
        sample = self.words[:: len(self.words) // 40 + 1]
        turns = Counter(self._quarter_turns(start) for start, _ in sample)
        self.turns = max(turns, key=turns.__getitem__, default=0)
        self._lefts, self._bottoms, self._rights, self._tops = self._sides()
        self._trim_tall_boxes()
        self._mark_inked_spaces()
        self.gaps = [0.0, *map(sub, self._lefts[1:], self._rights)]
        """How far each starts to the right of the one before it."""

    def box(self, place: int) -> Box:
        return Box(self._lefts[place], self._bottoms[place], self._rights[place], self._tops[place])

    def span(self, start: int, end: int) -> Box:
        """As high as the first, and as wide as all, if they run from the left."""
        return Box(self._lefts[start], self._bottoms[start], self._rights[end - 1], self._tops[start])

    def is_even(self, start: int, end: int, most_gap: float) -> bool:
        """Whether they follow each other closely, from the left, at one size and on one line."""
        if end - start == 1:
            return True
        bottoms = self._bottoms[start:end]
        height = self._tops[start] - bottoms[0]
        gaps = sorted(self.gaps[start + 1 : end])
        is_close = -most_gap * height <= gaps[0] and gaps[-1] <= most_gap * height
        return is_close and bottoms.count(bottoms[0]) == len(bottoms)

    def baseline(self, place: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._raw, place, x, y)
        return Box(x.value, y.value, x.value, y.value).turned(self.turns).bottom

    def is_upright(self, place: int) -> bool:
        return self._quarter_turns(place) == self.turns

    def place_near(self, box: Box, reach: float, rise: float) -> int:
        """Of a character near the middle of a box that is not turned, or -1."""
        middle = (box.left + box.right) / 2
        return int(pdfium.FPDFText_GetCharIndexAtPos(self._raw, middle, box.middle, reach, rise))

    def spelled(self, start: int, end: int) -> str:
        word = self.text[start:end]
        if word[-1] in _HYPHENS:
            word = f"{word[:-1]}-"
        if len(word) == 1 and word.isascii() and word.isalpha():
            return marks.as_drawn(word, self._font(start))  # some programs store Symbol's µ as m
        if word.isascii():
            return word
        return _SIGN.sub(lambda sign: marks.as_drawn(sign[0], self._font(start + sign.start())), word)

    def _as_drawn(self, place: int) -> str:
        """For a sign that its font gives no meaning. Journals set a minus so, and only its shape tells."""
        if not pdfium.FPDFText_HasUnicodeMapError(self._raw, place):
            return self.text[place]
        left, bottom, right, top = self._page.get_charbox(place)
        if right <= left or top <= bottom:
            return " "
        return "−" if right - left > _BAR * (top - bottom) else "\ufffd"

    def _sides(self) -> tuple[list[float], list[float], list[float], list[float]]:
        boxes = (ctypes.c_float * (4 * len(self.text)))()
        page = ctypes.cast(self._raw, ctypes.c_void_p).value
        first = ctypes.addressof(boxes)
        size = ctypes.sizeof(pdfium.FS_RECTF)
        for place in range(len(self.text)):
            _get_box(page, place, first + place * size)
        numbers = boxes[:]
        lefts, tops, rights, bottoms = (numbers[side::4] for side in range(4))
        for _ in range(self.turns):
            lefts, bottoms, rights, tops = list(map(neg, tops)), lefts, list(map(neg, bottoms)), rights
        return lefts, bottoms, rights, tops

    def _trim_tall_boxes(self) -> None:
        """A font with a few huge signs, such as Cambria, makes each box reach into the lines around it."""
        heights = list(map(sub, self._tops, self._bottoms))
        samples = dict(zip(heights, range(len(heights)), strict=True))
        too_tall = {height for height, place in samples.items() if height > _TALLEST * self._size(place)}
        for place, height in enumerate(heights if too_tall else ()):
            if height in too_tall and height > _TALLEST * (size := self._size(place)):
                ink = Box(*self._page.get_charbox(place)).turned(self.turns)
                if ink.height < (_ASCENT + _DESCENT) * size:  # or it is a huge sign, or its size misleads
                    baseline = self.baseline(place)
                    self._bottoms[place] = baseline - _DESCENT * size
                    self._tops[place] = baseline + _ASCENT * size

    def _mark_inked_spaces(self) -> None:
        """Word's PDFs may name a drawn digit a space, so that 30 would read as 0."""
        places = [space.start() for space in re.finditer(" ", self.text)]
        shapes = [
            (round(self._rights[n] - self._lefts[n], 1), self._tops[n] - self._bottoms[n]) for n in places
        ]
        samples = dict(zip(shapes, places, strict=True))
        inked = {shape for shape, place in samples.items() if self._has_a_letters_ink(place)}
        if not inked:
            return
        letters = list(self.text)
        for place, shape in zip(places, shapes, strict=True):
            if shape in inked and self._has_a_letters_ink(place):
                letters[place] = "\ufffd"
        self.text = "".join(letters)
        self.words = [word.span() for word in _WORD.finditer(self.text)]

    def _has_a_letters_ink(self, place: int) -> bool:
        """For a sign with no outline, PDFium may give the whole height of its line."""
        line = self.box(place).height
        return (
            line > 0
            and 0.3 * line < Box(*self._page.get_charbox(place)).turned(self.turns).height < 0.95 * line
        )

    def _size(self, place: int) -> float:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._raw, place, matrix)
        return abs(float(pdfium.FPDFText_GetFontSize(self._raw, place))) * math.hypot(matrix.c, matrix.d)

    def _quarter_turns(self, place: int) -> int:
        """Clockwise. A negative size turns a character upside down."""
        turns = round(float(pdfium.FPDFText_GetCharAngle(self._raw, place)) / (math.pi / 2))
        is_upside_down = float(pdfium.FPDFText_GetFontSize(self._raw, place)) < 0
        return (turns + 2 * is_upside_down) % 4

    def _font(self, place: int) -> str:
        name = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(self._raw, place, name, len(name), None)
        found = re.search(
            r"(?i)(?:^|\+|open)(symbol|wingdings|webdings) ?(\d?)", name.value.decode("latin-1")
        )
        if b"OpenSymbol" in name.value and self.text[place] >= "\uf0e0":
            return "Wingdings"  # LibreOffice draws both fonts with this one
        return " ".join(found.groups()).strip() if found else ""
