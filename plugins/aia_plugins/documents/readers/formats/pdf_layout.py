"""Sets a page's cells as lines of text. Those of a table or a form stay above one another, by spaces."""

from __future__ import annotations

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import median
from typing import NamedTuple

from . import marks

COLUMN_GAP = 0.9  # heights of a line
_PROSE_CHARACTERS = 28
_PROSE_LINES = 3
_CELL_LINES = 6
_MOST_INDENT = 6  # heights of a line
_IN_ROWS = 0.8  # of its lines
_MOST_COLUMNS = 400
_SHIFTED: dict[int, Callable[[str], str]] = {-1: marks.lowered, 0: str, 1: marks.raised}
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WIDE = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff01-\uff60]")
_SIGN = re.compile("[-−+±<>≤≥∼≈\ufffd]")
_SENTENCE_END = re.compile(r"[^\W\d]{2}[.?!。][)\"”’]?$")
_RAGGED = 12  # points, by which the ends of a table's rows differ
_BAND = 12  # points. Rows are looked up by the band that they are in.

_Part = tuple[bool, int, str]
"""Of a cell: whether it is struck out, 1 if it is raised or -1 if it is lowered, and its text."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def between(cls, x: float, y: float, other_x: float, other_y: float) -> Box:
        return cls(min(x, other_x), min(y, other_y), max(x, other_x), max(y, other_y))

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def turned(self, quarters: int) -> Box:
        """Counterclockwise."""
        return Box(-self.top, self.left, -self.bottom, self.right).turned(quarters - 1) if quarters else self

    def mirrored(self) -> Box:
        return Box(-self.right, self.bottom, -self.left, self.top)

    def joined(self, other: Box) -> Box:
        """As high as this one, and as wide as both."""
        left = self.left if self.left < other.left else other.left  # twice as fast as min(), for each word
        right = self.right if self.right > other.right else other.right
        return Box(left, self.bottom, right, self.top)

    def distance_from(self, other: Box) -> float:
        """Sideways. It is negative if they overlap."""
        after, before = self.left - other.right, other.left - self.right
        return after if after > before else before

    def is_level_with(self, other: Box) -> bool:
        if self.bottom == other.bottom:  # as most neighbours are
            return True
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        return shared >= 0.45 * min(self.height, other.height)

    def is_like(self, other: Box) -> bool:
        """Whether both are of one size, and on one line."""
        return abs(self.top - other.top) + abs(self.bottom - other.bottom) <= 0.01 * (self.top - self.bottom)

    def touches(self, other: Box) -> bool:
        return self.distance_from(other) <= 0 and other.bottom <= self.top and self.bottom <= other.top

    def holds_middle_of(self, other: Box) -> bool:
        is_across = self.left <= (other.left + other.right) / 2 <= self.right
        return is_across and self.bottom <= other.middle <= self.top


class Cell:
    """Words that follow each other on a line, with no wide gap."""

    def __init__(self, text: str, box: Box, *, is_field: bool = False, is_struck: bool = False) -> None:
        self.box = box
        self.is_field = is_field
        self._parts: list[_Part] = [(is_struck, 0, text)]

    @property
    def is_one_piece(self) -> bool:
        return len(self._parts) == 1

    def add(self, word: str, box: Box, space: str, shift: int, is_struck: bool) -> None:
        is_a_sign = self.is_one_piece and _SIGN.fullmatch(self._parts[0][2])
        # A minus often comes from a font of its own, whose height is not the line's.
        self.box = box.joined(self.box) if is_a_sign and not shift else self.box.joined(box)
        self._parts.append((is_struck, shift, space + word))

    def raise_onto(self, line: Box) -> None:
        """What it holds so far stands raised before that line."""
        self.box = line.joined(self.box)
        self._parts = [(is_struck, 1, text) for is_struck, _, text in self._parts]

    def extend(self, other: Cell) -> None:
        self.box = self.box.joined(other.box)
        (is_struck, shift, text), *rest = other._parts
        self._parts += [(is_struck, shift, f" {text}"), *rest]

    @property
    def text(self) -> str:
        runs = ((is_struck, _shifted(run)) for is_struck, run in groupby(self._parts, itemgetter(0)))
        return "".join(_struck(text) if is_struck else text for is_struck, text in runs)


def _shifted(parts: Iterable[_Part]) -> str:
    runs = groupby(parts, itemgetter(1))
    return "".join(_SHIFTED[shift]("".join(map(itemgetter(2), run))) for shift, run in runs)


def _struck(text: str) -> str:
    return f" ~~{text[1:]}~~" if text.startswith(" ") else f"~~{text}~~"


class _Row(NamedTuple):
    cells: list[Cell]
    is_prose: bool


def laid_out(cells: list[Cell]) -> str:
    """From the top down. A page in columns keeps the order in which it is drawn, so that they do not mix."""
    if not cells:
        return ""
    texts = {cell: cell.text for cell in cells}
    if is_mostly_right_to_left("".join(texts[cell] for cell in cells if not cell.is_field)):
        for cell in cells:
            cell.box = cell.box.mirrored()  # so that a row starts with what is read first
    rows = _rows(cells, set(_prose(cells, texts)))
    from_the_top = sorted(rows, key=lambda row: -row.cells[0].box.middle)
    rows = _with_tables_whole(rows) if _has_columns(from_the_top) else from_the_top
    lines = []
    for is_prose, run in groupby(rows, lambda row: row.is_prose and len(row.cells) == 1):
        block = [sorted(row.cells, key=lambda cell: cell.box.left) for row in run]
        if is_prose or all(len(row) == 1 for row in block):
            lines += [texts[row[0]] for row in block]
        else:
            lines += _aligned(block, texts)
    return "\n".join(lines)


def is_mostly_right_to_left(text: str) -> bool:
    """By its letters, since a table's figures say nothing of its direction."""
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def _has_columns(from_the_top: list[_Row]) -> bool:
    """Whether prose stands beside other rows."""
    pairs = (pair for pair in pairwise(from_the_top) if pair[0].is_prose or pair[1].is_prose)
    boxes = ((upper.cells[0].box, lower.cells[0].box) for upper, lower in pairs)
    return any(upper.distance_from(lower) > 0 and upper.bottom < lower.top for upper, lower in boxes)


def _with_tables_whole(rows: list[_Row]) -> list[_Row]:
    """A table's header, or some of its rows, may be drawn after the notes below it."""
    runs: list[list[_Row]] = []
    tables: list[tuple[Box, list[_Row]]] = []
    for is_prose, group in groupby(rows, lambda row: row.is_prose):
        run = list(group)
        area = None if is_prose else _table_area(run)
        table = next((table for other, table in tables if area and _belongs(run, area, other)), None)
        if table:
            table += run
            table.sort(key=lambda row: -row.cells[0].box.middle)
        else:
            runs.append(run)
            tables += [(area, run)] if area else []
    return [row for run in runs for row in run]


def _table_area(rows: list[_Row]) -> Box | None:
    """Around the rows that have several cells, and half a line above and below them."""
    boxes = [cell.box for row in rows if len(row.cells) > 2 for cell in row.cells]
    if not boxes:
        return None
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    margin = boxes[0].height / 2
    return Box(min(lefts), min(bottoms) - margin, max(rights), max(tops) + margin)


def _belongs(run: list[_Row], area: Box, table: Box) -> bool:
    """Whether it is mostly rows of several cells, which touch the table and end where it does."""
    is_mostly_rows = 2 * sum(len(row.cells) > 2 for row in run) >= len(run)
    return is_mostly_rows and area.touches(table) and abs(area.right - table.right) < _RAGGED


def _prose(cells: list[Cell], texts: dict[Cell, str]) -> Iterator[Cell]:
    """The lines of paragraphs, less those that are in line with short cells, as a table's are."""
    paragraphs, others = [], []
    before: list[Cell] = []
    for run in _runs(cells, texts):
        is_wide = median(_length(texts[cell]) for cell in run) >= _PROSE_CHARACTERS
        if len(run) >= _PROSE_LINES and is_wide and not _is_wrapped_cell(run, before, texts):
            paragraphs.append(run)
            before = []
        else:
            others += [cell.box.middle for cell in run if not cell.is_field]
            before = run
    others.sort()

    def is_in_a_row(cell: Cell) -> bool:
        leeway = 0.15 * cell.box.height
        return bisect(others, cell.box.middle - leeway) < bisect(others, cell.box.middle + leeway)

    for run in paragraphs:
        while run and _is_scrap(texts[run[-1]]) and is_in_a_row(run[-1]):
            run.pop()  # the first cells of a table under the paragraph
        while len(run) > 1 and is_in_a_row(run[0]) and _is_set_off(run[0].box, run[1].box):
            run.pop(0)  # the last cell of a table over the paragraph
        if len(run) >= _PROSE_LINES and sum(map(is_in_a_row, run)) < _IN_ROWS * len(run):
            yield from run


def _is_wrapped_cell(run: list[Cell], before: list[Cell], texts: dict[Cell, str]) -> bool:
    """Whether it is a few lines, drawn straight after a label on their left, as in a table's row."""
    if not before or len(run) > _CELL_LINES:
        return False
    label = before[-1]
    is_beside = run[-1].box.bottom < label.box.middle < run[0].box.top
    is_left = all(label.box.right < cell.box.left for cell in run)
    return is_beside and is_left and sum(map(str.isalpha, texts[label])) > 2  # not a list's own mark


def _is_set_off(line: Box, below: Box) -> bool:
    """Whether it starts further in than an indent would."""
    return line.left - below.left > _MOST_INDENT * below.height


def _length(text: str) -> int:
    """A character of Chinese, Japanese or Korean is as wide as two letters."""
    return len(text) + len(_WIDE.findall(text))


def _is_scrap(text: str) -> bool:
    """Whether it is short, and is not the end of a paragraph."""
    return _length(text) < _PROSE_CHARACTERS and not _SENTENCE_END.search(text)


def _runs(cells: list[Cell], texts: dict[Cell, str]) -> list[list[Cell]]:
    """Cells that are each drawn straight after the one above. An empty line may follow a sentence."""
    runs: list[list[Cell]] = []
    for cell in cells:
        last = runs[-1][-1] if runs else cell
        above = last.box
        most = 3.5 if _SENTENCE_END.search(texts[last]) else 2.5
        follows = 0.5 * above.height < above.middle - cell.box.middle < most * above.height
        if follows and cell.box.distance_from(above) < 0 and not cell.is_field:
            runs[-1].append(cell)
        else:
            runs.append([cell])
    return runs


def _rows(cells: list[Cell], prose: set[Cell]) -> list[_Row]:
    """A cell joins the row that it is level with, whenever it is drawn. Prose joins only the last row."""
    rows: list[_Row] = []
    bands: dict[int, list[_Row]] = defaultdict(list)
    for cell in cells:
        band = int(cell.box.middle // _BAND)
        near = [row for n in (band - 1, band, band + 1) for row in bands[n] if _fits(cell, row)]
        free = [
            row for row in near if cell.is_field or row is rows[-1] or not (row.is_prose or cell in prose)
        ]
        if free:
            min(free, key=lambda row: _rank(cell, row)).cells.append(cell)
        else:
            row = _Row([cell], cell in prose)
            rows.insert(len(rows) if row.is_prose else _place_for(cell, rows), row)
            bands[band].append(row)
    return rows


def _fits(cell: Cell, row: _Row) -> bool:
    first = row.cells[0].box
    if cell.is_field:
        return cell.box.is_level_with(first)
    is_level = abs(cell.box.middle - first.middle) < 0.4 * min(cell.box.height, first.height)
    return is_level and all(cell.box.distance_from(each.box) > -cell.box.height for each in row.cells)


def _rank(cell: Cell, row: _Row) -> tuple[float, float]:
    """The most level row is best, and of those the nearest."""
    rise = abs(cell.box.middle - row.cells[0].box.middle)
    return rise // 3, min(cell.box.distance_from(each.box) for each in row.cells)


def _place_for(cell: Cell, rows: list[_Row]) -> int:
    """From the top down, among the rows since the last prose. A field may go anywhere."""
    place = len(rows)
    while place and rows[place - 1].cells[0].box.middle < cell.box.middle:
        if rows[place - 1].is_prose and not cell.is_field:
            return len(rows)  # it starts the next column of the page
        place -= 1
    return place


def _aligned(block: list[list[Cell]], texts: dict[Cell, str]) -> Iterator[str]:
    """Each cell starts where it stands, in letters so narrow that most cells fit in their own width."""
    cells = [cell for row in block for cell in row]
    left, right = min(cell.box.left for cell in cells), max(cell.box.right for cell in cells)
    widths = sorted((cell.box.right - cell.box.left) / len(texts[cell]) for cell in cells)
    letter = max(widths[len(widths) // 5], (right - left) / _MOST_COLUMNS, 0.1)
    for row in block:
        line = ""
        for cell in row:
            start = round((cell.box.left - left) / letter)
            line = (f"{line}  " if line else "").ljust(start) + texts[cell]
        yield line
