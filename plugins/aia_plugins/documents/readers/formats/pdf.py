"""A PDF's text, page by page, with its form's values, its comments and a mark for each picture."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from . import marks
from .package import ENCRYPTED
from .pdf_drawn import Drawn
from .pdf_layout import Box, Cell, laid_out
from .pdf_words import PageText

_BLANK = "(Blank.)"
_NO_TEXT = "(No text: a picture or a scan.)"
_MOSTLY_PICTURE = "(Mostly a picture or a scan, whose words are not read.)"
_LEAST_PICTURE = 0.02  # of the page. Smaller ones are logos, bullets and rules.
_SCAN = 0.5  # of the page
_STAMP_CHARACTERS = 300
_MOST_ICONS = 600
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW


def text(data: bytes) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise ValueError(ENCRYPTED if "password" in str(error) else "it is a broken PDF") from None
    with document:
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:  # its pages only say "Please wait"
            raise ValueError(
                "it is an XFA form, which only Adobe's programs draw. Print it to a PDF from one"
            )
        document.init_forms()
        pages = [_page_text(document, number) for number in range(len(document))]
    if all(page in ("", _BLANK) for page in pages):
        raise ValueError("it is a scan, with no text. Run OCR on it, or send it to a model that takes PDFs")
    return "\n\n".join(f"[Page {number}]\n{page or _NO_TEXT}" for number, page in enumerate(pages, 1))


def _page_text(document: Any, number: int) -> str:
    page = document[number]
    drawn = Drawn(page)
    page_text = PageText(page, drawn.rules)
    fields = []
    for box, ticked in () if document.formenv else drawn.checkboxes():  # a form's own fields say better
        if page_text.is_empty_beside_text(box):
            fields.append(page_text.cell_at(box, marks.checkbox(ticked)))
    notes: list[str] = []
    for annotation in _annotations(page):
        box = _box_of(annotation)
        if pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_WIDGET:
            if value := _field_value(document.formenv, annotation):
                fields.append(page_text.cell_at(box, value))
        else:
            notes += _notes(annotation, page_text)
    cells = page_text.cells(is_form=bool(fields)) + fields
    icons = [page_text.cell_at(box, marks.picture()) for box in drawn.icons[:_MOST_ICONS]]
    cells += [icon for icon in icons if _is_in_a_line(icon.box, cells)]
    words = "\n".join(filter(None, [laid_out(cells), *notes]))
    if words:
        shares = [area / (page.get_width() * page.get_height()) for area in drawn.picture_areas]
        if sum(shares) > _SCAN and len("".join(words.split())) < _STAMP_CHARACTERS:
            words += f"\n{_MOSTLY_PICTURE}"
        elif count := sum(share > _LEAST_PICTURE for share in shares):
            words += f"\n{marks.picture()}" if count == 1 else f"\n[{count} pictures]"
    elif not pdfium.FPDFPage_CountObjects(page):
        words = _BLANK
    page.close()
    return words.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium counts in UTF-16


def _is_in_a_line(box: Box, cells: list[Cell]) -> bool:
    """Whether it is level with some text, and lies over none."""
    level = [cell.box for cell in cells if cell.box.is_level_with(box)]
    return bool(level) and not any(each.holds_middle_of(box) for each in level)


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
        yield f"[Struck out above: {' '.join(map(page_text.within, _lines_under(annotation)))}]"
    if words := _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"):
        yield marks.comment(_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"T"), words)
    elif kind in (pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_INK):
        yield "[A stamp or handwriting, which is not read]"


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
