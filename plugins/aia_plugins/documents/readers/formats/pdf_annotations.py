"""What lies over a PDF's page: a form's values, writing and stamps, which have a place, and comments."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from . import marks
from .pdf_cells import Box
from .pdf_words import PageText

_NOT_READ = "[A stamp or handwriting, which is not read]"
_STRUCK_NOT_READ = "[Something that is not read is struck out]"
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_WRITTEN = (pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_INK)


class Annotations:
    def __init__(self, document: Any, number: int, page: Any, page_text: PageText) -> None:
        self._document = document
        self._number = number
        self.placed: list[tuple[Box, str]] = []
        """A form that has no fields is filled in by writing on it, so such writing keeps its place too."""
        self.notes: list[str] = []
        for annotation in _annotations(page):
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind in _WRITTEN:
                self.placed.append((_box_of(annotation), self._writing(annotation)))
            elif kind != pdfium.FPDF_ANNOT_WIDGET:
                self.notes += _notes(annotation, page_text)
            elif value := _field_value(document.formenv, annotation):
                self.placed.append((_box_of(annotation), value))

    def _writing(self, annotation: Any) -> str:
        if comment := _comment(annotation):
            return comment
        words = " ".join(self._drawn_text.get_text_bounded(*_box_of(annotation)).split())
        return f"[{words}]" if words else _NOT_READ

    @cached_property
    def _drawn_text(self) -> Any:
        """The annotations' own text. PDFium reads it only once they are pressed onto a page."""
        copy = pypdfium2.PdfDocument.new()
        copy.import_pages(self._document, [self._number])
        page = copy[0]
        for thing in list(page.get_objects(max_depth=1)):
            page.remove_obj(thing)
        page.gen_content()
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
        page.close()
        return copy[0].get_textpage()


def _annotations(page: Any) -> Iterator[Any]:
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        if annotation := pdfium.FPDFPage_GetAnnot(page, number):
            if not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                yield annotation
            pdfium.FPDFPage_CloseAnnot(annotation)


def _box_of(annotation: Any) -> Box:
    box = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, box)
    return Box.between(box.left, box.bottom, box.right, box.top)


def _field_value(form: Any, field: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, field) if form else -1
    if kind in _BOXES:
        return marks.checkbox(pdfium.FPDFAnnot_IsChecked(form, field))
    if kind == pdfium.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    if kind == pdfium.FPDF_FORMFIELD_SIGNATURE:
        return "[A digital signature, which is not checked]" if pdfium.FPDFAnnot_HasKey(field, b"V") else ""
    if kind in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, field))
        chosen = [n for n in options if pdfium.FPDFAnnot_IsOptionSelected(form, field, n)]
        if labels := [_string(pdfium.FPDFAnnot_GetOptionLabel, form, field, n) for n in chosen]:
            return f"[{', '.join(labels)}]"
    value = _string(pdfium.FPDFAnnot_GetFormFieldValue, form, field) if form else ""
    value = value or _string(pdfium.FPDFAnnot_GetStringValue, field, b"V")
    return value and f"[{value}]"


def _notes(annotation: Any, page_text: PageText) -> Iterator[str]:
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    if kind in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP):
        return
    if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
        found = [page_text.strike_out(line) for line in _lines_under(annotation)]
        if not any(found):
            yield _STRUCK_NOT_READ
    if comment := _comment(annotation):
        yield comment


def _comment(annotation: Any) -> str:
    words = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    return words and marks.comment(_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"T"), words)


def _lines_under(annotation: Any) -> Iterator[Box]:
    corners = pdfium.FS_QUADPOINTSF()
    count = pdfium.FPDFAnnot_CountAttachmentPoints(annotation)
    for number in range(count):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, number, corners)
        xs, ys = ([getattr(corners, f"{axis}{n}") for n in "1234"] for axis in "xy")
        yield Box(min(xs), min(ys), max(xs), max(ys))
    if not count:
        yield _box_of(annotation)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
