"""Results as a new workbook, in which figures, days and times have their types."""

from __future__ import annotations

import datetime
import io
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from aia import Session

from .formats import cell_text

MOST_ROWS = 1_048_575
_CELL_LENGTH = 32_767
_ESCAPE_LENGTH = len("_x0000_")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NUMBER = re.compile(r"(-?)([$€£¥₹] ?)?((?:0|[1-9]\d*)(?:\.(\d+))?)(%|\s?[$€£¥₹])?")
_SCIENTIFIC = re.compile(r"-?[1-9](\.\d{1,16})?[eE][-+]\d\d")
_LIKE_A_FIGURE = re.compile(r"[-+−(]?[$€£¥₹]?[\s.,]?\d[\d\s.,'’]*[%$€£¥₹)]*")
_DAY = r"(19[1-9]|20\d)\d-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d"
_MOMENTS: list[tuple[str, Callable[[str], object], str]] = [
    (_DAY, datetime.date.fromisoformat, "yyyy-mm-dd"),
    (f"{_DAY} {_TIME}", datetime.datetime.fromisoformat, "yyyy-mm-dd hh:mm:ss"),
    (_TIME, datetime.time.fromisoformat, "hh:mm:ss"),
    (r"\d\d:\d\d", datetime.time.fromisoformat, "hh:mm"),
    (rf"{_DAY} \d\d:\d\d", datetime.datetime.fromisoformat, "yyyy-mm-dd hh:mm"),
]
_EXACT_DIGITS = 15
_FLOAT_DIGITS = 17


class Figure(NamedTuple):
    """A cell as its own workbook stored it."""

    value: float | str
    number_format: str


def as_workbook(
    session: Session, name: str, header: list[str], records: Callable[[], Iterable[list[Any]]]
) -> bytes:
    """A workbook of one sheet. No text becomes a formula, and none is cut."""
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"
    sheet.append([_text_cell(sheet, each) for each in header])
    as_text = _columns_of_text(records())
    for record in records():
        cells = []
        overflow: list[str] = []
        for column, value in enumerate(record):
            first, *rest = _in_pieces(cell_text(value)) if isinstance(value, str | list | dict) else [value]
            stays_text = column in as_text and isinstance(first, str) and first
            cells.append(_text_cell(sheet, first) if stays_text else _cell(sheet, first))
            overflow += rest
        if overflow:
            session.warn_once(
                f"{name}: text that is too long for a cell goes on after its row's last column."
            )
        sheet.append([*cells, *(_text_cell(sheet, each) for each in overflow)])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _columns_of_text(records: Iterable[list[Any]]) -> set[int]:
    """Those in which some figure must stay text. A sum would skip it unnoticed, so they all do.

    One is `1.200`, which in much of the world is 1,200, unless another in its column settles that.
    """
    unread: set[int] = set()
    doubtful: set[int] = set()
    settled: set[int] = set()
    for record in records:
        for column, value in enumerate(record):
            if not (isinstance(value, str) and _LIKE_A_FIGURE.fullmatch(value.strip())):
                continue
            if not (number := _number(value)):
                unread.add(column)
            elif number[4]:
                may_be_grouped = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number[3])
                (doubtful if may_be_grouped else settled).add(column)
    return unread | (doubtful - settled)


def _number(text: str) -> re.Match[str] | None:
    """A figure that a cell can hold. A longer one is an id, whose last digits would go."""
    if not (number := _NUMBER.fullmatch(text)):
        return None
    digits = number[3].replace(".", "").strip("0") if number[4] else number[3]
    return number if len(digits) <= (_FLOAT_DIGITS if number[4] else _EXACT_DIGITS) else None


def _in_pieces(text: str) -> list[str]:
    needs_room = _NOT_IN_XML.search(text) or max(text, default="") > "\uffff"
    size = _CELL_LENGTH // _ESCAPE_LENGTH if needs_room else _CELL_LENGTH
    return [text[start : start + size] for start in range(0, len(text), size)] or [""]


def _cell(sheet: Any, value: Any) -> Any:
    """Text becomes a number, a date or a time only if the cell then shows that same text."""
    if isinstance(value, int) and abs(value) >= 10**_EXACT_DIGITS:  # an id, whose last digits would go
        return _text_cell(sheet, str(value))
    if isinstance(value, Figure) and isinstance(value.value, str):
        return _text_cell(sheet, value.value)
    if isinstance(value, Figure):
        return _formatted_cell(sheet, value.value, value.number_format or "General")
    if not isinstance(value, str):
        return value
    if _SCIENTIFIC.fullmatch(value):
        return float(value)
    if number := _number(value):
        sign, before, digits, decimals, after = number.groups("")
        places = "0." + "0" * len(decimals) if decimals else "0"
        shown = re.sub(r"[^0.%]+", r'"\g<0>"', before + places + after)
        return _formatted_cell(sheet, float(sign + digits + "e-2" * (after == "%")), shown)
    for pattern, read, shown in _MOMENTS:
        if re.fullmatch(pattern, value):
            with suppress(ValueError):
                return _formatted_cell(sheet, read(value), shown)
    return _text_cell(sheet, value) if value else None


def _formatted_cell(sheet: Any, value: Any, number_format: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, value)
    cell.number_format = number_format
    return cell


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type = "s"
    return cell
