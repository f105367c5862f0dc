"""A text file as a model sees it, and the way back to bytes in the file's own form."""

from __future__ import annotations

import codecs
import re
import unicodedata
from bisect import bisect_left

from aia import AiaError, shorten

MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_RAW_BYTE = re.compile("[\udc80-\udcff]")


class TextFile:
    """Bytes that are not UTF-8, as in an old code page, are carried along unchanged."""

    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        self._mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
        self._encoding = MARKS.get(self._mark, "utf-8")
        try:
            self._exact = data[len(self._mark) :].decode(self._encoding, self._errors)
        except UnicodeDecodeError:
            self._exact = "\0"
        if "\0" in self._exact[:8000] or self._exact.startswith("%PDF-"):
            raise AiaError(f"{name} is a binary file of {len(data):,} bytes.")
        self._line_end = _usual_line_end(self._exact)
        self._text = self._with_newlines(self._exact)

    @property
    def readable(self) -> str:
        """With plain newlines, and `\\xe9` for a byte that is not UTF-8."""
        return self._text.encode(errors="surrogateescape").decode(errors="backslashreplace")

    @property
    def in_old_code_page(self) -> bool:
        return bool(_RAW_BYTE.search(self._exact))

    def rewritten(self, content: str) -> bytes:
        if self.in_old_code_page:
            raise AiaError(f"{self._name} is in an old code page, which write would lose. Use edit.")
        return self._encoded(self._in_own_form(content, self._line_end))

    def edited(self, old: str, new: str, replace_all: bool = False) -> bytes:
        old = self._with_newlines(old)
        places = self._places(old, replace_all)
        if not new.isascii() and self.in_old_code_page:
            raise AiaError(f"{self._name} is in an old code page, so only ASCII text can be put in it.")
        # Where each line end that has lost its \r is, in the text with plain newlines.
        shortened = [found.start() - n for n, found in enumerate(re.finditer("\r\n", self._exact))]
        parts = []
        done = 0
        for place in places:
            start, end = (each + bisect_left(shortened, each) for each in (place, place + len(old)))
            replaced = self._exact[start:end]
            line_end = _usual_line_end(replaced) if "\n" in replaced else self._line_end
            parts += [self._exact[done:start], self._in_own_form(new, line_end)]
            done = end
        return self._encoded("".join(parts) + self._exact[done:])

    def _places(self, old: str, replace_all: bool) -> list[int]:
        if not old:
            raise AiaError("`old` is empty. Give the text to replace, or use write for a whole file.")
        if old not in self._text:
            raise AiaError(f"`old` is not in {self._name}. {self._hint(old)}")
        if replace_all:
            return [found.start() for found in re.finditer(re.escape(old), self._text)]
        places: list[int] = []
        while len(places) < 6 and (place := self._text.find(old, places[-1] + 1 if places else 0)) >= 0:
            places.append(place)
        if len(places) > 1:
            lines = ", ".join(str(self._line_of(place)) for place in places[:5])
            raise AiaError(
                f"`old` is in {self._name} more than once (lines {lines}{', …' * (len(places) > 5)}). "
                "Add the lines around it until it is unique, or set replace_all."
            )
        return places

    def _hint(self, old: str) -> str:
        if "\\x" in old and self.in_old_code_page:
            return "An escape such as \\xe9 stands for a byte that is not UTF-8: choose text without one."
        matched = self._longest_start(old)
        place = self._text.find(old[:matched]) + matched
        ours, theirs = self._text[place : place + 1], old[matched]
        # A difference in plain ASCII the model can see for itself.
        if ours and not (ours + theirs).isascii() and not _RAW_BYTE.match(ours) and old[:matched].strip():
            return (
                f"Its start is there, but line {self._line_of(place)} goes on with {_described(ours)} "
                f"where `old` has {_described(theirs)}."
            )
        first = old.strip().partition("\n")[0].strip()
        if first and (place := self._text.find(first)) >= 0:
            line = self._line_of(place)
            return f"`{shorten(first)}` is on line {line}: read from there, and copy the white space too."
        return "Read the file again, and copy the text exactly, without the line numbers."

    def _longest_start(self, old: str) -> int:
        """How much of the start of `old` is in the text."""
        return bisect_left(range(1, len(old) + 1), True, key=lambda size: old[:size] not in self._text)

    def _line_of(self, place: int) -> int:
        return self._text.count("\n", 0, place) + 1

    def _with_newlines(self, text: str) -> str:
        text = text.replace("\r\n", "\n")
        return text.replace("\r", "\n") if self._line_end == "\r" else text

    def _in_own_form(self, text: str, line_end: str) -> str:
        return self._with_newlines(text).replace("\n", line_end)

    def _encoded(self, text: str) -> bytes:
        return self._mark + text.encode(self._encoding, self._errors)

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self._encoding == "utf-8" else "strict"


def _described(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()


def _usual_line_end(text: str) -> str:
    if "\n" not in text and "\r" in text:
        return "\r"
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
