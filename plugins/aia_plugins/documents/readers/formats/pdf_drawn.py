"""What a PDF's page draws other than text: pictures, lines that may strike words out, and boxes to tick."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium

from . import marks
from .pdf_cells import Box
from .pdf_rules import box_of, rules_in_group, rules_in_path

SMALL = 0.02  # of the page
# In points:
_THIN = 2.5
_LEAST_SQUARE = 6
_MOST_SQUARE = 18
_LEAST_ICON = 8
_MOST_LETTER = 100
_MOST_SMALL_SHAPES = 600  # a page with more is a chart or a map
_MOST_OBJECTS = 10_000
_LETTER_SEGMENTS = 16  # more than a box or a dot has
_LEAST_LETTERS = 8
_DARK = 64  # of 255


class Drawn:
    def __init__(self, page: Any) -> None:
        self.is_empty = True
        self.picture_shares: list[float] = []
        """How much of the page each picture covers."""
        self.icons: list[Box] = []
        """Small pictures. One may be a tick or a signature, on which a line's meaning turns."""
        self._page_area = page.get_width() * page.get_height()
        self.rules: list[Box] = []
        self._letters = 0
        self._blots: list[Box] = []
        self._squares: list[Box] = []
        self._strokes: list[Box] = []
        count = pdfium.FPDFPage_CountObjects(page)
        for number in range(count):
            thing = pdfium.FPDFPage_GetObject(page.raw, number)
            kind = pdfium.FPDFPageObj_GetType(thing)
            self.is_empty &= kind == pdfium.FPDF_PAGEOBJ_TEXT
            if kind == pdfium.FPDF_PAGEOBJ_PATH and count < _MOST_OBJECTS:
                self._note_path(thing)
            elif kind in (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_FORM):
                self._note_picture(thing)
                if kind == pdfium.FPDF_PAGEOBJ_FORM:
                    self.rules += rules_in_group(thing)

    @property
    def may_hold_words(self) -> bool:
        """Whether it has shapes like letters, as a watermark that was turned into outlines does."""
        return self._letters >= _LEAST_LETTERS

    def checkboxes(self) -> Iterator[tuple[Box, str]]:
        """Each small square, and its sign: empty, ticked or filled in."""
        if len(self._squares) + len(self._strokes) < _MOST_SMALL_SHAPES:
            for square in dict.fromkeys(self._squares):
                if any(map(square.holds_middle_of, self._blots)):
                    yield square, "■"
                else:
                    yield square, marks.checkbox(any(map(square.holds_middle_of, self._strokes)))

    def _note_picture(self, thing: Any) -> None:
        areas = _picture_areas(thing)
        self.picture_shares += [area / self._page_area for area in areas]
        box = box_of(thing)
        width = box.right - box.left
        if areas and min(width, box.height) > _LEAST_ICON and width * box.height <= SMALL * self._page_area:
            self.icons.append(box)

    def _note_path(self, path: Any) -> None:
        box = box_of(path)
        width = box.right - box.left
        self.rules += rules_in_path(path, box)
        if _THIN < box.height < _MOST_LETTER:
            self._letters += pdfium.FPDFPath_CountSegments(path) > _LETTER_SEGMENTS
        if _THIN < width < _MOST_SQUARE and _THIN <= box.height < _MOST_SQUARE:
            if not _is_rectangle(path):
                self._strokes.append(box)
            elif abs(width - box.height) < 1 and width > _LEAST_SQUARE and _is_outline(path):
                self._squares.append(box)
            elif abs(width - box.height) < 1 and _is_black(path):
                self._blots.append(box)


def _is_rectangle(path: Any) -> bool:
    x, y = ctypes.c_float(), ctypes.c_float()
    corners = []
    for number in range(min(pdfium.FPDFPath_CountSegments(path), 6)):
        pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFPath_GetPathSegment(path, number), x, y)
        corners.append((round(x.value, 1), round(y.value, 1)))
    is_upright = all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(corners))
    return is_upright and len(set(corners)) == 4


def _is_outline(path: Any) -> bool:
    """A filled square is a bullet, or the key to a chart."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    return bool(stroke.value and not fill.value)


def _is_black(path: Any) -> bool:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFPageObj_GetFillColor(path, red, green, blue, opacity)
    return bool(fill.value and opacity.value) and max(red.value, green.value, blue.value) < _DARK


def _picture_areas(thing: Any) -> list[float]:
    """A picture is a unit square, which its matrix and those of the groups around it stretch."""
    kind = pdfium.FPDFPageObj_GetType(thing)
    if kind == pdfium.FPDF_PAGEOBJ_FORM:
        inside = (
            pdfium.FPDFFormObj_GetObject(thing, n) for n in range(pdfium.FPDFFormObj_CountObjects(thing))
        )
        areas = [area for each in inside for area in _picture_areas(each)]
    elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
        areas = [1.0]
    else:
        return []
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(thing, matrix)
    return [area * abs(matrix.a * matrix.d - matrix.b * matrix.c) for area in areas]
