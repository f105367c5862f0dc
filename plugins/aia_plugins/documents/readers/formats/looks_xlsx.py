"""The looks of Excel's newer workbooks. openpyxl has them too, but takes several times as long."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from xml.parsers import expat

from . import drawings, marks, numbers
from .looks import Looks, Place, Style, is_only_a_time
from .package import Element, Package, attribute, link_id, words_in

_TRUE = ("1", "true")
_MOST_COLUMNS = 16_384
# The kinds of record in a binary workbook.
_ROW, _LAST_CELL, _FORMAT, _STYLE, _COLUMNS, _SHEET, _CELL_STYLES = 0, 11, 44, 47, 60, 156, 617


def of_xlsx(package: Package) -> dict[str, Looks]:
    main = package.main_part()
    links = package.links(main)
    styles = _styles(package, package.first_linked(main, "styles"))
    found = {}
    book = package.tree(main)
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        if (link := links.get(link_id(sheet))) and link.part in package.names:
            looks = found[sheet.get("name")] = Looks()
            looks.awaits_calculation = attribute(book.find("{*}calcPr"), "fullCalcOnLoad") in _TRUE
            _SheetScan(looks, styles).parser.ParseFile(package.open(link.part))
            looks.comments += _comments(package, link.part)
            for part in package.linked(link.part, "drawing"):
                looks.drawings += drawings.on_sheet(package, part)
    return found


def of_xlsb(package: Package) -> dict[str, Looks]:
    main = package.main_part()
    links = package.links(main)
    codes = dict(numbers.BUILT_IN)
    styles: list[Style] = []
    for kind, body in _records(package.read(package.first_linked(main, "styles"))):
        if kind == _FORMAT:
            codes[int.from_bytes(body[:2], "little")] = _string(body, 2)[0]
        elif kind == _CELL_STYLES:
            styles.clear()  # those so far are the named styles
        elif kind == _STYLE:
            styles.append(Style(codes.get(int.from_bytes(body[2:4], "little"), "")))
    found = {}
    for kind, body in _records(package.read(main)):
        if kind == _SHEET:
            link, end = _string(body, 8)
            found[_string(body, end)[0]] = _binary_sheet(package.read(links[link].part), styles)
    return found


def with_raised_text(package: Package) -> bytes | None:
    """The workbook with marks for what is raised, lowered or struck within a cell, if anything is."""
    part = package.first_linked(package.main_part(), "sharedStrings")
    if not re.search(rb"[<:](vertAlign val=.su|strike)", package.read(part)):
        return None
    for run in package.edit(part).iter("{*}r"):
        text = run.find("{*}t")
        shift = attribute(run.find("{*}rPr/{*}vertAlign"), "val")
        if shift in ("superscript", "subscript"):
            text.text = (marks.raised if shift == "superscript" else marks.lowered)(text.text or "")
        if text.text and _is_struck(run):
            text.text = f"~~{text.text}~~"
    return package.saved()


class _SheetScan:
    """Hears each tag of a sheet, which may be too large to hold as a tree."""

    def __init__(self, looks: Looks, styles: dict[str, Style]) -> None:
        self._looks = looks
        self._styles = styles
        self._row = self._column = -1
        self._kind = ""
        self._is_a_time = False
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start

    def start(self, tag: str, fields: dict[str, str]) -> None:
        if ":" in tag:
            tag = "" if tag.startswith("xm:") else tag.partition(":")[2]  # xm:f is a rule's, not a cell's
        if tag == "c":
            name = fields.get("r")
            self._column = _column(name.rstrip("0123456789")) if name else self._column + 1
            self._kind = fields.get("t", "")
            self.parser.CharacterDataHandler = None
            if style := self._styles.get(fields.get("s", "0")):
                self._looks.styles[self._row][self._column] = style
            self._is_a_time = bool(style and self._kind in ("", "n") and is_only_a_time(style.code))
        elif tag == "v" and self._is_a_time:
            self.parser.CharacterDataHandler = self._note_time
        elif tag == "f" and self._kind != "str":
            self._looks.formulas.append((self._row, self._column))
        elif tag == "row":
            self._row = int(fields.get("r", self._row + 2)) - 1
            self._column = -1
            if fields.get("hidden") in _TRUE:
                self._looks.hidden_rows.add(self._row)
        elif tag == "col" and fields.get("hidden") in _TRUE:
            last = min(int(fields["max"]), _MOST_COLUMNS)
            self._looks.hidden_columns.update(range(int(fields["min"]) - 1, last))

    def _note_time(self, text: str) -> None:
        with suppress(ValueError):
            self._looks.times.setdefault((self._row, self._column), float(text))


def _styles(package: Package, part: str) -> dict[str, Style]:
    """Those that add to a value, by their number."""
    sheet = package.tree(part)
    own = {int(each.get("numFmtId")): each.get("formatCode") for each in sheet.iterfind("{*}numFmts/*")}
    codes = numbers.BUILT_IN | {key: code for key, code in own.items() if code.lower() != "general"}
    struck = {str(n) for n, font in enumerate(sheet.iterfind("{*}fonts/*")) if _is_struck(font)}
    styles = (
        Style(codes.get(int(each.get("numFmtId", 0)), ""), each.get("fontId") in struck)
        for each in sheet.iterfind("{*}cellXfs/*")
    )
    return {str(number): style for number, style in enumerate(styles) if any(style)}


def _is_struck(font: Element) -> bool:
    return any(each.get("val", "1") in _TRUE for each in font.iter("{*}strike"))


def _comments(package: Package, sheet: str) -> Iterator[tuple[Place, str]]:
    """Excel also stores each thread as a note, so the notes hold them all."""
    for part in package.linked(sheet, "comments"):
        for each in package.tree(part).iter("{*}comment"):
            if cell := re.match(r"([A-Z]+)(\d+)", each.get("ref", "")):
                text = re.sub(r"^\[Threaded comment].*? Comment: ", "", words_in(each))
                yield (int(cell[2]) - 1, _column(cell[1])), marks.comment("", text)


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def _binary_sheet(data: bytes, styles: list[Style]) -> Looks:
    looks = Looks()
    row = 0
    for kind, body in _records(data):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little")
            if body[11:12] and body[11] & 0x10:
                looks.hidden_rows.add(row)
        elif kind <= _LAST_CELL:
            column, style = struct.unpack_from("<IH", body)
            if style < len(styles):
                looks.styles[row][column] = styles[style]
        elif kind == _COLUMNS and body[16] & 1:
            first, last = struct.unpack_from("<II", body)
            looks.hidden_columns.update(range(first, min(last + 1, _MOST_COLUMNS)))
    return looks


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The kind and body of each record in a binary part. Kinds and sizes take seven bits to a byte."""
    at = 0

    def number() -> int:
        nonlocal at
        at += 1
        return data[at - 1] if data[at - 1] < 0x80 else data[at - 1] - 0x80 + (number() << 7)

    while at < len(data):
        kind, size = number(), number()
        yield kind, data[at : at + size]
        at += size


def _string(body: bytes, at: int) -> tuple[str, int]:
    """The text that starts here, and where it ends."""
    end = at + 4 + 2 * int.from_bytes(body[at : at + 4], "little")
    return body[at + 4 : end].decode("utf-16-le"), end
