"""Marks the cells that one above reaches into. anydoc knows them, but leaves them empty in its Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

TABLE = re.compile(r"(?m)^([ >]*)\|.*\|\n\1(?:\| --- )+\|(?:\n\1\|.*\|)*$")
_BAR = re.compile(r"(?<!\\)\|")

Rows = list[list[str]]


def with_marks(markdown: str, blocks: Iterable[Any], mark: Callable[[str], str]) -> str:
    """`blocks` are anydoc's model of the same document, whose tables come in the same order."""
    tables = list(_tables(blocks))[::-1]

    def marked(found: re.Match[str]) -> str:
        lines = found[0].split("\n")
        header, rule, *body = ([cell.strip() for cell in _BAR.split(line)[1:-1]] for line in lines)
        while tables:
            table = tables.pop()
            rows = [header, *body] if table.header_rows else body
            if _are_alike(table.grid, rows):
                _fill(table.grid, rows, mark)
                return "\n".join(f"{found[1]}| {' | '.join(row)} |" for row in [header, rule, *body])
        return found[0]

    return TABLE.sub(marked, markdown)


def _tables(blocks: Iterable[Any]) -> Iterator[Any]:
    """Those that are drawn as tables. One cell alone may be only a frame around others."""
    for block in blocks:
        if block.kind == "list":
            yield from _tables(inner for item in block.list.items for inner in item.blocks)
        elif block.kind == "block_quote":
            yield from _tables(block.blocks)
        elif block.kind == "table":
            grid = block.table.grid
            if block.table.kind == "layout" and list(map(len, grid)) == [1]:
                yield from _tables(grid[0][0].cell.blocks)
            else:
                yield block.table


def _are_alike(grid: list[list[Any]], rows: Rows) -> bool:
    """Whether the rows are this grid's. An empty table, and empty rows at its end, are not drawn."""
    drawn = {(n, m) for n, row in enumerate(rows) for m, cell in enumerate(row) if cell}
    slots = ((n, m, slot) for n, row in enumerate(grid) for m, slot in enumerate(row))
    filled = {(n, m) for n, m, slot in slots if slot.cell and slot.cell.blocks}
    return drawn <= filled and len(rows) <= len(grid)


def _fill(grid: list[list[Any]], rows: Rows, mark: Callable[[str], str]) -> None:
    for slots, row in zip(grid, rows, strict=False):
        for column, slot in enumerate(slots[: len(row)]):
            if slot.origin_col == column:
                row[column] = mark(rows[slot.origin_row][column].replace("<br>", " ").replace("\\|", " "))
