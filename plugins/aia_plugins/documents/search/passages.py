"""Cuts a file's text into passages, each with its place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .outline import BOOKMARK, Columns, Indented, Markdown, Outline, Rows

_MOST_CHARACTERS = 1500
_LEAST_CHARACTERS = 450
# From the best down: before a heading or what is not indented; after a gap, a line, a sentence, a word.
_BREAKS = [
    re.compile(f"(?s).*{ending}")
    for ending in (r"\n\n(?=#{1,6} )", r"\n\n(?=\S)", r"\n\n", r"\n", r"([.!?] |[。！？])", " ")
]
_PAGE_BREAKS = [re.compile(rf"(?s).*\n(?={re.escape(BOOKMARK)})"), re.compile(r"(?s).*(?<!\w-)\n"), *_BREAKS]
"""A PDF's page has no gaps, and a line may end within a word."""
_PAGE = r"(?m)\[(?:Page|Slide) (\d{1,9})\]$"
_PART = r"(?m)^(?=\[(?:(?:Page|Slide) \d{1,9}|Sheet .*)\]$)"
_SCAN = r"(?m)^\((No text|Mostly a picture).* scan.*\)$"


class Passage(NamedTuple):
    """A piece of a file. One from a document has no lines, and may have a page."""

    text: str
    start: int | None = None
    end: int | None = None
    page: int | None = None
    context: str = ""
    """The lines above it that it belongs under, such as headings and a table's header."""


def of_plain_file(text: str, name: str) -> Iterator[Passage]:
    text = text.replace("\r\n", "\n")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    line = 1
    for piece, words, context in _in_context(text, _outline_of(text, name)):
        if words:
            start = line + piece.count("\n", 0, piece.index(words))
            yield Passage(words, start, start + words.count("\n"), context=context)
        line += piece.count("\n")


def of_document(text: str) -> Iterator[Passage]:
    """No passage runs from one page, slide or sheet into the next."""
    outline = Outline()
    for part in re.split(_PART, text):
        page = re.match(_PAGE, part)
        content = part[page.end() :] if page else part
        if part.startswith("[Page "):
            outline = Columns(content, outline)
        else:
            outline = Rows(part) if part.startswith("[Sheet ") else Markdown()
        for _, words, context in _in_context(content, outline):
            if words:
                yield Passage(words, page=int(page[1]) if page else None, context=context)


def scanned_pages(text: str) -> list[int]:
    """Those that a PDF's reader has marked as having words that it cannot read."""
    pages = (part for part in re.split(_PART, text) if re.search(_SCAN, part))
    return [int(found[1]) for part in pages if (found := re.match(_PAGE, part))]


def _outline_of(text: str, name: str) -> Outline:
    if len(text) <= _MOST_CHARACTERS:
        return Outline()
    if name.lower().endswith((".csv", ".tsv", ".tab", ".xls")):
        return Rows(text)
    return Markdown() if name.lower().endswith((".md", ".markdown", ".mdx", ".txt")) else Indented()


def _in_context(text: str, outline: Outline) -> Iterator[tuple[str, str, str]]:
    """Each piece, as it is and trimmed, with the lines above it that it belongs under."""
    for piece in _pieces(text, _PAGE_BREAKS if isinstance(outline, Columns) else _BREAKS):
        words = _trimmed(piece)
        yield piece, words, "\n".join(outline.above(words))
        outline.follow(piece)


def _pieces(text: str, breaks: list[re.Pattern[str]]) -> Iterator[str]:
    """They add up to the text. Each ends at the best break that leaves neither side a scrap."""
    start = 0
    while len(text) - start > _MOST_CHARACTERS:
        room = (start + _LEAST_CHARACTERS, min(start + _MOST_CHARACTERS, len(text) - _LEAST_CHARACTERS))
        matches = (each.match(text, *room) for each in breaks)
        end = next((found.end() for found in matches if found), room[1])
        yield text[start:end]
        start = end
    yield text[start:]


def _trimmed(piece: str) -> str:
    """The piece without blank lines around it. Its first line keeps its indentation."""
    margin = len(piece) - len(piece.lstrip())
    return piece[piece.rfind("\n", 0, margin) + 1 :].rstrip()
