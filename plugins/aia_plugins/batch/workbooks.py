"""Rows from a workbook's sheet, with what its cells hold besides their text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from aia import AiaError, Session, Sheet, Workbooks, counted, shorten

from .cells import has_content
from .headers import column_key

_LINES_OF_NOTES = 10

Detail = Literal["", "shown", "stored"]


def workbook_suffixes(session: Session) -> tuple[str, ...]:
    workbooks = session.service(Workbooks)
    return workbooks.suffixes if workbooks else ()


def chosen_sheet(session: Session, name: str, wanted: str | None, also: Detail) -> Sheet | None:
    """The sheet that holds the rows, or `None` if the file is no workbook."""
    workbooks = session.service(Workbooks)
    is_named_so = workbooks and name.lower().endswith(workbooks.suffixes)
    sheets = (
        workbooks.sheets(session, session.inputs.data(Path(name)), name, also)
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


def shown_by_row(sheet: Sheet, names: dict[int, str]) -> dict[int, dict[str, Any]]:
    """What cells show on the screen, where that is other than their text."""
    return _by_row(sheet, names, sheet.shown)


def written_by_row(sheet: Sheet, names: dict[int, str]) -> dict[int, dict[str, Any]]:
    """What a table of results holds in place of some cells' text: a value with its format, or a mark.

    A merged figure is marked after its first row, so that an amount is summed once and an id is not lost.
    """
    stored = ((row, column, figure) for row, column, *figure in sheet.stored)
    repeats = (
        (row, column, f"[merged: {sheet.rows[row - sheet.first_row][column - sheet.first_column]}]")
        for row, column in sheet.repeats
    )
    return _by_row(sheet, names, chain(stored, repeats))


def _by_row(
    sheet: Sheet, names: dict[int, str], cells: Iterable[tuple[int, int, Any]]
) -> dict[int, dict[str, Any]]:
    by_row: dict[int, dict[str, Any]] = defaultdict(dict)
    for row, column, detail in cells:
        if name := names.get(column - sheet.first_column):
            by_row[row][name] = detail
    return by_row
