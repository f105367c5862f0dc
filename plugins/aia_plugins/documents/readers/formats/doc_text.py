"""The text of a `.doc` and its character formats, as Microsoft's specification MS-DOC lays them out."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from . import marks
from .conversion import Look

_STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "margin boxes")
# Where the header has the stories' lengths, and the places of three tables.
_LENGTHS, _FORMAT_PAGES, _FONTS, _PIECES = 0x4C, 0xFA, 0x112, 0x1A2
# The codes of character properties.
_STATES = {0x0800: "deleted", 0x083C: "hidden", 0x0801: "inserted", 0x2A53: "struck"}
_SHIFT, _FONT, _SYMBOL, _DATA = 0x2A48, 0x4A4F, 0x6A09, 0x6A03
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
PAGE = 512


class Stretch(NamedTuple):
    """Text that is stored in one place, with one format."""

    text: str
    offset: int
    width: int
    """The bytes of one character."""
    in_body: bool = False
    look: Look = Look()
    sign: str = ""
    """The symbol that is drawn in place of each character."""
    data: int | None = None
    """Where a form's field has its state."""

    @property
    def encoding(self) -> str:
        return _encoding(self.width)

    def part(self, start: int, end: int) -> Stretch:
        skipped = len(self.text[:start].encode(self.encoding, "replace"))
        return self._replace(text=self.text[start:end], offset=self.offset + skipped)


class Text:
    def __init__(self, storage: Any) -> None:
        self.stream = _stream(storage, "WordDocument")
        self.table_name = "1Table" if self.stream[11] & 2 else "0Table"
        self.table = _stream(storage, self.table_name)
        self._data = _stream(storage, "Data")
        self._pieces = list(self._read_pieces())
        self._fonts = list(self._read_fonts())
        self._formats = sorted(self._read_formats())
        bounds = pairwise(accumulate(struct.unpack_from("<8I", self.stream, _LENGTHS), initial=0))
        self._stories = dict(zip(_STORIES, bounds, strict=True))
        self.whole = self._between(0, self._stories["margin boxes"][1])
        self.has_narrow_text = any(width == 1 for *_, width in self._pieces)

    def story(self, name: str) -> str:
        return self._between(*self._stories[name])

    def stretches(self) -> Iterator[Stretch]:
        """Those that anydoc reads, in order."""
        for story in ("body", "footnotes", "endnotes"):
            for offset, end, width in self._places(*self._stories[story]):
                while offset < end:
                    next_run = bisect_right(self._formats, offset, key=lambda run: run[0])
                    run_end, codes = self._formats[next_run] if next_run < len(self._formats) else (end, b"")
                    stop = min(run_end, end)
                    plain = Stretch(self._decoded(offset, stop, width), offset, width, story == "body")
                    yield self._formatted(plain, _properties(codes))
                    offset = stop

    def is_ticked(self, field: Stretch) -> bool | None:
        """`None` if the field is no box to tick."""
        form = b"" if field.data is None else self._data[field.data + 0x44 : field.data + 0x144]
        if not form.startswith(b"\xff" * 4) or form[4] & 3 != 1:
            return None
        state = form[4] >> 2 & 31
        after_name = 14 + 2 * form[10]
        return bool(form[after_name] if state == 25 else state)  # 25 stands for its default

    def field_at(self, start: Stretch) -> str:
        """The whole of a short field, from its first sign."""
        ahead = self._decoded(start.offset, start.offset + 256 * start.width, start.width)
        return ahead[: ahead.find("\x15") + 1]

    def _formatted(self, stretch: Stretch, found: dict[int, int]) -> Stretch:
        state = next((name for code, name in _STATES.items() if found.get(code, 0) & 1), "")
        shift = {1: "superscript", 2: "subscript"}.get(found.get(_SHIFT, 0), "")
        if symbol := found.get(_SYMBOL):
            sign = marks.as_drawn(chr(symbol >> 16), self._font(symbol & 0xFFFF))
            return stretch._replace(look=Look(shift, "", state), sign=sign)
        return stretch._replace(look=Look(shift, self._font(found.get(_FONT)), state), data=found.get(_DATA))

    def _font(self, number: int | None) -> str:
        return self._fonts[number] if number is not None and number < len(self._fonts) else ""

    def _between(self, start: int, end: int) -> str:
        return "".join(self._decoded(*place) for place in self._places(start, end))

    def _decoded(self, start: int, end: int, width: int) -> str:
        return self.stream[start:end].decode(_encoding(width), "replace")

    def _places(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Where the characters of a range are stored: the offsets of each piece, and its width."""
        for first, last, offset, width in self._pieces:
            if max(first, start) < min(last, end):
                yield (
                    offset + (max(first, start) - first) * width,
                    offset + (min(last, end) - first) * width,
                    width,
                )

    def part_of_table(self, place: int) -> bytes:
        offset, size = struct.unpack_from("<II", self.stream, place)
        return self.table[offset : offset + size]

    def _read_pieces(self) -> Iterator[tuple[int, int, int, int]]:
        table = self.part_of_table(_PIECES)
        while table[:1] == b"\1":  # formats, which come before the pieces
            table = table[3 + int.from_bytes(table[1:3], "little") :]
        count = max(len(table) - 9, 0) // 12
        for number in range(count):
            first, last = struct.unpack_from("<II", table, 5 + 4 * number)
            (offset,) = struct.unpack_from("<I", table, 11 + 4 * count + 8 * number)
            is_narrow = offset & 1 << 30
            yield (first, last, (offset - is_narrow) // 2, 1) if is_narrow else (first, last, offset, 2)

    def pages_in(self, place: int) -> list[int]:
        """Where each page of properties starts, by the table that the header names at this place."""
        table = self.part_of_table(place)
        count = max(len(table) - 4, 0) // 8
        return [number * PAGE for (number,) in struct.iter_unpack("<I", table[4 + 4 * count :])]

    def _read_fonts(self) -> Iterator[str]:
        table = self.part_of_table(_FONTS)[4:]
        while table:
            yield table[40 : table[0] + 1].decode("utf-16-le", "replace").partition("\0")[0]
            table = table[table[0] + 1 :]

    def _read_formats(self) -> Iterator[tuple[int, bytes]]:
        """The offset at which each run of text ends, with its properties."""
        for start in self.pages_in(_FORMAT_PAGES):
            page = self.stream[start : start + PAGE]
            for run in range(page[-1]):
                (end,) = struct.unpack_from("<I", page, 4 + 4 * run)
                at = 2 * page[4 + 4 * page[-1] + run]
                yield end, page[at + 1 : at + 1 + page[at]] if at else b""


def _stream(storage: Any, name: str) -> bytes:
    return bytes(storage.openstream(name).read()) if storage.exists(name) else b""


def _encoding(width: int) -> str:
    return "cp1252" if width == 1 else "utf-16-le"


@cache
def _properties(codes: bytes) -> dict[int, int]:
    found = {}
    while len(codes) > 2:
        code = int.from_bytes(codes[:2], "little")
        end = 2 + (_OPERAND_SIZES[code >> 13] or 1 + codes[2])
        found[code] = int.from_bytes(codes[2:end], "little")
        codes = codes[end:]
    return found
