"""What a passage needs from above it to be understood alone: its headings, and its table's header."""

from __future__ import annotations

import csv
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile

_MOST_LINE = 200
_MOST_HEADER = 1000
_MOST_PARENTS = 4
_MOST_TIERS = 4  # lines of one header
_HEADER_WITHIN = 20  # lines
_MARGIN_LINES = 6  # how many may stand at the top or the foot of a page, around a table
_CHART = "[Chart"
_ONLY_A_TITLE = re.compile(r"\|[^|]*\|( *\|)+ *")
_HEADING = re.compile(r"(#{1,6}) \S")
_UNDER_HEADER = re.compile(r"\|?( *:?-+:? *\|)+( *:?-+:? *)?")
_WIDE_GAP = re.compile(r" {2,}")


class Outline:
    """Follows a text from its top. This one knows nothing that a passage would need."""

    def follow(self, piece: str) -> None:
        """Takes in the next piece of the text."""

    def above(self, passage: str) -> list[str]:
        """The lines that a passage which starts here belongs under."""
        return []


class Rows(Outline):
    """CSV. A header is the first row that is more than half full, since titles may stand above it.

    After an empty row or a chart's title, another table begins at a row of names: if it has figures below
    it, is far wider, or has a title and a width of its own.
    """

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._name = self._lines[:1] if text.startswith("[Sheet ") else []
        self._delimiter = max(",;\t", key="".join(self._lines[len(self._name) : _HEADER_WITHIN]).count)
        self._starts = [len(self._name)]  # of each row, which may take several lines
        self._filled: list[int] = []
        reader = csv.reader(islice(self._lines, len(self._name), None), delimiter=self._delimiter)
        self._charts: set[int] = set()
        with suppress(csv.Error):
            for cells in reader:
                is_chart = bool(cells) and cells[0].startswith(_CHART)
                if is_chart:
                    self._charts.add(len(self._filled))
                self._filled.append(1 if is_chart else len(cells) - cells.count(""))
                self._starts.append(len(self._name) + reader.line_num)
        self._headers = list(self._found_headers())
        self._line = 0

    def follow(self, piece: str) -> None:
        self._line += piece.count("\n")

    def above(self, passage: str) -> list[str]:
        place = bisect_left(self._headers, self._line, key=self._starts.__getitem__)
        if not place or passage.startswith(_CHART):
            return self._name if self._line else []
        header = self._headers[place - 1]
        near = range(header - 1, max(header - _HEADER_WITHIN, -1), -1)
        widest_title = self._filled[header] // 2 if place == 1 else 1  # or it is the last table's row
        narrow = takewhile(lambda row: self._filled[row] <= widest_title, near)
        titles = [_cut(self._text(row), _MOST_LINE) for row in narrow if self._filled[row]][:_MOST_PARENTS]
        return [*self._name, *reversed(titles), _cut(self._text(header), _MOST_HEADER)]

    def _found_headers(self) -> Iterator[int]:
        last: int | None = None
        follows_a_gap = True
        for row, count in enumerate(self._filled):
            follows_a_gap = follows_a_gap or self._is_a_gap(row)
            if not (follows_a_gap and count):
                continue
            near = range(row, min(row + _HEADER_WITHIN, len(self._filled)))
            block = [row, *takewhile(lambda each: not self._is_a_gap(each), near[1:])]
            may_be_titles = last is None and (count == 1 or len(block) <= _MOST_PARENTS)
            rivals = near if may_be_titles else block
            if 2 * count > max(self._filled[each] for each in rivals) and (last is None or count > 1):
                if last is None or self._starts_a_table(row, last):
                    last = row
                    yield row
                follows_a_gap = False

    def _is_a_gap(self, row: int) -> bool:
        return not self._filled[row] or row in self._charts

    def _starts_a_table(self, row: int, last_header: int) -> bool:
        below = range(row + 1, min(row + 4, len(self._filled)))
        width, last_width = self._filled[row], self._filled[last_header]
        has_a_title = self._filled[row - 1] == 1
        stands_apart = width >= 2 * last_width or (has_a_title and width != last_width)
        return not self._has_figures(row) and (stands_apart or any(map(self._has_figures, below)))

    def _text(self, row: int) -> str:
        return " ".join(self._lines[self._starts[row] : self._starts[row + 1]])

    def _has_figures(self, row: int) -> bool:
        return _has_figures(next(csv.reader([self._text(row)], delimiter=self._delimiter), []))


class Markdown(Outline):
    def __init__(self) -> None:
        self._headings: list[str] = []
        self._header: list[str] = []
        self._previous = ""
        self._in_code = False

    def follow(self, piece: str) -> None:
        for line in piece.removesuffix("\n").split("\n"):
            if line.startswith(("```", "~~~")):
                self._in_code = not self._in_code
            elif not self._in_code and _HEADING.match(line):
                self._headings = [*self._parents(line), _cut(line, _MOST_LINE)]
            if "|" in line and _UNDER_HEADER.fullmatch(line.strip()):
                self._header = [self._previous, line]
            elif "|" not in line:
                self._header = []
            elif self._header and not self._header[0].strip("| "):  # then its first row serves
                self._header[0] = line
            elif self._has_only_titles() and line.strip("| "):
                self._header.append(line)
            self._previous = line

    def above(self, passage: str) -> list[str]:
        header = self._header if "|" in passage.partition("\n")[0] else []
        return [*self._parents(passage), *(_cut(line, _MOST_HEADER) for line in header)]

    def _has_only_titles(self) -> bool:
        """Whether the columns' names are yet to come, as under a cell that spans the table."""
        rows = self._header[:1] + self._header[2:]
        return 0 < len(rows) < _MOST_TIERS and all(map(_ONLY_A_TITLE.fullmatch, rows))

    def _parents(self, line: str) -> list[str]:
        heading = None if self._in_code else _HEADING.match(line)
        return [each for each in self._headings if not (heading and each.startswith(heading[1]))]


class Columns(Outline):
    """A PDF's page, whose tables are set with spaces. A header is the widest line that has no figures.

    The spaced lines that touch it are its tiers, or its cells' further lines, if figures follow them.
    """

    def __init__(self, page: str, before: Outline) -> None:
        self._header: list[str] = []
        self._spaced: deque[str] = deque(maxlen=_MOST_TIERS)  # the latest lines that could be a header's
        self._widths: set[int] = set()  # how many cells the rows of figures under the header have
        self._plain_lines = 0
        self._left_open: tuple[list[str], set[int]] = ([], set())
        self._lines_since_table = 0
        self._first_row = 0
        if isinstance(before, Columns) and before._lines_since_table <= _MARGIN_LINES:
            self._take_over(page, *before._left_open)

    def follow(self, piece: str) -> None:
        self._first_row = 0
        for line in filter(None, piece.split("\n")):
            cells = _cells(line)
            self._lines_since_table += 1
            has_figures = _has_figures(cells)
            if len(cells) > 2 and has_figures:
                if self._header:
                    if not self._widths and self._header[0] in self._spaced:
                        self._header = list(self._spaced)
                    self._widths.add(len(cells))
                    self._left_open, self._lines_since_table = (self._header, self._widths), 0
            elif len(cells) > 2:
                follows_a_caption = self._widths and self._plain_lines > 0
                if follows_a_caption or all(len(cells) > len(_cells(each)) for each in self._header):
                    self._header, self._widths = [line], set()
            is_spaced = len(cells) > 1 or (self._spaced and "  " in line)  # a centred title is not
            if is_spaced and not has_figures:
                self._spaced.append(line)
            else:
                self._spaced.clear()
            self._plain_lines = 0 if "  " in line else self._plain_lines + 1
            if self._plain_lines > 2:
                self._header = []

    def above(self, passage: str) -> list[str]:
        is_in_table = self._first_row or any(len(_cells(line)) > 1 for line in passage.split("\n", 3)[:3])
        return [_cut(line, _MOST_HEADER) for line in self._header] if is_in_table else []

    def _take_over(self, page: str, header: list[str], widths: set[int]) -> None:
        """A table goes on from the page before if this one starts with rows like its own."""
        for number, line in enumerate(page.strip("\n").split("\n", _MARGIN_LINES)[:_MARGIN_LINES]):
            cells = _cells(line)
            if len(cells) > 2 and not _has_figures(cells):
                return
            if len(cells) in widths:
                self._header, self._widths = header, widths
                self._first_row, self._plain_lines = number, -number
                return


class Indented(Outline):
    """Code and the like, where a line belongs to the last one that is indented less."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def follow(self, piece: str) -> None:
        for line in piece.split("\n"):
            words = line.lstrip()
            if words and words[0] not in ")]}{#/*":  # a bracket or a comment names nothing
                depth = len(line) - len(words)
                while self._open and self._open[-1][0] >= depth:
                    self._open.pop()
                self._open.append((depth, line))

    def above(self, passage: str) -> list[str]:
        depth = len(passage) - len(passage.lstrip())
        return [_cut(line, _MOST_LINE) for each, line in self._open if each < depth][-_MOST_PARENTS:]


def _cells(line: str) -> Sequence[str]:
    return _WIDE_GAP.split(line.strip())


def _has_figures(cells: Sequence[str]) -> bool:
    """A year may be a column's name."""
    return any(re.fullmatch(r"(?!(19|20)\d\d$)\W*\d[\W\d]*", cell) for cell in cells)


def _cut(line: str, most: int) -> str:
    return line if len(line) <= most else f"{line[:most]}…"
