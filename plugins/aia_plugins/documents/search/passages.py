"""Cuts a file's text into passages, each with its place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_MOST_CHARACTERS = 1500
_PAGE = r"(?m)^\[(?:Page|Slide) (\d{1,9})\]$"


class Passage(NamedTuple):
    """A piece of a file. One from a document has no lines, and may have a page."""

    text: str
    start: int | None = None
    end: int | None = None
    page: int | None = None


def of_plain_file(text: str) -> Iterator[Passage]:
    text = text.replace("\r\n", "\n")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    line = 1
    for piece in _pieces(text):
        if words := _trimmed(piece):
            start = line + piece.count("\n", 0, piece.index(words))
            yield Passage(words, start, start + words.count("\n"))
        line += piece.count("\n")


def of_document(text: str) -> Iterator[Passage]:
    first, *rest = re.split(_PAGE, text)
    for page, content in [(None, first), *zip(map(int, rest[::2]), rest[1::2], strict=True)]:
        for words in filter(None, map(_trimmed, _pieces(content))):
            yield Passage(words, page=page)


def _pieces(text: str) -> list[str]:
    """They end at paragraphs or lines where they can, and add up to the text."""
    if len(text) <= _MOST_CHARACTERS:
        return [text]
    from semantic_text_splitter import TextSplitter

    return TextSplitter(_MOST_CHARACTERS, trim=False).chunks(text)


def _trimmed(piece: str) -> str:
    """The piece without blank lines around it. Its first line keeps its indentation."""
    margin = len(piece) - len(piece.lstrip())
    return piece[piece.rfind("\n", 0, margin) + 1 :].rstrip()
