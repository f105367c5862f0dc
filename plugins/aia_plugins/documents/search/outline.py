"""What a passage needs from above it to be understood alone: its headings, and its table's header."""

from __future__ import annotations

import csv
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

_MOST_LINE = 200
_MOST_HEADER = 1000
_MOST_PARENTS = 4
_MOST_TIERS = 4  # lines of one header
_MOST_HEADER_LINES = 10  # of a PDF, where cells wrap
_MOST_LABEL_LINES = 2
_CAPTION_LINES = 3
_HEADER_WITHIN = 20  # lines
_MARGIN_LINES = 6  # how many may stand at the top or the foot of a page, around a table
_PAGE_END = 3  # the last row itself, and the empty lines between pages
_CHART = "[Chart"
BOOKMARK = "[Bookmark: "
_ONLY_A_TITLE = re.compile(r"\|[^|]*\|( *\|)+ *")
_HEADING = re.compile(r"(#{1,6}) \S")
_UNDER_HEADER = re.compile(r"\|?( *:?-+:? *\|)+( *:?-+:? *)?")
_FIGURE = re.compile(r"\W*\d[\W\d]*")
_YEARS = re.compile(r"(19|20)\d\d\b(?![.,]\d|[-/]\d+[-/])")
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
        gap = next(filter(self._is_a_gap, near), header) if place > 1 else -1
        half = self._filled[header] // 2
        # Above the gap, a row of several cells may be the last table's.
        narrow = takewhile(lambda row: self._filled[row] <= (half if row > gap else 1), near)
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
        self._caption = ""  # the text just above a table, which may give its unit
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
                self._caption = "" if _HEADING.match(line) else line.strip() or self._caption
            elif self._header and not self._header[0].strip("| "):  # then its first row serves
                self._header[0] = line
            elif self._has_only_titles() and line.strip("| "):
                self._header.append(line)
            self._previous = line

    def above(self, passage: str) -> list[str]:
        header = self._header if "|" in passage.partition("\n")[0] else []
        caption = [_end_of(self._caption)] if header and self._caption else []
        return [*self._parents(passage), *caption, *(_cut(line, _MOST_HEADER) for line in header)]

    def _has_only_titles(self) -> bool:
        """Whether the columns' names are yet to come, as under a cell that spans the table."""
        rows = self._header[:1] + self._header[2:]
        return 0 < len(rows) < _MOST_TIERS and all(map(_ONLY_A_TITLE.fullmatch, rows))

    def _parents(self, line: str) -> list[str]:
        heading = None if self._in_code else _HEADING.match(line)
        return [each for each in self._headings if not (heading and each.startswith(heading[1]))]


class _Table(NamedTuple):
    """Of a PDF."""

    header: dict[int, str]
    """Its lines, by their number on the page."""
    widths: set[int]
    """How many cells its rows of figures have."""


class Columns(Outline):
    """A PDF's page, whose sections are marked by its bookmarks, and whose tables are set with spaces.

    A header is the spaced lines above a table's first row of figures. Until such a row comes, and in a table
    of words, it is the widest line so far.
    """

    def __init__(self, page: str, before: Outline) -> None:
        self._lines = page.split("\n")
        self._cells = [_cells(line) for line in self._lines]
        self._line = 0
        self._bookmark: list[str] = before._bookmark if isinstance(before, Columns) else []
        self._left_open: _Table | None = None
        self._tables = list(self._table_of_each_line(self._taken_over(before)))

    def follow(self, piece: str) -> None:
        self._line += piece.count("\n")
        bookmarks = [line for line in piece.split("\n") if line.startswith(BOOKMARK)]
        self._bookmark = bookmarks[-1:] or self._bookmark

    def above(self, passage: str) -> list[str]:
        bookmark = [] if passage.startswith(BOOKMARK) else self._bookmark
        return [*bookmark, *(line for line in self._header_above(passage) if not line.startswith(BOOKMARK))]

    def _header_above(self, passage: str) -> list[str]:
        start = next((n for n in range(self._line, len(self._lines)) if self._lines[n].strip()), self._line)
        end = min(start + passage.count("\n") + 1, len(self._lines))
        near = range(start, end)[:_MOST_HEADER_LINES]
        rows = [number for number in near if self._is_a_row(number)]
        spaced = [number for number in near[:3] if len(self._cells[number]) > 1]
        places = [*rows[:1], *spaced, max(start - 1, 0)] if spaced else rows[:1]
        table = next(filter(None, (self._tables[number] for number in places)), None)
        header = table.header.items() if table else ()
        return [_cut(line, _MOST_HEADER) for number, line in header if number < start]

    def _taken_over(self, before: Outline) -> _Table | None:
        """A table goes on from the page before if this one starts with rows like its own."""
        if not (isinstance(before, Columns) and (table := before._left_open)):
            return None
        for number, cells in enumerate(self._cells[: _MARGIN_LINES + 1]):
            if len(cells) > 2 and not self._is_a_row(number):
                return None
            if len(cells) in table.widths and self._is_a_row(number):
                lines = list(table.header.values())
                return _Table(dict(enumerate(lines, -len(lines))), table.widths)
        return None

    def _table_of_each_line(self, last: _Table | None) -> Iterator[_Table | None]:
        table = None
        last_row = 0
        plain_lines = 0
        for number, (line, cells) in enumerate(zip(self._lines, self._cells, strict=True)):
            has_rows = bool(table and table.widths)
            if self._is_a_row(number) and (has_rows or not _counts_up(cells)):
                if not table and last and len(cells) in last.widths and number - last_row <= _MARGIN_LINES:
                    table = last  # a page's margin or a long label broke into it
                elif not has_rows and (table or self._is_a_row(number + 1)):
                    table = self._with_its_tiers(table, number)
                    table = table and self._with_its_caption(table, number)
                if table:
                    table.widths.add(len(cells))
                last, last_row = table, number
            elif len(cells) > 2:
                follows_a_caption = has_rows and plain_lines > 0
                if not table or follows_a_caption or len(cells) > _width(table):
                    table = _Table({number: line}, set())
            plain_lines = 0 if "  " in line else plain_lines + 1
            if plain_lines > _MOST_LABEL_LINES:
                table = None
            yield table
        if len(self._lines) - last_row <= _MARGIN_LINES + _PAGE_END:
            self._left_open = last

    def _with_its_tiers(self, table: _Table | None, first_row: int) -> _Table | None:
        """Plain lines may stand among a header's, as a label does, but prose or a caption ends it."""
        tiers: list[int] = []
        plain_lines = 0
        for number in reversed(range(max(first_row - _MOST_HEADER_LINES, 0), first_row)):
            cells = self._cells[number]
            plain_lines = 0 if "  " in self._lines[number] else plain_lines + 1
            if plain_lines > (1 if tiers else _MOST_LABEL_LINES):
                break
            if len(cells) > 1 and _has_figures(cells) and not _counts_up(cells):
                if not table:
                    return None  # these lines are among a table's rows
                break
            if not plain_lines:
                tiers.insert(0, number)
        top = next((number for number in tiers if len(self._cells[number]) > 1), None)  # a title is not one
        if top is None or (table and min(table.header) < top):
            return table
        return _Table({number: self._lines[number] for number in range(top, tiers[-1] + 1)}, set())

    def _with_its_caption(self, table: _Table, first_row: int) -> _Table:
        """A table's title and its unit, such as `(in thousands)`, stand just above its header or below it."""
        top = min(table.header)
        near = range(top - 1, max(top - _CAPTION_LINES, 0) - 1, -1)
        above = takewhile(lambda number: len(self._cells[number]) == 1, near)
        below = (number for number in range(top, first_row) if self._cells[number][0].startswith("("))
        caption = {number: self._lines[number].strip() for number in [*above, *below]}
        lines = {number: line for number, line in caption.items() if line} | table.header
        return _Table(dict(sorted(lines.items())), set())

    def _is_a_row(self, number: int) -> bool:
        """Of figures. One of two cells needs another beside it, or it may be a page's number and title."""
        cells = self._cells[number] if number < len(self._cells) else ()
        if len(cells) < 2 or not _has_figures(cells):
            return False
        neighbours = self._cells[max(number - 1, 0) : number] + self._cells[number + 1 : number + 2]
        return len(cells) > 2 or any(len(each) == 2 and _has_figures(each[1:]) for each in neighbours)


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


def _width(table: _Table) -> int:
    return max(len(_cells(line)) for line in table.header.values())


def _has_figures(cells: Sequence[str]) -> bool:
    """A year, or a span of years, may be a column's name."""
    return any(_FIGURE.fullmatch(cell) and not _YEARS.match(cell) for cell in cells)


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether its figures rise in even steps, as the numbers or the names of columns do."""
    figures = [int(re.sub(r"\D", "", cell)[:18]) for cell in cells if _FIGURE.fullmatch(cell)]
    steps = {after - before for before, after in pairwise(figures)}
    return len(figures) >= max(3, len(cells) - 1) and len(steps) == 1 and min(steps) > 0


def _cut(line: str, most: int) -> str:
    return line if len(line) <= most else f"{line[:most]}…"


def _end_of(line: str) -> str:
    return line if len(line) <= _MOST_LINE else f"…{line[-_MOST_LINE:]}"
