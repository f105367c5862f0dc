"""Rows from a workbook's sheet, and results into a new workbook."""

from __future__ import annotations

import datetime
import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aia import AiaError, Session, Sheet, Workbooks, counted, shorten

from .cells import has_content
from .formats import cell_text
from .headers import column_key

MOST_ROWS = 1_048_575
_CELL_LENGTH = 32_767
_ESCAPE_LENGTH = len("_x0000_")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NUMBER = re.compile(r"(-?)([$€£¥₹] ?)?((?:0|[1-9]\d*)(?:\.(\d+))?)(%|\s?[$€£¥₹])?")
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
_LINES_OF_NOTES = 10


def workbook_suffixes(session: Session) -> tuple[str, ...]:
    workbooks = session.service(Workbooks)
    return workbooks.suffixes if workbooks else ()


def chosen_sheet(session: Session, name: str, wanted: str | None) -> Sheet | None:
    """The sheet that holds the rows, or `None` if the file is no workbook."""
    workbooks = session.service(Workbooks)
    is_named_so = workbooks and name.lower().endswith(workbooks.suffixes)
    sheets = (
        workbooks.sheets(session, session.inputs.data(Path(name)), name)
        if workbooks and is_named_so
        else None
    )
    if sheets is None:
        if wanted:
            raise AiaError(f"--sheet names a sheet of a workbook, and {name} is none.")
        return None
    if wanted:
        fitting = [each for each in sheets if each.name.strip().casefold() == wanted.strip().casefold()]
        fitting = [each for each in fitting if each.name == wanted] or fitting
    else:
        sheets = [each for each in sheets if each.unsaved or any(map(has_content, each.rows))]
        fitting = _without_notes(session, name, [each for each in sheets if not each.hidden])
    if sheets and len(fitting) != 1:
        names = shorten(", ".join(each.name for each in sheets), 200)
        raise AiaError(f"Choose the sheet of {name} with --sheet NAME. It has: {names}.")
    sheet = fitting[0] if fitting else Sheet("", [])
    if sheet.unsaved:
        raise AiaError(
            f"{name}: the formula in {sheet.unsaved[0]} was saved with no value. "
            "Open the workbook in a spreadsheet program, and save it again."
        )
    if sheet.hidden_rows:
        session.notice(f"{name}: its {counted(len(sheet.hidden_rows), 'hidden row')} will be run too.")
    if sheet.hidden_columns:
        session.notice(f"{name}: its {counted(len(sheet.hidden_columns), 'hidden column')} will be read too.")
    return sheet


def _without_notes(session: Session, name: str, sheets: list[Sheet]) -> list[Sheet]:
    """Beside the one table of a workbook, a few lines in one column are notes."""
    tables = [each for each in sheets if len(each.rows) > _LINES_OF_NOTES or len(each.rows[0]) > 1]
    if len(tables) != 1 or len(sheets) == 1:
        return sheets
    others = shorten(", ".join(each.name for each in sheets if each is not tables[0]), 200)
    session.notice(f"{name}: reading the sheet {tables[0].name}, and not {others}. --sheet NAME chooses.")
    return tables


def comments_by_row(
    sheet: Sheet, header_row: int, names: dict[int, str], wanted: Collection[str]
) -> Callable[[int], dict[str, str]] | None:
    """One more column for each row, so that a comment changes no value. The header's go with every row."""
    by_row = defaultdict(list)
    for row, column, comment in sheet.comments:
        if row >= header_row:
            name = names.get(column - sheet.first_column)
            by_row[row].append(f"{name}: {comment}" if name else comment)
    if not by_row:
        return None
    title = "cell comments"
    while column_key(title) in map(column_key, names.values()):
        title = f"more {title}"

    def column_of(row: int) -> dict[str, str]:
        """A row with none stays as it was, and so is not paid for again."""
        text = " ".join([*by_row.get(header_row, ()), *by_row.get(row, ())])
        return {title: text} if text or column_key(title) in wanted else {}

    return column_of


def shown_by_row(sheet: Sheet, names: dict[int, str]) -> dict[int, dict[str, str]]:
    by_row: dict[int, dict[str, str]] = defaultdict(dict)
    for row, column, shown in sheet.shown:
        if name := names.get(column - sheet.first_column):
            by_row[row][name] = shown
    return by_row


def as_workbook(
    session: Session, name: str, header: list[str], records: Callable[[], Iterable[list[Any]]]
) -> bytes:
    """A workbook of one sheet. No text becomes a formula, and none is cut."""
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"
    sheet.append([_text_cell(sheet, each) for each in header])
    doubtful = _columns_in_doubt(records())
    for record in records():
        cells = []
        overflow: list[str] = []
        for column, value in enumerate(record):
            first, *rest = _in_pieces(cell_text(value)) if isinstance(value, str | list | dict) else [value]
            stays_text = column in doubtful and isinstance(first, str) and first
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


def _columns_in_doubt(records: Iterable[list[Any]]) -> set[int]:
    """Those with a `1.200`, which in much of the world is 1,200, and with no figure that settles it."""
    doubtful: set[int] = set()
    settled: set[int] = set()
    for record in records:
        for column, value in enumerate(record):
            if isinstance(value, str) and (number := _NUMBER.fullmatch(value)) and number[4]:
                may_be_grouped = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number[3])
                (doubtful if may_be_grouped else settled).add(column)
    return doubtful - settled


def _in_pieces(text: str) -> list[str]:
    needs_room = _NOT_IN_XML.search(text) or max(text, default="") > "\uffff"
    size = _CELL_LENGTH // _ESCAPE_LENGTH if needs_room else _CELL_LENGTH
    return [text[start : start + size] for start in range(0, len(text), size)] or [""]


def _cell(sheet: Any, value: Any) -> Any:
    """Text becomes a number, a date or a time only if the cell then shows that same text."""
    if isinstance(value, int) and abs(value) >= 10**_EXACT_DIGITS:  # an id, whose last digits would go
        return _text_cell(sheet, str(value))
    if not isinstance(value, str):
        return value
    number = _NUMBER.fullmatch(value)
    if number and len(value) <= _EXACT_DIGITS:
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
