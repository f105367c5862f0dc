"""Cuts a file's text into passages, each with its place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_MOST_CHARACTERS = 1500
_LEAST_CHARACTERS = 450
# From the best down: before a heading or what is not indented; after a gap, a line, a sentence, a word.
_BREAKS = [
    re.compile(f"(?s).*{ending}")
    for ending in (r"\n\n(?=#{1,6} )", r"\n\n(?=\S)", r"\n\n", r"\n", r"([.!?] |[。！？])", " ")
]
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


def _pieces(text: str) -> Iterator[str]:
    """They add up to the text. Each ends at the best break that leaves neither side a scrap."""
    start = 0
    while len(text) - start > _MOST_CHARACTERS:
        room = (start + _LEAST_CHARACTERS, min(start + _MOST_CHARACTERS, len(text) - _LEAST_CHARACTERS))
        breaks = (each.match(text, *room) for each in _BREAKS)
        end = next((found.end() for found in breaks if found), room[1])
        yield text[start:end]
        start = end
    yield text[start:]


def _trimmed(piece: str) -> str:
    """The piece without blank lines around it. Its first line keeps its indentation."""
    margin = len(piece) - len(piece.lstrip())
    return piece[piece.rfind("\n", 0, margin) + 1 :].rstrip()
