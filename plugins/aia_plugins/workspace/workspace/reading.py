"""The `read` tool: a page of a text file or a document, an image, or a folder's names."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, Attachment, PdfText, ToolResult, counted, document_suffixes, in_thread

from . import textfiles, unread
from .briefing import entries
from .folder import Workspace
from .text import TextFile

MOST_LINES = 2000
MOST_CHARS = 50_000
_LONGEST_LINE = 5000
_OLD_CODE_PAGE = "[Not UTF-8: it is in an old code page. Each \\xNN stands for one byte.]"


class _Page(NamedTuple):
    text: str
    ended: list[str]
    """The lines that it shows to their ends."""


async def read(
    workspace: Workspace, path: str, offset: int = 1, limit: int = MOST_LINES, column: int = 1
) -> str | ToolResult:
    file = workspace.locate(path)
    if os.path.isdir(file):
        names = await in_thread(entries, file, None)
        return _page(names, offset, limit, numbered=False).text or "The folder is empty."
    data = await textfiles.read(workspace, file)
    content = await in_thread(_content, workspace, file, data)
    if isinstance(content, Attachment):
        return ToolResult(f"[{content.name}]", attachments=(content,))
    text, note = content
    lines = text.removesuffix("\n").split("\n")
    if workspace.seen.get(file) != hash(data):
        unread.begin(workspace, file, lines)
    workspace.seen[file] = hash(data)
    if not text:
        return "The file is empty."
    page = _rest_of_line(lines, offset, column) if column > 1 else _page(lines, offset, limit, numbered=True)
    unread.note_shown(workspace, file, page.ended)
    summary = f"{workspace.name_of(file)}, which has {counted(len(lines), 'line')}"
    return ToolResult(f"{page.text}\n{note}" if note else page.text, summary=summary)


def _content(workspace: Workspace, file: Path, data: bytes) -> tuple[str, str] | Attachment:
    """A file's text with a note on it, or the file itself. What is text is shown as `edit` will find it."""
    name = workspace.name_of(file)
    try:
        text = TextFile(data, name)
    except AiaError as not_text:
        return _document(workspace, name, data, not_text)
    return text.readable, _OLD_CODE_PAGE if text.in_old_code_page else ""


def _document(
    workspace: Workspace, name: str, data: bytes, not_text: AiaError
) -> tuple[str, str] | Attachment:
    session = workspace.session
    note = "[This is the text of a document, which edit cannot change.]"
    try:
        material = session.inputs.read(data, name)
    except AiaError:
        if name.lower().endswith(document_suffixes(session)):
            raise
        raise not_text from None
    if material.text or not material.attachments:
        return material.text, note
    attachment = material.attachments[0]
    pdfs = session.service(PdfText)
    if pdfs and attachment.media_type == "application/pdf":
        with suppress(AiaError):  # a scan has no text, but a model may be able to see it
            return pdfs.text(session, attachment), note
    return attachment


def _page(lines: list[str], offset: int, limit: int, *, numbered: bool) -> _Page:
    first = _checked(offset, lines)
    count = min(limit, MOST_LINES) if limit > 0 else MOST_LINES
    page = []
    size = 0
    for number, line in enumerate(lines[first - 1 : first - 1 + count], first):
        page.append(_numbered(number, line, 1, _LONGEST_LINE) if numbered else line)
        size += len(page[-1])
        if size > MOST_CHARS:
            break
    last = first + len(page) - 1
    if last < len(lines):
        page.append(f"[Lines {first} to {last} of {len(lines)}. Go on with offset={last + 1}.]")
    return _Page("\n".join(page), [line for line in lines[first - 1 : last] if len(line) <= _LONGEST_LINE])


def _rest_of_line(lines: list[str], offset: int, column: int) -> _Page:
    number = _checked(offset, lines)
    line = lines[number - 1]
    if column > len(line):
        raise AiaError(f"The column {column} is past the end of line {number}, which has {len(line)}.")
    is_ended = column + MOST_CHARS > len(line)
    return _Page(_numbered(number, line, column, MOST_CHARS), [line] if is_ended else [])


def _checked(offset: int, lines: list[str]) -> int:
    if lines and offset > len(lines):
        raise AiaError(f"The offset {offset} is past the last line, which is {len(lines)}.")
    return max(offset, 1)


def _numbered(number: int, line: str, column: int, width: int) -> str:
    end = column - 1 + width
    shown = f"{number}\t{line[column - 1 : end]}"
    if end >= len(line):
        return shown
    return f"{shown}[… {len(line) - end:,} more characters. Go on with offset={number}, column={end + 1}.]"
