"""Fenced code. Its lines are coloured and otherwise untouched, so that what is copied is exact."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from .styled import BLUE, BOLD, CYAN, DIM, GREEN, ITALIC, MAGENTA, PLAIN, RED, YELLOW, Styled, cells, styled

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_BATCH = 16  # lines lexed at a time
_LONGEST_LINE = 500  # past this a line is data or minified, and some lexers take quadratic time
# Lexers see a block comment only once it is closed, so every batch is lexed with these after it.
_CLOSERS = "*/ -->\n"

_THEME = {
    "Comment": DIM | ITALIC,
    "Comment.Preproc": MAGENTA,
    "Comment.PreprocFile": GREEN,
    "Generic.Deleted": RED,
    "Generic.Error": RED,
    "Generic.Heading": BOLD,
    "Generic.Inserted": GREEN,
    "Generic.Prompt": DIM,
    "Generic.Subheading": CYAN,
    "Keyword": MAGENTA,
    "Keyword.Constant": YELLOW,
    "Keyword.Type": CYAN,
    "Literal.Number": YELLOW,
    "Literal.String": GREEN,
    "Literal.String.Escape": YELLOW,
    "Literal.String.Interpol": YELLOW,
    "Name.Attribute": CYAN,
    "Name.Builtin": CYAN,
    "Name.Class": BLUE | BOLD,
    "Name.Decorator": YELLOW,
    "Name.Exception": CYAN,
    "Name.Function": BLUE,
    "Name.Tag": BLUE,
    "Name.Variable": CYAN,
    "Operator.Word": MAGENTA,
}


class Code:
    def __init__(self, info: str, indent: int, width: int, color: bool) -> None:
        self._info = info
        self._indent = indent
        self._width = width
        self._language = info.lower().replace(":", " ").replace(",", " ").strip("{.}").partition(" ")[0]
        self._color = color
        self._held: tuple[str, ...] = ()
        self._context = ""  # lines already shown, which the lexer needs to find its state again
        self._shown = 0

    def open(self) -> Styled:
        label = f"── {self._info} " if self._info else ""
        return styled(label + "─" * (self._width - cells(label)), DIM)

    def add(self, line: str) -> list[Styled]:
        if self._indent:
            margin = line[: self._indent]
            line = line[len(margin) - len(margin.lstrip(" ")) :]
        if len(line) > _LONGEST_LINE:
            return [*self._release(), styled(line)]
        self._held += (line,)
        return self._release() if len(self._held) == _BATCH else []

    def close(self, *, unfinished: bool = False) -> list[Styled]:
        return self._release() + ([] if unfinished else [styled("─" * self._width, DIM)])

    def _release(self) -> list[Styled]:
        lines = self._held
        self._held = ()
        lexer = _lexer(self._language) if lines and self._color and self._language else None
        if lexer is None:
            return [styled(line) for line in lines]
        source = self._context + "\n".join(lines) + "\n"
        styles = _highlight(lexer, source)
        rows = []
        start = len(self._context)
        for line in lines:
            rows.append(Styled(line, styles[start : start + len(line)]))
            start += len(line) + 1
        self._shown += len(lines)
        # Going far back is exact but slow, so only the first screens of a block get it.
        self._context = _context(source, styles, reach=3000 if self._shown < 150 else 300)
        return rows


def _highlight(lexer: Lexer, source: str) -> str:
    tokens = list(lexer.get_tokens_unprocessed(source + _CLOSERS))
    if not "".join([text for _, _, text in tokens]).startswith(source):
        return chr(PLAIN) * len(source)  # a few lexers drop or rewrite text
    return "".join([_mark(kind) * len(text) for _, kind, text in tokens])


def _context(source: str, styles: str, reach: int) -> str:
    """The lines that a lexer must read again to reach the state in which the source ends."""
    starts = [0]  # of the lines that begin outside any string or comment
    starts += [end.end() for end in re.finditer("\n", source) if styles[end.start()] == chr(PLAIN)]
    near = [start for start in starts if len(source) - start < reach]
    top_level = [start for start in near if not start or source[start : start + 1].isalpha()]
    if top_level:
        return source[top_level[-1] :]
    # Inside a long string or comment, its first lines will do.
    return source[starts[-1] : source.rfind("\n", 0, starts[-1] + 2 * _LONGEST_LINE) + 1]


@cache
def _mark(kind: tuple[str, ...]) -> str:
    """The style of a kind of token, or of its nearest ancestor that has one."""
    names = (".".join(kind[:length]) for length in range(len(kind), 0, -1))
    return chr(next((_THEME[name] for name in names if name in _THEME), PLAIN))


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    from pygments.lexers import get_lexer_by_name

    name = _languages().get(language)
    return get_lexer_by_name(name, startinline=True) if name else None


@cache
def _languages() -> dict[str, str]:
    """A lexer's name by alias or suffix. Asked for an unknown name, Pygments would scan every package."""
    from pygments.lexers import get_all_lexers

    known = [(names, files) for _, names, files, _ in get_all_lexers(plugins=False) if names]
    extensions = {file.removeprefix("*."): names[0] for names, files in known for file in files}
    return extensions | {"jsonc": "json"} | {name: name for names, _ in known for name in names}
