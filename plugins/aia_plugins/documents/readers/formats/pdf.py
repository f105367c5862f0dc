"""A PDF's text, page by page, with its form's values, its comments and a mark for each picture."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from . import marks
from .package import ENCRYPTED
from .pdf_annotations import Annotations
from .pdf_cells import Box, Cell
from .pdf_drawn import SMALL, Drawn
from .pdf_layout import laid_out
from .pdf_sections import Section, first_cell, sections_by_page
from .pdf_words import PageText

_BLANK = "(Blank.)"
_NO_TEXT = "(No text: a picture or a scan.)"
_MOSTLY_PICTURE = "(Mostly a picture or a scan, whose words are not read.)"
_OUTLINES = "[Drawn shapes, which may be words and are not read]"
_SCAN = 0.5  # of the page
_STAMP_CHARACTERS = 300
_MOST_ICONS = 600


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
        sections = sections_by_page(document)
        pages = [_page_text(document, number, sections[number]) for number in range(len(document))]
    if all(page in ("", _BLANK) for page in pages):
        raise ValueError("it is a scan, with no text. Run OCR on it, or send it to a model that takes PDFs")
    return "\n\n".join(_under_its_number(page, number, sections[number]) for number, page in enumerate(pages))


def _under_its_number(page: str, number: int, sections: list[Section]) -> str:
    """A section may begin on a page that has no line to mark."""
    unplaced = [section.mark for section in sections if section.mark not in page]
    return "\n".join([f"[Page {number + 1}]", *unplaced, page or _NO_TEXT])


def _page_text(document: Any, number: int, sections: list[Section]) -> str:
    page = document[number]
    drawn = Drawn(page)
    page_text = PageText(page, drawn.rules)
    annotations = Annotations(document, number, page, page_text)
    fields = []
    for box, sign in () if document.formenv else drawn.checkboxes():  # a form's own fields say better
        is_written_on = any(box.touches(place) for place, _ in annotations.placed)
        if page_text.is_empty_beside_text(box) and (sign != marks.checkbox(False) or not is_written_on):
            fields.append(page_text.cell_at(box, sign))
    fields += [page_text.cell_at(box, words) for box, words in annotations.placed]
    cells = page_text.cells(is_form=bool(fields)) + fields
    icons = [page_text.cell_at(box, marks.picture()) for box in drawn.icons[:_MOST_ICONS]]
    cells += [icon for icon in icons if cells and not _is_a_backdrop(icon.box, cells)]
    section_marks = defaultdict(list)
    for section in sections if cells else ():
        corner = section.corner and page_text.cell_at(section.corner, "").box
        section_marks[first_cell(section, cells, corner)].append(section.mark)
    words = "\n".join(filter(None, [laid_out(cells, section_marks), *annotations.notes]))
    if words:
        if sum(drawn.picture_shares) > _SCAN and _is_only_a_stamp(cells):
            words += f"\n{_MOSTLY_PICTURE}"
        elif count := sum(share > SMALL for share in drawn.picture_shares):
            words += f"\n{marks.picture()}" if count == 1 else f"\n[{count} pictures]"
        words += f"\n{_OUTLINES}" * drawn.may_hold_words
    elif drawn.is_empty:
        words = _BLANK
    page.close()
    return words.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium counts in UTF-16


def _is_only_a_stamp(cells: list[Cell]) -> bool:
    return sum(len(word) for cell in cells for word in cell.text.split()) < _STAMP_CHARACTERS


def _is_a_backdrop(box: Box, cells: list[Cell]) -> bool:
    """Whether some text stands wholly in it, as on a button."""
    across = (cell.box for cell in cells if box.left <= cell.box.left and cell.box.right <= box.right)
    return any(map(box.holds_middle_of, across))
