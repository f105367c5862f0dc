"""A text file as a model sees it, and the way back to bytes in the file's own form."""

from __future__ import annotations

import codecs
import re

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

    def rewritten(self, content: str) -> bytes:
        if _RAW_BYTE.search(self._exact):
            raise AiaError(f"{self._name} is in an old code page, which write would lose. Use edit.")
        return self._encoded(self._in_own_form(content, self._line_end))

    def edited(self, old: str, new: str) -> bytes:
        old = self._with_newlines(old)
        start = self._only_place(old)
        if not new.isascii() and _RAW_BYTE.search(self._exact):
            raise AiaError(f"{self._name} is in an old code page, so only ASCII text can be put in it.")
        end = self._exact_place(start + len(old))
        start = self._exact_place(start)
        replaced = self._exact[start:end]
        line_end = _usual_line_end(replaced) if "\n" in replaced else self._line_end
        return self._encoded(self._exact[:start] + self._in_own_form(new, line_end) + self._exact[end:])

    def _only_place(self, old: str) -> int:
        if not old:
            raise AiaError("`old` is empty. Give the text to replace, or use write for a whole file.")
        places: list[int] = []
        while len(places) < 6 and (place := self._text.find(old, places[-1] + 1 if places else 0)) >= 0:
            places.append(place)
        if not places:
            raise AiaError(f"`old` is not in {self._name}. {self._hint(old)}")
        if len(places) > 1:
            lines = ", ".join(str(self._text.count("\n", 0, place) + 1) for place in places[:5])
            raise AiaError(
                f"`old` is in {self._name} more than once (lines {lines}{', …' * (len(places) > 5)}). "
                "Add the lines around it until it is unique."
            )
        return places[0]

    def _hint(self, old: str) -> str:
        first = old.strip().partition("\n")[0].strip()
        if first and (place := self._text.find(first)) >= 0:
            line = self._text.count("\n", 0, place) + 1
            return f"`{shorten(first)}` is on line {line}: read from there, and copy the white space too."
        if "\\x" in old and _RAW_BYTE.search(self._exact):
            return "An escape such as \\xe9 stands for a byte that is not UTF-8: choose text without one."
        return "Read the file again, and copy the text exactly, without the line numbers."

    def _exact_place(self, place: int) -> int:
        """Where a place in the text with plain newlines is in the file's own."""
        if self._line_end == "\r":
            return place
        count = self._text.count("\n", 0, place)
        return place + sum(line.endswith("\r") for line in self._exact.split("\n", count)[:count])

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


def _usual_line_end(text: str) -> str:
    if "\n" not in text and "\r" in text:
        return "\r"
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
