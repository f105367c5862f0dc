"""Sets a page's cells as lines of text. Those of a table or a form stay above one another, by spaces."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from .pdf_cells import Box, Cell, around, is_mostly_right_to_left
from .pdf_prose import paragraphs

_ITEM = re.compile(r"(\(?(\d{1,2}|[a-z]|[ivx]{2,4})[.)]|[•◦▪●○]) ")
_MOST_COLUMNS = 400
_RAGGED = 12  # points, by which the ends of a table's rows differ
_BAND = 12  # points. Rows are looked up by the band that they are in.


class _Row(NamedTuple):
    cells: list[Cell]
    is_prose: bool


def laid_out(cells: list[Cell], lines_above: dict[Cell, list[str]]) -> str:
    """From the top down. A page in columns keeps the order in which it is drawn, so that they do not mix."""
    if not cells:
        return ""
    texts = {cell: cell.text for cell in cells}
    if is_mostly_right_to_left("".join(texts[cell] for cell in cells if not cell.is_field)):
        for cell in cells:
            cell.box = cell.box.mirrored()  # so that a row starts with what is read first
    rows = _rows(cells, list(paragraphs(cells, texts)))
    from_the_top = sorted(rows, key=lambda row: -row.cells[0].box.middle)
    rows = _with_tables_whole(rows) if _has_columns(from_the_top) else from_the_top
    items = sorted(row.cells[0].box for row in rows if _ITEM.match(texts[row.cells[0]]))
    lines = []
    for is_prose, run in groupby(rows, lambda row: row.is_prose and len(row.cells) == 1):
        block = [sorted(row.cells, key=lambda cell: cell.box.left) for row in run]
        if is_prose or all(len(row) == 1 for row in block):
            lines += [_indented(texts[row[0]], row[0].box, items) for row in block]
        else:
            lines += _aligned(block, texts)
    above = ([line for cell in row.cells for line in lines_above.get(cell, ())] for row in rows)
    return "\n".join("\n".join([*marks, line]) for marks, line in zip(above, lines, strict=True))


def _indented(text: str, box: Box, items: list[Box]) -> str:
    """Only its indent tells which list an item is in. The page's `items` come from the left."""
    if not _ITEM.match(text):
        return text
    outermost = next((item for item in items if item.distance_from(box) < 0), box)
    return "  " * int((box.left - outermost.left) / max(box.height, 1)) + text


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
    cells = [cell for row in rows if len(row.cells) > 2 for cell in row.cells]
    if not cells:
        return None
    area = around(cells)
    margin = cells[0].box.height / 2
    return area._replace(bottom=area.bottom - margin, top=area.top + margin)


def _belongs(run: list[_Row], area: Box, table: Box) -> bool:
    """Whether it is mostly rows of several cells, which touch the table and end where it does."""
    is_mostly_rows = 2 * sum(len(row.cells) > 2 for row in run) >= len(run)
    return is_mostly_rows and area.touches(table) and abs(area.right - table.right) < _RAGGED


def _rows(cells: list[Cell], passages: list[list[Cell]]) -> list[_Row]:
    """A cell joins the row that it is level with, whenever it is drawn. Prose joins only the last row."""
    prose = {cell for lines in passages for cell in lines}
    columns = [around(lines) for lines in passages]
    rows: list[_Row] = []
    bands: dict[int, list[_Row]] = defaultdict(list)
    since_prose: set[Cell] = set()

    def may_join(cell: Cell, row: _Row) -> bool:
        if cell.is_field or row is rows[-1]:
            return True
        if row.is_prose or cell in prose:
            return False
        return row.cells[-1] in since_prose or not _are_in_two_columns(cell.box, around(row.cells), columns)

    for cell in cells:
        band = int(cell.box.middle // _BAND)
        near = [row for n in (band - 1, band, band + 1) for row in bands[n] if _fits(cell, row)]
        if free := [row for row in near if may_join(cell, row)]:
            min(free, key=lambda row: _rank(cell, row)).cells.append(cell)
        else:
            row = _Row([cell], cell in prose)
            rows.insert(len(rows) if row.is_prose else _place_for(cell, rows), row)
            bands[band].append(row)
        if cell in prose:
            since_prose.clear()
        else:
            since_prose.add(cell)
    return rows


def _are_in_two_columns(one: Box, other: Box, columns: list[Box]) -> bool:
    """Whether they are level only by chance: each has a paragraph of its own, or one stands between two."""
    left, right = sorted([one, other])
    lefts = [each for each in columns if each.distance_from(left) < 0 < each.distance_from(right)]
    rights = [each for each in columns if each.distance_from(right) < 0 < each.distance_from(left)]
    if lefts and rights:
        return min(each.right for each in lefts) < max(each.left for each in rights)
    has_a_mark = any(each.right - each.left < 2 * each.height for each in (one, other))  # such as a bullet
    return not has_a_mark and len({each.middle > one.middle for each in lefts + rights}) == 2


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
