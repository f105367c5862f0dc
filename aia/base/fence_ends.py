"""Where a fenced code block ends: the one rule, for a whole text and for one that is still arriving.

CommonMark ends a block at the first bare fence. But models put fences inside a fence of the same length:
in a string of the code, or as the blocks of a README. So a fence ends the block unless the text that follows
shows it to be in a string, or to open an inner block.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from aia.base.open_strings import OpenString, open_strings

_MARGIN = r"(?:[ \t>]*+(?:[-*+•]|\d{1,9}[.)])[ \t]++)*+[ \t>]*+"
MARK = r"`{3,}+(?![^`\n]*+`)|~{3,}+(?![^\n]*~~)"
"""The pattern of a fence's marks. With more of them further on in the line, they are inline."""
FENCE = rf"^(?P<margin>{_MARGIN})(?P<mark>{MARK})(?P<info>[^\n]*+)"

# How far ahead the rule looks. It keeps the search linear, and bounds what a stream holds back.
LOOKAHEAD_CHARS = 20_000
_LOOKAHEAD_FENCES = 50
_DEEPEST = 4
_MARKDOWN = ("markdown", "md", "mdx")

_Fences = Iterator[re.Match[str]]


class Undecided(Exception):
    """The text that has come so far does not tell whether a fence ends the block."""

    position = 0
    """Where that fence's line starts."""


class _Ahead(NamedTuple):
    """The text in which a fence is judged."""

    end: int
    may_grow: bool
    """More of it is yet to come."""
    is_cut: bool
    """The text goes on past the lookahead."""


class BlockEnd:
    """The search for the end of one block."""

    def __init__(self, margin: str, mark: str, info: str, start: int) -> None:
        self.language = "".join(info.lower().split()[:1])
        self.margin_characters = " \t>" if ">" in margin else " \t"
        self.settled = start
        """All before this place is code, and no string is open here."""
        self._margin = margin
        self._mark = mark
        self._quote_end = rf"^(?!(?:[ \t]*+>){{{margin.count('>')}}}|\Z)" if ">" in margin else ""

    def find(self, text: str, *, complete: bool = True) -> re.Match[str] | None:
        """The closing fence, or the empty match where the quote around the block ends.

        Unless the text is `complete`, it must end with a whole line, and this may raise `Undecided`.
        """
        while fence := next(self._fences(text, self.settled, len(text)), None):
            if not fence["mark"]:
                return fence
            ahead = self._ahead(fence, complete)
            try:
                inner_end = self._end_of_string(fence, ahead) or self._end_of_inner_block(fence, ahead)
            except Undecided as doubt:
                doubt.position = fence.start()
                raise
            if not inner_end and _is_bare(fence):
                return fence
            self.settled = inner_end or fence.end()
        return None

    def is_fence(self, line: str) -> bool:
        """Whether the line is one that `find` has to judge."""
        return self._mark in line and any(self._fences(line, 0, len(line)))

    def _fences(self, text: str, start: int, end: int) -> _Fences:
        """The fences that are of the block's kind, as long, and not indented as code is."""
        pattern = re.compile(f"{self._quote_end}|{FENCE}" if self._quote_end else FENCE, re.M)
        for fence in pattern.finditer(text, start, end):
            if not fence["mark"]:
                yield fence
                return
            in_line = len(fence["margin"]) <= len(self._margin) + 3
            is_item = bool(fence["margin"].strip(self.margin_characters))
            if fence["mark"].startswith(self._mark) and in_line and not (is_item and _is_bare(fence)):
                yield fence

    def _ahead(self, fence: re.Match[str], complete: bool) -> _Ahead:
        text = fence.string
        limit = fence.end() + LOOKAHEAD_CHARS
        is_cut = len(text) > limit
        end = text.rfind("\n", fence.end(), limit) + 1 if is_cut else len(text)
        if self._quote_end:
            quote_end = re.compile(self._quote_end, re.M)
            if left := quote_end.search(text, fence.end(), end) or quote_end.match(text, end):
                return _Ahead(left.start(), may_grow=False, is_cut=False)
        return _Ahead(end, may_grow=not (complete or is_cut), is_cut=is_cut)

    def _later(self, fence: re.Match[str], ahead: _Ahead) -> _Fences:
        return islice(self._fences(fence.string, fence.end(), ahead.end), _LOOKAHEAD_FENCES)

    def _end_of_string(self, fence: re.Match[str], ahead: _Ahead) -> int | None:
        """The end of the string that holds the fence, if one does."""
        if self.language in _MARKDOWN:  # its quotes are prose
            return None
        for string in open_strings(fence.string, self.settled, fence.start()):
            if end := _end_of(string, fence, self._later(fence, ahead), ahead):
                return end
        return None

    def _end_of_inner_block(self, fence: re.Match[str], ahead: _Ahead) -> int | None:
        """The end of the inner block that the fence opens, if it does."""
        in_markdown = self.language in _MARKDOWN
        if _is_bare(fence) and not (in_markdown and _is_introduced(fence, ahead)):
            return None
        own_end = None
        seen = 0
        depth = 2
        for each in self._later(fence, ahead):
            seen += 1
            depth += -1 if _is_bare(each) else 1
            if depth > _DEEPEST or (_is_bare(fence) and depth > 2 and not own_end):
                return None
            if depth == 1:
                own_end = own_end or each.end()
            # A README is expected to hold blocks. Elsewhere, a model may have left a block unclosed.
            if depth == 0 or (own_end and in_markdown and not _is_bare(fence)):
                return own_end
        if ahead.is_cut or seen == _LOOKAHEAD_FENCES:
            return own_end
        if ahead.may_grow:
            raise Undecided
        return None


def _end_of(string: OpenString, fence: re.Match[str], later: _Fences, ahead: _Ahead) -> int | None:
    """Where the string ends, if it is plausible that it runs on past the fence."""
    text = fence.string
    previous = fence
    following = None
    for count, each in enumerate(later, 1):
        closer = string.closer.search(text, previous.start(), each.end())
        if closer and closer.start() <= each.start():
            following = each
            break
        if count % 2 and not _is_bare(each):  # it would open a block within a block of the string
            return None
        previous = each
    else:
        closer = string.closer.search(text, previous.start(), ahead.end)
    if closer and (closer.lastgroup == "refuted" or closer.end() <= fence.start()):
        return None
    if closer and string.is_distinct:
        return closer.end()
    if closer and following:
        # A common mark counts only if the block then goes on to a proper end, or to another string.
        goes_on = _is_bare(following) or open_strings(text, closer.end(), following.start())
        return closer.end() if goes_on else None
    if ahead.may_grow:
        raise Undecided
    return None


def _is_bare(fence: re.Match[str]) -> bool:
    return not fence["info"].strip()


def _is_introduced(fence: re.Match[str], ahead: _Ahead) -> bool:
    """Whether a bare fence follows a gap, a heading or a colon, and has code right under it."""
    text = fence.string
    line_before = text[text.rfind("\n", 0, max(fence.start() - 1, 0)) + 1 : fence.start()].strip(" \t\r\n>")
    if line_before and not line_before.endswith(":") and line_before[0] != "#":
        return False
    if ahead.may_grow and ahead.end <= fence.end() + 1:
        raise Undecided
    return bool(re.compile(r"\n[ \t>]*+\S").match(text, fence.end(), ahead.end))
