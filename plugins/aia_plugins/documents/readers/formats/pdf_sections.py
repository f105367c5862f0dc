"""Where a PDF's sections begin. Its text has no headings as such, so only its bookmarks tell."""

from __future__ import annotations

import math
import unicodedata
from collections import defaultdict
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from .pdf_cells import Box, Cell

_MOST_TITLE = 80  # some programs make a bookmark of each numbered paragraph
_WORD_OR_TWO = 12  # letters


class Section(NamedTuple):
    titles: list[str]
    """Of those that it is in, and last its own."""
    corner: Box | None
    """Where its bookmark scrolls to, if not to the whole page."""

    @property
    def mark(self) -> str:
        return f"[Bookmark: {' > '.join(filter(None, self.titles))}]"


def sections_by_page(document: Any) -> dict[int, list[Section]]:
    found = defaultdict(list)
    titles: list[str] = []
    for bookmark in document.get_toc():
        titles = [*titles[: bookmark.level], _title(bookmark)]
        if titles[-1] and (target := bookmark.get_dest()):
            found[target.get_index()].append(Section(titles, _corner(*target.get_view())))
    return found


def first_cell(section: Section, cells: list[Cell], corner: Box | None) -> Cell:
    """The section's heading, or else what is drawn first past its corner, which is turned as they are."""
    past = [cell for cell in cells if corner and _is_past(cell.box, corner)]
    candidates = past or cells
    title = _letters(section.titles[-1])
    return next((cell for cell in candidates if _is_heading(_letters(cell.text), title)), candidates[0])


def _title(bookmark: Any) -> str:
    try:
        title = bookmark.get_title()
    except UnicodeError:
        return "\ufffd"
    line = "".join(filter(str.isprintable, " ".join(title.split())))
    return line if len(line) <= _MOST_TITLE else f"{line[:_MOST_TITLE]}…"


def _corner(mode: int, view: list[float]) -> Box | None:
    if mode == pdfium.PDFDEST_VIEW_XYZ and len(view) > 1:
        return Box(view[0], view[1], view[0], view[1])
    if mode in (pdfium.PDFDEST_VIEW_FITH, pdfium.PDFDEST_VIEW_FITBH) and view:
        return Box(-math.inf, view[0], -math.inf, view[0])
    return None


def _is_past(box: Box, corner: Box) -> bool:
    """A bookmark may point at its heading's baseline."""
    return box.bottom < corner.top and box.right > corner.left


def _letters(text: str) -> str:
    """A bookmark often lacks its heading's number, and spells out its ligatures."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text).casefold()))


def _is_heading(line: str, title: str) -> bool:
    """It may follow a word such as "Article", wrap, or run on into its text."""
    shorter, longer = sorted([line, title], key=len)
    ends_so = bool(title) and line.endswith(title) and len(line) - len(title) <= _WORD_OR_TWO
    return ends_so or (len(shorter) >= _WORD_OR_TWO and longer.startswith(shorter))
