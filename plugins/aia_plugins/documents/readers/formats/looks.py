"""How a sheet's cells are shown, which calamine does not tell."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache
from io import StringIO
from itertools import pairwise
from typing import Any, NamedTuple

from . import marks, numbers

Place = tuple[int, int]
"""A row and a column, counted from 0."""


class Style(NamedTuple):
    code: str = ""
    """Excel's number format."""
    struck: bool = False
    shown: str = ""
    """The cell's text, where a file stores that in place of a format, or has formats inside it."""


class Looks:
    """What a person sees of one sheet, other than its values."""

    def __init__(self) -> None:
        self.styles: dict[int, dict[int, Style]] = defaultdict(dict)
        """By row and then column."""
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.merged: list[tuple[Place, Place]] = []
        self.links: dict[Place, str] = {}
        self.comments: list[tuple[Place, str]] = []
        self.drawings: list[str] = []
        self.formulas: list[Place] = []
        """Those whose result cannot be empty text. If such a cell is empty, no result was saved."""
        self.awaits_calculation = False
        self.times: dict[Place, float] = {}
        """In days, the cells whose format is only a time. Calamine drops the sign of such a one."""


@cache
def is_only_a_time(code: str) -> bool:
    return re.fullmatch(r"(?i)(\[.*])?h+:[^dy]*", re.sub(r"(?i)\[red]", "", code)) is not None


def of_xls(data: bytes) -> dict[str, Looks]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        ragged_rows=True,
        logfile=StringIO(),
        ignore_workbook_corruption=True,  # many exporters trip its check, and calamine has read the file
    )
    codes = {key: each.format_str for key, each in book.format_map.items() if each.format_str != "General"}
    codes |= numbers.REGIONAL
    styles = [
        Style(codes.get(each.format_key) or "", bool(book.font_list[each.font_index].struck_out))
        for each in book.xf_list
    ]
    found = {}
    for sheet in book.sheets():
        looks = found[sheet.name] = Looks()
        for row in range(sheet.nrows):
            looks.styles[row] = {n: styles[sheet.cell_xf_index(row, n)] for n in range(sheet.row_len(row))}
            for column, style in looks.styles[row].items():
                if is_only_a_time(style.code) and sheet.cell_type(row, column) == xlrd.XL_CELL_DATE:
                    looks.times[row, column] = sheet.cell_value(row, column)
        for (row, column), runs in sheet.rich_text_runlist_map.items():
            own_font = book.xf_list[sheet.cell_xf_index(row, column)].font_index
            shown = _with_shifts(sheet.cell_value(row, column), [(0, own_font), *runs], book.font_list)
            looks.styles[row][column] = Style(looks.styles[row][column].code, shown=shown)
        looks.hidden_rows = {row for row, info in sheet.rowinfo_map.items() if info.hidden}
        looks.hidden_columns = {column for column, info in sheet.colinfo_map.items() if info.hidden}
        looks.links = {
            place: link.url_or_path for place, link in sheet.hyperlink_map.items() if link.type == "url"
        }
        looks.comments = [
            (place, marks.comment("", note.text)) for place, note in sheet.cell_note_map.items()
        ]
    return found


def _with_shifts(text: str, runs: list[tuple[int, int]], fonts: list[Any]) -> str:
    """A cell's text, where each run is the place at which a font takes over."""
    marked = ""
    for (start, font), (end, _) in pairwise([*runs, (len(text), 0)]):
        shift = {1: marks.raised, 2: marks.lowered}.get(fonts[font].escapement)
        part = shift(text[start:end]) if shift else text[start:end]
        marked += f"~~{part}~~" if part and fonts[font].struck_out else part
    return marked
