"""The `read` tool."""

from __future__ import annotations

import os

from aia import AiaError

from . import textfiles
from .briefing import entries
from .folder import Workspace
from .text import TextFile

MOST_LINES = 2000
MOST_CHARS = 50_000
_LONGEST_LINE = 2000


async def read(workspace: Workspace, path: str, offset: int = 1, limit: int = MOST_LINES) -> str:
    file = workspace.locate(path)
    if os.path.isdir(file):
        return _page(entries(file), offset, limit, numbered=False) or "The folder is empty."
    data = await textfiles.read(workspace, file)
    text = TextFile(data, workspace.name_of(file)).readable
    workspace.seen[file] = hash(data)
    if not text:
        return "The file is empty."
    return _page(text.removesuffix("\n").split("\n"), offset, limit, numbered=True)


def _page(lines: list[str], offset: int, limit: int, *, numbered: bool) -> str:
    first = max(offset, 1)
    if lines and first > len(lines):
        raise AiaError(f"The offset {offset} is past the last line, which is {len(lines)}.")
    count = min(limit, MOST_LINES) if limit > 0 else MOST_LINES
    page = []
    size = 0
    for number, line in enumerate(lines[first - 1 : first - 1 + count], first):
        page.append(f"{number}\t{clipped(line, _LONGEST_LINE)}" if numbered else line)
        size += len(page[-1])
        if size > MOST_CHARS:
            break
    last = first + len(page) - 1
    if last < len(lines):
        page.append(f"[Lines {first} to {last} of {len(lines)}. Go on with offset={last + 1}.]")
    return "\n".join(page)


def clipped(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[:width]}[… {len(line) - width:,} more characters]"
