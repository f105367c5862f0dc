"""Tells a page's paragraphs from the cells of its tables, which may be wordy too."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from .pdf_cells import Box, Cell

_PROSE_CHARACTERS = 28
_PROSE_LINES = 3
_CELL_LINES = 6
_MOST_INDENT = 6  # heights of a line
_IN_ROWS = 0.8  # of its lines
_WIDE = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff01-\uff60]")
_SENTENCE_END = re.compile(r"[^\W\d]{2}[.?!。][)\"”’]?$")


def paragraphs(cells: list[Cell], texts: dict[Cell, str]) -> Iterator[list[Cell]]:
    """Runs of long lines, less those that are in line with short cells, as a table's are."""
    wordy, others = [], []
    before: list[Cell] = []
    for run, after in pairwise([*_runs(cells, texts), []]):
        is_wide = median(_length(texts[cell]) for cell in run) >= _PROSE_CHARACTERS
        is_long = is_wide and len(run) >= _PROSE_LINES
        if is_long and not (_follows_a_label(run, before, texts) or _labels_a_value(run, after, texts)):
            wordy.append((before, run))
            before = []
        else:
            others += [cell.box.middle for cell in run if not cell.is_field]
            before = run
    others.sort()

    def level_cells(cell: Cell) -> int:
        leeway = 0.15 * cell.box.height
        return bisect(others, cell.box.middle + leeway) - bisect(others, cell.box.middle - leeway)

    def is_in_a_row(cell: Cell) -> bool:
        return level_cells(cell) > 0

    for before, run in wordy:
        if _is_under_a_heading(run, before) and level_cells(before[0]) > 1:
            continue  # one of several boxes, which only its place ties to its heading
        while run and _is_scrap(texts[run[-1]]) and is_in_a_row(run[-1]):
            run.pop()  # the first cells of a table under the paragraph
        while len(run) > 1 and is_in_a_row(run[0]) and _is_set_off(run[0].box, run[1].box):
            run.pop(0)  # the last cell of a table over the paragraph
        if len(run) >= _PROSE_LINES and sum(map(is_in_a_row, run)) < _IN_ROWS * len(run):
            yield run


def _follows_a_label(run: list[Cell], before: list[Cell], texts: dict[Cell, str]) -> bool:
    """Whether it is drawn straight after a label on its left, as in a table's row."""
    if not before:
        return False
    label = before[-1]
    is_a_cell = len(run) <= _CELL_LINES or before[0].box.is_level_with(run[0].box)
    is_left = all(label.box.right < cell.box.left for cell in run)
    is_a_word = sum(map(str.isalpha, texts[label])) > 2  # not a list's own mark
    return is_a_cell and is_left and is_a_word and _is_beside(label, run)


def _labels_a_value(run: list[Cell], after: list[Cell], texts: dict[Cell, str]) -> bool:
    """Whether it is a few lines, drawn straight before a short value on their right."""
    if not 0 < len(after) <= len(run) <= _CELL_LINES:
        return False
    value = after[0]
    is_right = all(cell.box.right < value.box.left for cell in run)
    return is_right and not value.is_field and _is_scrap(texts[value]) and _is_beside(value, run)


def _is_under_a_heading(run: list[Cell], before: list[Cell]) -> bool:
    if len(before) != 1 or len(run) > _CELL_LINES:
        return False
    heading, first = before[0].box, run[0].box
    return abs(heading.left - first.left) < first.height and first.top < heading.bottom


def _is_beside(cell: Cell, run: list[Cell]) -> bool:
    return run[-1].box.bottom < cell.box.middle < run[0].box.top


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
