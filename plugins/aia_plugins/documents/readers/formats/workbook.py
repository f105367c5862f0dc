"""A workbook's cells. Calamine gives their whole values, and `looks` how each is shown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from io import BytesIO
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from . import marks, numbers
from .looks import Looks, Place, Style, is_only_a_time, of_xls
from .looks_ods import of_ods
from .looks_xlsx import of_xlsb, of_xlsx, with_raised_text
from .package import ENCRYPTED, OLD_OFFICE, Package

_XLS_PASSWORD = rb"(?s)\x09\x08\x10\x00.{16}(\x86\0\0\0)?\x2f\0"  # the records BOF and then FilePass
_BROKEN = "it is broken ({}). If a spreadsheet program opens it, save it again there"
_MOST_CELLS = 20_000_000  # counting the empty ones between, each of which is a comma
_FEW_CELLS = 50_000
PLAIN = Style()


class Grid(NamedTuple):
    name: str
    hidden: bool
    looks: Looks
    start: Place = (0, 0)
    rows: list[list[str]] | None = None
    """`None` for a chart or a macro."""
    unsaved: tuple[Place, ...] = ()
    values: Any = None
    """Calamine's sheet."""

    def has(self, row: int, column: int) -> bool:
        rows = self.rows or []
        return 0 <= row - self.start[0] < len(rows) and 0 <= column - self.start[1] < len(rows[0])

    def get(self, row: int, column: int) -> str:
        rows = self.rows or []
        return rows[row - self.start[0]][column - self.start[1]] if self.has(row, column) else ""

    def put(self, row: int, column: int, text: str) -> None:
        if self.rows and self.has(row, column):
            self.rows[row - self.start[0]][column - self.start[1]] = text

    def merged_down(self) -> Iterator[tuple[int, int, str]]:
        """Each cell that the one above reaches into, with that one's text."""
        end = self.start[0] + len(self.rows or ())
        for (top, column), (bottom, _) in self.looks.merged:
            text = self.get(top, column)
            yield from ((row, column, text) for row in range(top + 1, min(bottom + 1, end)))


def text(data: bytes, limit: int) -> str:
    return "\n\n".join(map(_as_text, grids(data, limit)))


def grids(data: bytes, limit: int) -> Iterator[Grid]:
    package = Package(data) if data.startswith(b"PK") else None
    is_ods = bool(package and "content.xml" in package.names)
    is_xlsx = bool(package and not is_ods and package.main_part().endswith(".xml"))
    book = _opened(with_raised_text(package) or data if package and is_xlsx else data)
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    all_values = {}
    room = limit
    for name in names:
        try:
            all_values[name] = book.get_sheet_by_name(name, load_hyperlinks=is_xlsx)
        except CalamineError as error:
            raise ValueError(_BROKEN.format(error)) from None
        room -= _least_length(all_values[name], room)
        if room < 0:  # known before the formats are read, which takes far longer
            raise ValueError(
                f"its text is larger than {limit / 2**20:.4g} MB. The setting limits.input_mb raises this"
            )
    if package:
        all_looks = of_ods(package) if is_ods else of_xlsx(package) if is_xlsx else of_xlsb(package)
    else:
        all_looks = of_xls(data)
    for each in book.sheets_metadata:
        looks = all_looks.pop(each.name, None) or Looks()
        sheet = Grid(each.name, each.visible != SheetVisibleEnum.Visible, looks)
        if each.name in names:
            values = all_values.pop(each.name)
            looks.merged += [] if is_ods else values.merged_cell_ranges
            looks.links |= {link.range[0]: link.target or "" for link in values.hyperlinks} if is_xlsx else {}
            sheet = _with_cells(sheet, values)
        yield sheet


def _opened(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(BytesIO(data))
    except CalamineError as error:  # it cannot tell a password, unless a file's name gives it the format
        is_locked = "EncryptedPackage".encode("utf-16-le") in data or re.search(_XLS_PASSWORD, data)
        is_encrypted = data.startswith(OLD_OFFICE) and is_locked
        raise ValueError(ENCRYPTED if is_encrypted else _BROKEN.format(error)) from None


def _least_length(values: Any, room: int) -> int:
    """Of the sheet's text, counted only until it is past the room. A small sheet is not worth counting."""
    length = values.height * values.width  # a comma for each cell
    for row in values.iter_rows() if _FEW_CELLS < length <= room else ():
        length += sum(len(f"{value:.15g}" if type(value) is float else str(value)) for value in row)
        if length > room:
            break
    return int(length)


def _with_cells(sheet: Grid, values: Any) -> Grid:
    """The sheet with the smallest block of rows that holds its values and its formulas."""
    corners = [*sheet.looks.formulas, *([values.start, values.end] if values.start else [])]
    if not corners:
        return sheet._replace(rows=[])
    top, bottom = min(row for row, _ in corners), max(row for row, _ in corners)
    left, right = min(column for _, column in corners), max(column for _, column in corners)
    if (bottom - top + 1) * (right - left + 1) > _MOST_CELLS:
        raise ValueError(f"its sheet {sheet.name} spans more than {_MOST_CELLS:,} cells")
    rows = [[""] * (right - left + 1) for _ in range(top, bottom + 1)]
    if values.start:
        first_row, first_column = values.start
        for row, found in enumerate(values.to_python(preserve_errors=True), first_row):
            styles = sheet.looks.styles.get(row, {})
            texts = [_text(value, styles.get(n, PLAIN)) for n, value in enumerate(found, first_column)]
            rows[row - top][first_column - left : first_column - left + len(texts)] = texts
    sheet = sheet._replace(start=(top, left), rows=rows, values=values)
    for (row, column), days in sheet.looks.times.items():
        if days < 0:
            sheet.put(row, column, _text(timedelta(days=days), sheet.looks.styles[row][column]))
    if sheet.looks.awaits_calculation:
        _drop_stand_ins(sheet)
    for place, address in sheet.looks.links.items():
        if address and address.removeprefix("mailto:").rstrip("/") not in sheet.get(*place):
            sheet.put(*place, f"{sheet.get(*place)} ({address})".lstrip())
    return sheet._replace(unsaved=tuple(place for place in sheet.looks.formulas if not sheet.get(*place)))


def _drop_stand_ins(sheet: Grid) -> None:
    """A program that cannot calculate, such as XlsxWriter, saves 0 for every formula."""
    results = filter(None, (sheet.get(*place) for place in sheet.looks.formulas))
    if all("0" in result and not re.search("[1-9]", result) for result in results):
        for place in sheet.looks.formulas:
            sheet.put(*place, "")


def code_of(value: float, style: Style) -> str:
    return numbers.code_behind(value, style.shown) if style.shown else style.code


def _text(value: Any, style: Style) -> str:
    if type(value) in (float, int):
        text = numbers.shown(value, code_of(value, style))
    elif isinstance(value, str):
        text = style.shown or value  # OpenDocument stores a long time as PT26H30M
    elif isinstance(value, bool):
        text = str(value).upper()
    elif hasattr(value, "total_seconds"):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        sign = "-" if value.total_seconds() < 0 else ""
        text = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    elif isinstance(value, date | time) and is_only_a_time(style.code):
        text = _time_of_day(value, has_seconds="s" in style.code.rpartition("]")[2].lower())
    else:
        text = str(getattr(value, "value", value))  # an error, such as #DIV/0!, has one
    return f"~~{text}~~" if style.struck and text else text


def _time_of_day(value: date | time, *, has_seconds: bool) -> str:
    if isinstance(value, date) and value.year in (1900, 1904):  # as a time past midnight is stored
        value = value.time() if isinstance(value, datetime) else time()
    return str(value) if has_seconds else str(value).removesuffix(":00")


def _as_text(sheet: Grid) -> str:
    """Its CSV begins at the first cell in use. The heading says where that is, if it is not A1."""
    heading = f"Sheet {sheet.name}" + (", hidden" if sheet.hidden else "")
    if sheet.rows is None:
        return "\n".join([f"[{heading}, which holds a chart or a macro]", *sheet.looks.drawings])
    top, left = sheet.start
    if top or left:
        heading += f", from row {top + 1} and column {left + 1}"
    beside = list(_mark_cells(sheet))
    return "\n".join(filter(None, [f"[{heading}]", marks.as_csv(sheet.rows), *beside, *sheet.looks.drawings]))


def _mark_cells(sheet: Grid) -> Iterator[str]:
    """Marks in each cell what its value does not tell, and gives the marks that have no cell to go in."""
    looks = sheet.looks
    top, left = sheet.start
    for row, column, above in sheet.merged_down():
        sheet.put(row, column, marks.merged(above))
    for place in sheet.unsaved:
        sheet.put(*place, "[a formula, saved with no value]")
    for place, comment in looks.comments:
        if sheet.has(*place):
            sheet.put(*place, f"{sheet.get(*place)} {comment}".lstrip())
        else:
            yield f"{cell_name(*place)}: {comment}"
    for row in looks.hidden_rows:
        if sheet.rows and sheet.has(row, left) and any(sheet.rows[row - top]):
            sheet.put(row, left, f"[hidden row] {sheet.get(row, left)}".rstrip())
    for column in looks.hidden_columns:
        rows = range(top, top + len(sheet.rows or ())) if sheet.has(top, column) else ()
        if (first := next((row for row in rows if sheet.get(row, column)), None)) is not None:
            sheet.put(first, column, f"[hidden column] {sheet.get(first, column)}")


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"
