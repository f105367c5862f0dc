"""A workbook's sheets for a batch. Each function gives the fields of every `Sheet`, as JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

from . import dates, numbers
from .looks import Style
from .workbook import PLAIN, Grid, cell_name, code_of, grids

_DAY_ZERO = datetime(1899, 12, 30)
_TEXT_LIKE_A_FIGURE = re.compile(r"\W{0,3}\d[\d\W]{0,30}")


def plain(data: bytes, limit: int) -> str:
    return _as_json(data, limit)


def shown(data: bytes, limit: int) -> str:
    return _as_json(data, limit, shown=_shown_otherwise)


def stored(data: bytes, limit: int) -> str:
    return _as_json(data, limit, stored=_figures)


def _as_json(data: bytes, limit: int, **more: Callable[[Grid], Iterator[object]]) -> str:
    found = [
        _fields(sheet) | {name: list(find(sheet)) for name, find in more.items()}
        for sheet in grids(data, limit)
        if sheet.rows is not None
    ]
    return json.dumps(found, ensure_ascii=False, separators=(",", ":"))


def _fields(sheet: Grid) -> dict[str, object]:
    looks = sheet.looks
    top, left = sheet.start
    has_its_own = {row for row, cells in enumerate(sheet.rows or (), top) if any(cells)}
    for row, column, above in sheet.merged_down():
        if row in has_its_own:  # or it only makes the row above taller
            sheet.put(row, column, above)
    return {
        "name": sheet.name,
        "rows": sheet.rows,
        "hidden": sheet.hidden,
        "first_row": top + 1,
        "first_column": left + 1,
        "unsaved": [cell_name(*place) for place in sheet.unsaved],
        "hidden_rows": sorted(row + 1 for row in looks.hidden_rows if sheet.has(row, left)),
        "hidden_columns": sorted(column + 1 for column in looks.hidden_columns if sheet.has(top, column)),
        "comments": [(row + 1, column + 1, words) for (row, column), words in looks.comments],
        "repeats": list(_repeats(sheet)),
    }


def _values(sheet: Grid) -> Iterator[tuple[int, int, Any, Style]]:
    """Each cell's row and column, from 0, its value and its style."""
    if not (sheet.values and sheet.values.start):
        return
    first_row, first_column = sheet.values.start
    for row, found in enumerate(sheet.values.to_python(), first_row):
        styles = sheet.looks.styles.get(row, {})
        for column, value in enumerate(found, first_column):
            yield row, column, value, styles.get(column, PLAIN)


def _repeats(sheet: Grid) -> Iterator[tuple[int, int]]:
    bottoms = {start: bottom for start, (bottom, _) in sheet.looks.merged if bottom > start[0]}
    for top, column, value, _ in _values(sheet) if bottoms else ():
        if type(value) in (int, float, timedelta) and (top, column) in bottoms:
            rows = range(top + 1, min(bottoms[top, column], sheet.values.end[0]) + 1)
            yield from ((row + 1, column + 1) for row in rows)


def _shown_otherwise(sheet: Grid) -> Iterator[tuple[int, int, str]]:
    for row, column, value, style in _values(sheet):
        text = _other_text(value, style)
        if not text and ((row, column) in sheet.looks.links or "~~" in sheet.get(row, column)):
            text = re.sub("~~.*?~~", "", style.shown or _as_text(value)).strip()  # with no address or mark
        if text:
            yield row + 1, column + 1, text


def _as_text(value: Any) -> str:
    return numbers.shown(value) if type(value) is float else str(value)


def _other_text(value: Any, style: Style) -> str:
    if type(value) is float:
        return numbers.rounded(value, code_of(value, style))
    if isinstance(value, date | time | timedelta):
        return style.shown or dates.shown(value, style.code)
    return ""


def _figures(sheet: Grid) -> Iterator[tuple[int, int, float | str, str]]:
    """Less those that are struck out or linked, which only their text tells."""
    for row, column, value, style in _values(sheet):
        is_plain = not style.struck and (row, column) not in sheet.looks.links
        if is_plain and (figure := _figure(sheet.looks.times.get((row, column), value), style)):
            yield row + 1, column + 1, *figure


def _figure(value: Any, style: Style) -> tuple[float | str, str] | None:
    """With its format. Excel counts days and times in days."""
    if isinstance(value, timedelta):
        return value / timedelta(days=1), style.code or "[h]:mm:ss"
    if isinstance(value, time) and style.code:
        return (datetime.combine(_DAY_ZERO, value) - _DAY_ZERO) / timedelta(days=1), style.code
    if isinstance(value, date) and style.code and value.year > 1900:
        return (datetime.fromisoformat(value.isoformat()) - _DAY_ZERO) / timedelta(days=1), style.code
    if isinstance(value, int | float):
        code = code_of(value, style)
        has_its_sign = style.shown and code and value < 0  # and Excel adds none in a second section
        return value, f"{code};{code}" if has_its_sign else code
    if isinstance(value, str) and not style.shown and _TEXT_LIKE_A_FIGURE.fullmatch(value):
        return value, "@"
    return None
