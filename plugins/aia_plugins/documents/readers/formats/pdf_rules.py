"""The thin, straight lines that a PDF's page draws, across it or down it."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium

from .pdf_cells import Box

_THIN = 5  # points
_RECTANGLE = 5  # segments
_MOST_PARTS = 2000  # a group or a path with more is a chart or a map


def box_of(thing: Any) -> Box:
    left, bottom, right, top = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    pdfium.FPDFPageObj_GetBounds(thing, left, bottom, right, top)
    return Box(left.value, bottom.value, right.value, top.value)


def rules_in_path(path: Any, box: Box) -> list[Box]:
    """One path may draw many."""
    count = pdfium.FPDFPath_CountSegments(path)
    if count <= _RECTANGLE:
        return [box] if _is_thin(box) and not _is_curve(pdfium.FPDFPath_GetPathSegment(path, 1)) else []
    if count > _MOST_PARTS:
        return []
    return [part for part in _moved(list(_straight_parts(path, count)), path) if _is_thin(part)]


def rules_in_group(group: Any) -> list[Box]:
    rules = []
    count = pdfium.FPDFFormObj_CountObjects(group)
    for number in range(count if count < _MOST_PARTS else 0):
        thing = pdfium.FPDFFormObj_GetObject(group, number)
        kind = pdfium.FPDFPageObj_GetType(thing)
        if kind == pdfium.FPDF_PAGEOBJ_PATH:
            rules += rules_in_path(thing, box_of(thing))
        elif kind == pdfium.FPDF_PAGEOBJ_FORM:
            rules += rules_in_group(thing)
    return _moved(rules, group)


def _is_thin(box: Box) -> bool:
    width, height = box.right - box.left, box.height
    return (height < _THIN and width > 1.5 * height) or (width < _THIN and height > 1.5 * width)


def _is_curve(segment: Any) -> bool:
    return bool(pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_BEZIERTO)


def _straight_parts(path: Any, count: int) -> Iterator[Box]:
    """The boxes of its lines and rectangles, until a part shows that it is a drawing."""
    x, y = ctypes.c_float(), ctypes.c_float()
    xs: list[float] = []
    ys: list[float] = []
    for number in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(path, number)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_MOVETO and xs:
            yield Box(min(xs), min(ys), max(xs), max(ys))
            xs, ys = [], []
        elif kind == pdfium.FPDF_SEGMENT_BEZIERTO or len(xs) > _RECTANGLE:
            return
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        xs.append(x.value)
        ys.append(y.value)
    yield Box(min(xs), min(ys), max(xs), max(ys))


def _moved(boxes: list[Box], owner: Any) -> list[Box]:
    """From within a path or a group to where it stands."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(owner, matrix)
    a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f

    def moved(x: float, y: float) -> tuple[float, float]:
        return a * x + c * y + e, b * x + d * y + f

    return [Box.between(*moved(box.left, box.bottom), *moved(box.right, box.top)) for box in boxes]
