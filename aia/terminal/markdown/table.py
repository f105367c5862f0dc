"""Tables. The first screenful of rows settles the columns, and later rows are drawn as they come."""

import re

from . import inline
from .styled import BOLD, DIM, EMPTY, PLAIN, Styled, cells, styled, wrap

_SAMPLE = 20  # screen rows, roughly
_NARROWEST = 6  # a column squeezed below this cannot be read
_LONGEST_WORD = 20
_BAR = styled(" │ ", DIM)

_DELIMITER = re.compile(r":?-+:?")
_PIPE = re.compile(r"(?<!\\)\|")
_FORMULA = r"\$(?!\s)[^$`]{1,200}+(?<!\s)\$(?!\w)|\\\([^`]{1,200}?\\\)"
_ESCAPED_PIPE = re.compile(rf"({_FORMULA})|\\(\|)")  # in a formula it is a norm
_CELL = re.compile(rf"((?:\\.?|`[^`]{{0,200}}`|{_FORMULA}|[^|])*+)\|")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)

Row = list[Styled]


def alignments(line: str) -> list[str]:
    """Read a line such as `|:--|--:|` as `<`, `^` or `>` for each column. Any other line gives none."""
    marks = _split(line, 0)
    if not all(_DELIMITER.fullmatch(mark) for mark in marks):
        return []
    return ["<" if mark[-1] != ":" else "^" if mark[0] == ":" else ">" for mark in marks]


def _split(line: str, expected: int) -> list[str]:
    line = line.strip().removeprefix("|")
    if not line.endswith("|") or line.endswith("\\|"):
        line += " |"
    parts = (_PIPE.split(line) if "\\" in line else line.split("|"))[:-1]
    if len(parts) > expected and ("`" in line or "$" in line):
        parts = _CELL.findall(line)  # models forget to escape the pipe in `a | b`
    return [part.strip() for part in parts]


def _parse(line: str, expected: int, style: int = PLAIN) -> Row:
    parts = _split(line.replace("\t", " "), expected)
    if "<" in line or "\\" in line:
        parts = [_unescape(part) for part in parts]
    return [inline.render(part, style) for part in parts]


def _unescape(cell: str) -> str:
    # <br> is the only way to break a line in a cell, unless the cell quotes it as code.
    pieces = _ESCAPED_PIPE.sub(r"\1\2", cell).split("`")
    pieces[::2] = [_BREAK.sub("\n", piece) for piece in pieces[::2]]
    return "`".join(pieces)


class Table:
    def __init__(self, header: str, aligned: list[str], width: int) -> None:
        self._header = _parse(header, len(aligned), BOLD)
        self._aligned = dict(enumerate(aligned))
        self._width = width
        self._held: tuple[Row, ...] | None = ()  # None once the header is shown
        self._held_height = 0
        self._widths: list[int] = []  # empty if the columns cannot stand side by side
        self._ruled = False

    def add(self, line: str) -> list[Styled]:
        row = _parse(line, len(self._header))
        if self._held is None:
            return self._draw_late(row)
        self._held += (row,)
        self._held_height += 1 + len(line) // self._width
        return self._release(more=True) if self._held_height >= _SAMPLE else []

    def close(self) -> list[Styled]:
        return [] if self._held is None else self._release(more=False)

    def _release(self, more: bool) -> list[Styled]:
        body = self._held or ()
        self._held = None
        self._widths = _lay_out([self._header, *body], self._width, roomy=more)
        if not self._widths:
            names = styled(" │ ".join(cell.text for cell in self._header), BOLD)
            return wrap(names, self._width) + [line for row in body for line in self._record(row)]
        drawn = [self._draw(row) for row in body]
        # Rows of several lines run together without a rule between them.
        self._ruled = any(len(lines) > 1 for lines in drawn)
        result = [*self._draw(self._header), self._rule()]
        for number, lines in enumerate(drawn):
            result += [self._rule(), *lines] if number and self._ruled else lines
        return result

    def _draw_late(self, row: Row) -> list[Styled]:
        if not self._widths or len(row) > len(self._widths):
            return self._record(row)
        lines = self._draw(row)
        if len(lines) > 1 and self._widen(row):
            return [self._rule(), *self._draw(row)]
        return [self._rule(), *lines] if self._ruled else lines

    def _widen(self, row: Row) -> bool:
        """Give spare room to columns that would have to split a word or a number."""
        spare = self._width - sum(self._widths) - 3 * (len(self._widths) - 1)
        widths = list(self._widths)
        for column, cell in enumerate(row if spare else ()):
            if 0 < (lack := _longest_word(cell) - widths[column]) <= spare:
                widths[column] += min(lack + 2, spare)
                spare -= min(lack + 2, spare)
        changed = widths != self._widths
        self._widths = widths
        return changed

    def _rule(self) -> Styled:
        return styled("─┼─".join(["─" * width for width in self._widths]), DIM)

    def _draw(self, row: Row) -> list[Styled]:
        columns = [
            [cell] if cells(cell.text) <= width and "\n" not in cell.text else wrap(cell, width)
            for cell, width in zip(row + [EMPTY] * len(self._widths), self._widths, strict=False)
        ]
        lines = []
        for depth in range(max(map(len, columns))):
            texts = []
            styles = []
            for column, parts in enumerate(columns):
                part = parts[depth] if depth < len(parts) else EMPTY
                room = self._widths[column] - cells(part.text)
                side = self._aligned.get(column, "<")
                left = 0 if side == "<" else room if side == ">" else room // 2
                texts.append(" " * left + part.text + " " * (room - left))
                styles.append("\0" * left + part.styles + "\0" * (room - left))
            text = _BAR.text.join(texts).rstrip(" ")
            lines.append(Styled(text, _BAR.styles.join(styles)[: len(text)]))
        return lines

    def _record(self, row: Row) -> list[Styled]:
        """A row as `heading: value` lines."""
        lines = [styled("─" * min(self._width, 20), DIM)]
        for column, cell in enumerate(row):
            name = self._header[column].text[:40] if column < len(self._header) else ""
            if cell.text:
                lines += wrap(styled(f"{name}: " if name else "", BOLD) + cell, self._width)
        return lines


def _longest_word(cell: Styled) -> int:
    return min(max(map(cells, cell.text.split()), default=1), _LONGEST_WORD)


def _lay_out(rows: list[Row], width: int, roomy: bool) -> list[int]:
    """Column widths that fit, or none. A `roomy` layout allows for longer cells still to come."""
    count = max(map(len, rows))
    room = width - 3 * (count - 1)
    if room < count:
        return []
    columns = [[row[column] for row in rows if column < len(row)] for column in range(count)]
    whole = [max(cells(line) or 1 for cell in column for line in cell.text.split("\n")) for column in columns]
    words = [max(map(_longest_word, column)) for column in columns]
    widths = [min(size, _NARROWEST) for size in whole]
    if sum(widths) > room:
        return []
    # Whole words come first, then whole cells. Within each aim, the narrowest column grows first.
    for aim in (words, whole, *([[size + 2 + size // 3 for size in whole]] if roomy else [])):
        for _ in range(room - sum(widths)):
            short = [column for column in range(count) if widths[column] < aim[column]]
            if not short:
                break
            widths[min(short, key=widths.__getitem__)] += 1
    return widths
