"""Numbers the lists in the tables of a `.doc`, which anydoc passes over, from a copy that has no tables."""

from __future__ import annotations

import re
from collections import deque
from itertools import islice

from .doc_text import PAGE, Text
from .merged_cells import TABLE

_PARAGRAPH_PAGES = 0x102  # where the header has the place of their table
_IN_A_TABLE = (b"\x16\x24\x01", b"\x49\x66\x01", b"\x49\x66\x02")  # two properties, with their values
_BYTES_FOR_A_RUN = 17  # at a page's start, before the properties
_LABEL = r"[ #]*(?:- )?(?:(?:\w+ )?[\w.(\\]{0,12}[\d.)] )?"
_NUMBERED = re.compile(r"[ #]*(?:- )?\(?(?:\d[\d.]*\\?[.)]?|[a-zA-Z]{1,4}\\?[.)]) (\S.*)")
_LOOKAHEAD = 20  # lines


def without_tables(document: Text, stream: bytes) -> bytes:
    """The main stream, with each cell as ordinary paragraphs."""
    flat = bytearray(stream)
    for stretch in document.stretches():
        for cell_end in re.finditer("\a", stretch.text):
            flat[stretch.part(*cell_end.span()).offset] = ord("\r")
    for start in document.pages_in(_PARAGRAPH_PAGES):
        last = start + PAGE - 1
        properties = slice(start + 4 + _BYTES_FOR_A_RUN * flat[last], last)
        for code in _IN_A_TABLE:
            flat[properties] = flat[properties].replace(code, code[:2] + b"\0")
    return bytes(flat)


def with_labels(markdown: str, flat: str) -> str:
    """Each paragraph takes its number or bullet from the same one in the text that has no tables."""
    ahead = deque(line.rstrip(" \\") for line in flat.split("\n") if line.strip())

    def label_of(words: str) -> str | None:
        words = words.strip().rstrip(" \\")
        for passed, line in enumerate(islice(ahead, _LOOKAHEAD), 1):
            label = line.removesuffix(words)
            if label != line and re.fullmatch(_LABEL, label):
                for _ in range(passed):
                    ahead.popleft()
                return label
        return None

    def in_a_cell(found: re.Match[str]) -> str:
        return (label_of(found[0]) or "").lstrip(" #") + found[0]

    in_tables = {line for table in TABLE.finditer(markdown) for line in table[0].split("\n")}
    lines = markdown.split("\n")
    for number, line in enumerate(lines):
        if line in in_tables:
            lines[number] = re.sub(r"(?:(?<=\| )|(?<=<br>))(?!--- )[^ |](?:(?!<br>| \|).)*", in_a_cell, line)
        elif item := _NUMBERED.fullmatch(line):
            counted = (label_of(item[1]) or "") + item[1]
            lines[number] = counted if _shape(counted) == _shape(line) else line
        elif line.strip():
            label_of(line)
    return "\n".join(lines)


def _shape(line: str) -> str:
    return re.sub(r"\w+", "0", line)
