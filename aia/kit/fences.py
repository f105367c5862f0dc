"""Markdown's fenced code blocks: finding them as people and models write them, and writing one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from aia.base.fence_ends import FENCE, BlockEnd


class CodeBlock(NamedTuple):
    """A fenced block. `start` and `end` are its place in the text, with both fences."""

    start: int
    end: int
    fence: str
    language: str
    """The first word after the opening fence, in lower case."""
    code: str
    """What it holds, less the fence's own indentation."""
    closed: bool
    """Off if the text, or the quote around it, ends inside it."""


def code_blocks(text: str, start: int = 0) -> Iterator[CodeBlock]:
    """The outermost blocks, from `start` on. Fences of inner blocks and in strings end none."""
    fences = re.compile(FENCE, re.MULTILINE)
    while opening := fences.search(text, start):
        margin, mark, info = opening.groups()
        search = BlockEnd(margin, mark, info, opening.end())
        ending = search.find(text)
        code = text[opening.end() + 1 : ending.start() if ending else None]
        if margin:
            code = re.sub(rf"(?m)^[{search.margin_characters}]{{0,{len(margin)}}}", "", code)
        start = ending.end() if ending else len(text)
        yield CodeBlock(opening.start(), start, mark, search.language, code, bool(ending and ending["mark"]))


def fenced(text: str, language: str = "") -> str:
    """The text as a code block, with a fence longer than any that it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"
