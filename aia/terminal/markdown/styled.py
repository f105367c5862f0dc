"""Text with a style for each character: measuring, wrapping and painting it."""

from __future__ import annotations

import re
from functools import cache

# A style is one byte: five flags and one of the terminal's own colours, which suit any background.
PLAIN = 0
BOLD = 1
DIM = 2
ITALIC = 4
UNDERLINE = 8
STRIKE = 16
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = (number << 5 for number in range(1, 7))
FLAGS = 31

_RUNS = re.compile(r"([^\0])\1*", re.DOTALL)
# Latin letters, dashes, curly quotes, and our own bullets and rules: measured without Unicode's tables.
_NARROW = frozenset(map(chr, [*range(0x250), *range(0x2010, 0x2028)])).union("─│┼◦▪☐☑→")


class Styled:
    """Text and its styles, one for each character, so that slicing and joining need no bookkeeping."""

    __slots__ = ("styles", "text")

    def __init__(self, text: str, styles: str) -> None:
        self.text = text
        self.styles = styles

    def __add__(self, other: Styled) -> Styled:
        return Styled(self.text + other.text, self.styles + other.styles)

    def cut(self, start: int, end: int | None = None) -> Styled:
        return Styled(self.text[start:end], self.styles[start:end])

    def paint(self) -> str:
        """The text with ANSI codes. No style is left on at its end."""
        text = self.text
        parts = []
        done = 0
        for run in _RUNS.finditer(self.styles):
            start, end = run.span()
            parts.append(f"{text[done:start]}{_ansi(run[1])}{text[start:end]}\x1b[0m")
            done = end
        return "".join(parts) + text[done:]


def styled(text: str, style: int = PLAIN) -> Styled:
    return Styled(text, chr(style) * len(text))


EMPTY = styled("")


@cache
def _ansi(mark: str) -> str:
    style = ord(mark)
    flags = {BOLD: 1, DIM: 2, ITALIC: 3, UNDERLINE: 4, STRIKE: 9}
    codes = [code for flag, code in flags.items() if style & flag]
    if colour := style >> 5:
        codes.append(30 + colour)
    return f"\x1b[{';'.join(map(str, codes))}m"


def _is_narrow(text: str) -> bool:
    return text.isascii() or _NARROW.issuperset(text)


def cells(text: str) -> int:
    """How many terminal columns the text takes."""
    if _is_narrow(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _fit(text: str, start: int, width: int) -> int:
    """Where a row that begins at `start` is full. It takes whole glyphs, and at least one."""
    ahead = text[start : start + width + 1]
    if _is_narrow(ahead) or (cells(ahead[:width]) == width and _is_narrow(ahead[width:])):
        return start + min(width, len(ahead))
    from rich.cells import split_graphemes

    end = used = 0
    for _, glyph_end, size in split_graphemes(text[start : start + 3 * width + 16])[0]:
        used += size
        if used > width and end:
            break
        end = glyph_end
    return start + end


def chop(row: Styled, width: int) -> list[Styled]:
    """Split a line as the terminal would: at the edge, with tabs as spaces."""
    if "\t" in row.text:
        text = ""
        styles = ""
        for piece in re.finditer(r"\t|[^\t]+", row.text):
            spaces = " " * (8 - len(text) % 8) if piece[0] == "\t" else ""
            text += spaces or piece[0]
            styles += "\0" * len(spaces) or row.styles[piece.start() : piece.end()]
        row = Styled(text, styles)
    rows = []
    start = 0
    while (end := _fit(row.text, start, width)) < len(row.text):
        rows.append(row.cut(start, end))
        start = end
    return [*rows, row.cut(start)]


def wrap(content: Styled, width: int, *, whole_addresses: bool = False) -> list[Styled]:
    """Break into rows at newlines and between words. The last row may be carried on and wrapped again.

    With `whole_addresses`, a web address wider than a row is left for the terminal to fold, so that
    it can still be clicked and copied.
    """
    rows = []
    offset = 0
    for line in content.text.split("\n"):
        start = 0
        while (full := _fit(line, start, width)) < len(line):
            end = _break(line, start, full, whole_addresses)
            if end == len(line):
                break
            if kept := len(line[start:end].rstrip(" ")):
                rows.append(content.cut(offset + start, offset + start + kept))
            start = end
            while line.startswith(" ", start):
                start += 1
        rows.append(content.cut(offset + start, offset + len(line)))
        offset += len(line) + 1
    return rows


def _break(line: str, start: int, full: int, whole_addresses: bool) -> int:
    # Chinese and Japanese have no spaces, and break between any two letters.
    if "\u3040" <= line[full] <= "\u9fff":
        return full
    if (space := line.rfind(" ", start, full + 1)) > start:
        return space
    if whole_addresses and "://" in line[start:full]:
        if (space := line.find(" ", full, full + 2000)) > 0:
            return space
        if len(line) < full + 2000:
            return len(line)
    return full
