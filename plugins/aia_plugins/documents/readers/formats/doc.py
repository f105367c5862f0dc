"""Word's old `.doc`: a pass over its text for what anydoc would lose, and then anydoc.

The file's tables point into its text, so nothing may move. What needs a mark is overwritten by a code of the
same length, which becomes the mark afterwards.
"""

from __future__ import annotations

import re
from io import BytesIO

import olefile

from . import marks
from .conversion import Conversion, converted
from .doc_numbering import has_lists, with_restarts
from .doc_table_lists import with_labels, without_tables
from .doc_text import Stretch, Text
from .merged_cells import TABLE

_BEGIN, _SEPARATE, _END, _PICTURE, _COMMENT, _DRAWING = "\x13", "\x14", "\x15", "\x01", "\x05", "\x08"
_WORDS_OR_SIGN = re.compile(r"[^\0-\x1d\x1f]+|[\0-\x1f]")
_LONG_CODE = 6  # a sign and five digits
_ENGLISH = b"\x09\x04"


def text(data: bytes) -> str:
    plain = converted(data, "doc")  # which refuses what is encrypted, too old or broken
    file = BytesIO(data)
    storage = olefile.OleFileIO(file, write_mode=True)
    document = Text(storage)
    copy = _Copy(document)
    copy.run()
    table = with_restarts(document.stream, document.table)
    if copy.codes or table != document.table:
        storage.write_stream("WordDocument", bytes(copy.stream))
        storage.write_stream(document.table_name, table)
        plain = copy.decoded(converted(file.getvalue(), "doc"))
    marked = file.getvalue()
    if has_lists(document.stream) and TABLE.search(plain):
        storage.write_stream("WordDocument", without_tables(document, bytes(copy.stream)))
        plain = with_labels(plain, copy.decoded(converted(file.getvalue(), "doc")))
    plain = copy.conversion.with_merged_cells(plain, marked, "doc")
    boxes = [f"\n\n[Text box: {line}]" for line in _lines(document.story("boxes"))]
    return copy.conversion.resolved(plain) + "".join(boxes) + marks.margins(_lines(document.story("margins")))


class _Copy:
    def __init__(self, document: Text) -> None:
        self.conversion = Conversion()
        self.stream = bytearray(document.stream)
        self.codes: dict[tuple[str, bool, int], str] = {}
        self._document = document
        used = set(document.whole)
        self._narrow = [chr(n) for n in range(0xC0, 0x100) if chr(n) not in used]
        self._wide = [chr(n) for n in range(0xE000, 0xF000) if chr(n) not in used]
        self._filler = self._lead = ""

    def run(self) -> None:
        comments = iter(self._document.story("comments").split(_COMMENT)[1:])
        fields: list[Stretch | None] = []  # the start of each open field, until its result begins
        for stretch in self._document.stretches():
            for found in _WORDS_OR_SIGN.finditer(stretch.text):
                part = stretch.part(found.start(), found.end())
                if part.text == _BEGIN:
                    fields.append(part)
                    field = self._document.field_at(part)
                    if field.count(_BEGIN) == 1 and (word := marks.field_with_reading(field)):
                        self._overwrite(part._replace(text=field), word)
                elif part.text in (_SEPARATE, _END) and fields:
                    fields[-1:] = [None] if part.text == _SEPARATE else []
                elif part.text == _COMMENT and part.in_body:
                    self._overwrite(part, " " + marks.comment("", " ".join(_lines(next(comments, "")))))
                elif any(fields):
                    self._note_choice(part, fields[-1])
                elif part.text in (_PICTURE, _DRAWING):
                    self._overwrite(part, marks.picture() if part.text == _PICTURE else "[Drawing]")
                elif part.text >= " " and part.text.strip() and (part.look.matters or part.sign):
                    words = part.sign * len(part.text) or part.text.replace("\x1e", "-")
                    self._overwrite(part, self.conversion.span(words, part.look))

    def decoded(self, markdown: str) -> str:
        if not self.codes:
            return markdown
        meanings = {code: mark for (mark, *_), code in self.codes.items()} | {self._filler: ""}
        signs = "".join(code for code in meanings if len(code) == 1)
        pattern = rf"{self._lead}\d{{{_LONG_CODE - 1}}}|[{signs}]"
        return re.sub(pattern, lambda found: meanings[found[0]], markdown)

    def _note_choice(self, part: Stretch, start: Stretch | None) -> None:
        """A form's box is a field with no result. Its mark takes the place of the whole field."""
        ticked = self._document.is_ticked(part) if part.text == _PICTURE and start else None
        if start and ticked is not None:
            name = self._document.field_at(start)
            self._overwrite(start._replace(text=name), marks.checkbox(ticked))

    def _overwrite(self, part: Stretch, mark: str) -> None:
        size = len(part.text.encode(part.encoding, "replace")) // part.width
        if not self._filler:
            self._filler, self._lead = self._sign(part.width), self._sign(part.width)
        is_long = size >= _LONG_CODE
        key = (mark, is_long, part.width)
        if key not in self.codes:
            self.codes[key] = f"{self._lead}{len(self.codes):05}" if is_long else self._sign(part.width)
        code = self.codes[key].ljust(size, self._filler).encode(part.encoding)
        self.stream[part.offset : part.offset + len(code)] = code
        if part.width == 1:
            self.stream[6:8] = _ENGLISH  # anydoc takes the code page of narrow text from the language

    def _sign(self, width: int) -> str:
        """A character that the document does not use, and that fits in so many bytes."""
        free = (
            self._narrow if self._document.has_narrow_text and (width == 1 or not self._lead) else self._wide
        )
        if not free:
            raise ValueError("it has more marked text than can be read in this old format. Save it as .docx")
        return free.pop()


def _lines(story: str) -> list[str]:
    """Its paragraphs, with each field as its result."""
    shown = re.sub(f"{_BEGIN}[^{_BEGIN}{_SEPARATE}{_END}]*", "", story)
    lines = (
        re.sub(r"[\0-\x1f]", "", re.sub("[\t\v]", " ", line)).strip() for line in re.split("[\r\a]", shown)
    )
    return list(filter(None, lines))
