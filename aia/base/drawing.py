"""Tables and bars, laid out by rich as plain text. Import this only to draw one: rich is slow to load."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from functools import cache

from rich.bar import Bar
from rich.cells import cell_len, set_cell_size
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_GAP = 2
_NARROWEST_WRAPPED = 20


def table(rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """The lines of a table. Its last column wraps to `width`, unless that leaves it too little room."""
    columns = [[cell.expandtabs() for cell in column] for column in zip(*rows, strict=True)]
    sizes = [max(map(cell_len, "\n".join(column).split("\n"))) for column in columns]
    before_last = sum(size + _GAP for size in sizes[:-1])
    room = width - before_last
    wraps = _NARROWEST_WRAPPED <= room < sizes[-1]
    if wraps:
        sizes[-1] = room
    elif not any("\n" in cell for column in columns for cell in column):
        columns = [["\n".join(column)] for column in columns]  # one tall row is drawn several times faster
    grid = Table.grid()
    for size in sizes[:-1]:
        grid.add_column(width=size + _GAP, no_wrap=True)
    grid.add_column(width=max(sizes[-1], 1), no_wrap=not wraps, overflow="fold")
    for row in zip(*columns, strict=True):
        grid.add_row(*map(Text, row))  # a plain string would be read as markup
    return _lines(grid, before_last + max(sizes[-1], 1))


def definitions(rows: Sequence[tuple[str, str]], width: int, column: int) -> Iterator[str]:
    """Indented terms, whose meanings start at `column`. A term too long for that gets a line of its own."""
    for term, meaning in rows:
        margin = " " * _GAP + term
        if cell_len(margin) > column - _GAP:
            yield margin
            margin = ""
        for line in Text(meaning).wrap(_console(), width - column):
            yield (set_cell_size(margin, column) + line.plain).rstrip()
            margin = ""


def progress_bar(done: float, total: float, width: int) -> str:
    [line] = _lines(Bar(total, 0, done, width=width), width)
    return line.replace(" ", "░")


def _lines(drawing: RenderableType, width: int) -> list[str]:
    options = _console().options.update_width(width)
    lines = _console().render_lines(drawing, options, pad=False)
    return ["".join(segment.text for segment in line) for line in lines]


@cache
def _console() -> Console:
    return Console(file=io.StringIO(), color_system=None)
