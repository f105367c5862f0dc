"""The structure of a document, one line at a time: lists and quotes around one open block."""

from __future__ import annotations

import re
from copy import copy
from typing import TYPE_CHECKING, NamedTuple

from aia.base.fence_ends import MARK

from .fence import OpenFence, Sorted
from .paragraph import Paragraph
from .styled import BOLD, CYAN, DIM, EMPTY, MAGENTA, UNDERLINE, Styled, styled

if TYPE_CHECKING:
    from .code import Code
    from .table import Table

_ITEM = re.compile(r"( *)([-*+•]|\d{1,9}[.)])(?: {1,4}(?! )| |$)(?:\[([ xX])\] +)?")
_QUOTE = re.compile(r">(?![=\d]|>> )")  # not >=3, >50% or Python's prompt
_FENCE = re.compile(rf"( *)({MARK})(.*)")
_HEADING = re.compile(r"(#{1,6}) +(?=\S)")
_HEADING_STYLES = (BOLD | UNDERLINE | MAGENTA, BOLD | MAGENTA, BOLD | CYAN, BOLD, BOLD, BOLD)
_BULLETS = "•◦▪"
_QUOTE_BAR = styled("│ ", DIM)


class Container(NamedTuple):
    """A quote or a list item."""

    marker: Styled  # drawn before its first row
    margin: Styled  # and before the others
    indent: int = 0  # that keeps a line inside the item; 0 for a quote


class Document:
    """Turns lines into `rows`. A shallow `copy` of any of its blocks can go on alone, for a preview."""

    def __init__(self, width: int, color: bool) -> None:
        self.rows: list[Styled] = []
        self._width = width
        self._color = color
        self._containers: tuple[Container, ...] = ()
        self._marked = 0  # how many of the containers have had their marker drawn
        self._paragraph: Paragraph | None = None
        self._heading = False
        self._table: Table | None = None
        self._code: Code | None = None
        self._fence: OpenFence | None = None  # it tells where the code ends
        self._in_formula = False  # whose lines may start with a minus or be a row of equals signs
        self._verbatim = False  # the last line was indented code
        self._gap = False  # a blank line is drawn only once something follows it
        self._started = False

    def fork(self) -> Document:
        twin = copy(self)
        twin.rows = []
        twin._paragraph = copy(self._paragraph)
        twin._table = copy(self._table)
        twin._code = copy(self._code)
        twin._fence = copy(self._fence)
        return twin

    def resize(self, width: int) -> None:
        self._width = width

    def needs_whole(self, start: str) -> bool:
        """Whether the line that starts so is code or a table row, which cannot be drawn in parts."""
        if self._code or self._table or self._in_formula:
            return True
        _, rest = self._match(start)
        return self._is_verbatim(rest) or rest.lstrip(" >").startswith(("|", "```", "~~~"))

    def extend(self, text: str) -> None:
        """Take more of a long line."""
        if self._paragraph:
            self._draw(self._paragraph.extend(text))
        elif text:
            self._paragraph = Paragraph("", self._room())
            self.extend(text)

    def add(self, line: str) -> None:
        depth, rest = self._match(line)
        if depth < len(self._containers) and self._fence:
            self.close()  # lines that were held back may open other containers
            depth, rest = self._match(line)
        if depth < len(self._containers):
            self.close()
            self._containers = self._containers[:depth]
            self._marked = min(self._marked, depth)
        if self._fence:
            self._take(self._fence.add(line))
        elif self._in_formula and rest.strip():
            self._draw([styled(rest)])
            self._in_formula = not rest.rstrip().endswith(("$$", "\\]"))
        elif not rest.strip():
            self.close()
            self._gap = self._started
        elif self._table and "|" in rest:
            self._draw(self._table.add(rest))
        elif not (self._paragraph and self._reinterpret(self._paragraph, rest.strip())):
            self._begin(rest, line)

    def close(self, *, unfinished: bool = False) -> None:
        """End the open block."""
        while self._fence and (held := self._fence.finish()) != Sorted([]):
            self._take(held)
        if self._code:
            self.rows += self._code.close(unfinished=unfinished)
        elif self._table:
            self._draw(self._table.close())
        elif self._paragraph:
            self._draw(self._paragraph.close(unfinished=unfinished))
        self._paragraph = self._table = self._code = self._fence = None
        self._heading = False
        self._in_formula = False

    def _take(self, lines: Sorted) -> None:
        """Draw lines of code. If their block has ended, go on with the lines after it."""
        assert self._code
        for line in lines.code:
            self.rows += self._code.add(self._match(line)[1])
        if lines.after is not None:
            self._fence = None
            self.close()
            for line in lines.after:
                self.add(line)

    def _match(self, line: str) -> tuple[int, str]:
        """How many of the open containers the line stays in, and its text inside them."""
        for depth, container in enumerate(self._containers):
            if not self._code:
                line = _untab(line)
            text = line.lstrip(" ")
            indent = len(line) - len(text)
            if not container.indent:
                if not text.startswith(">"):
                    return depth, line
                line = text[1:].removeprefix(" ")
            # Models often leave code in a list unindented, so only its fence ends it.
            elif indent >= container.indent or not text or self._code:
                line = line[min(indent, container.indent) :]
            else:
                return depth, line
        return len(self._containers), line

    def _reinterpret(self, paragraph: Paragraph, text: str) -> bool:
        """Act on a line that makes a heading or a table's header of the one above."""
        if text[0] not in "|:-=" or self._heading or not paragraph.last_line:
            return False
        if "|" in text and "|" in paragraph.last_line:
            from .table import Table, alignments

            if aligned := alignments(text):
                header = paragraph.take_last_line()
                self.close()
                self._table = Table(header, aligned, self._room())
                return True
        elif len(text) > 2 and text[0] in "=-" and not text.strip(text[0]) and paragraph.is_title():
            paragraph.style = _HEADING_STYLES[text[0] == "-"]
            self.close()
            return True
        return False

    def _is_verbatim(self, line: str) -> bool:
        if self._paragraph or not line.startswith(("    ", "\t")):
            return False
        # An indented bullet is a list, unless it is in the middle of indented code.
        return not (_FENCE.match(line) or (not self._verbatim and _ITEM.match(_untab(line))))

    def _begin(self, line: str, whole_line: str) -> None:
        if self._table or self._heading:
            self.close()
        if self._gap:
            self._draw_margin()
        self._gap = False
        self._started = True
        self._verbatim = self._is_verbatim(line)
        if self._verbatim:
            self.rows.append(styled(line))
            return
        line = self._open_containers(_untab(line))
        text = line.strip()
        if not text:
            self._draw_margin()
        elif fence := _FENCE.match(line):
            self._open_code(fence, whole_line)
        elif text in ("$$", "\\["):
            self.close()
            self._draw([styled(text)])
            self._in_formula = True
        elif _is_rule(text):
            self.close()
            self._draw([styled("─" * self._room(), DIM)])
        elif heading := _HEADING.match(text):
            self.close()
            title = line.lstrip()[heading.end() :]
            if (bare := text[heading.end() :].rstrip("#")).endswith(" "):
                title = bare
            self._paragraph = Paragraph(title, self._room(), _HEADING_STYLES[len(heading[1]) - 1])
            self._heading = True
        elif self._paragraph:
            self._draw(self._paragraph.add(line.lstrip() if self._containers else line))
        else:
            self._paragraph = Paragraph(line.lstrip(), self._room())
        if self._paragraph:
            self._draw(self._paragraph.settle())

    def _open_containers(self, line: str) -> str:
        # Past half of the screen, further markers stay as text.
        while self._room() > max(self._width // 2, 12):
            text = line.lstrip(" ")
            if _QUOTE.match(text):
                container = Container(_QUOTE_BAR, _QUOTE_BAR)
                line = text[1:].removeprefix(" ")
            elif (item := _ITEM.match(line)) and not _is_rule(text):
                container = self._item(item)
                line = " " * (len(item[2]) - 1) + line[item.end() :]
            else:
                break
            self.close()
            self._containers += (container,)
        return line

    def _item(self, item: re.Match[str]) -> Container:
        indent, marker, ticked = item.groups()
        box = "" if ticked is None else "☐ " if ticked == " " else "☑ "
        if marker[0].isdigit():
            label = f"{marker} {box}"
        else:
            level = sum(bool(container.indent) for container in self._containers)
            bullet = "+" if marker == "+" else _BULLETS[level % len(_BULLETS)]  # a plus may mean one
            label = box or f"{bullet} "
        # Two spaces are enough to nest, even under `1.`, where CommonMark asks for three.
        return Container(styled(label, CYAN), styled(" " * len(label)), len(indent) + 2)

    def _open_code(self, fence: re.Match[str], whole_line: str) -> None:
        from .code import Code

        self.close()
        if self._marked < len(self._containers):
            self._draw_margin()
        self._code = Code(fence[3].strip(), len(fence[1]), self._width, self._color)
        self._fence = OpenFence(whole_line, fence[2], fence[3])
        self.rows.append(self._code.open())

    def _room(self) -> int:
        return max(self._width - sum(len(container.margin.text) for container in self._containers), 2)

    def _draw(self, rows: list[Styled]) -> None:
        self.rows += [self._margin() + row for row in rows] if self._containers else rows

    def _draw_margin(self) -> None:
        margin = self._margin()
        self.rows.append(margin.cut(0, len(margin.text.rstrip())))

    def _margin(self) -> Styled:
        margin = EMPTY
        for depth, container in enumerate(self._containers):
            margin += container.margin if depth < self._marked else container.marker
        self._marked = len(self._containers)
        return margin


def _is_rule(text: str) -> bool:
    return text[0] in "-*_" and not text.strip(f"{text[0]} ") and text.count(text[0]) > 2


def _untab(line: str) -> str:
    if "\t" not in line:
        return line
    text = line.lstrip(" \t")
    return line[: len(line) - len(text)].expandtabs(4) + text
