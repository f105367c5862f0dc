"""The rows of a CSV, TSV or JSONL file, or of a workbook, as people save them."""

from __future__ import annotations

import codecs
import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from aia import AiaError, Session, Sheet, shorten

from .cells import SAMPLE_LINES, Table, has_content
from .doubts import WAY_TO_TELL, NumberedRows, of_one_table
from .formats import Form
from .headers import Layout, column_key, column_names, find_layout
from .workbooks import Detail, chosen_sheet, comments_by_row, shown_by_row, workbook_suffixes, written_by_row

_JSON_LINES = (".jsonl", ".ndjson")
_TEXT_SUFFIXES = (".csv", ".tsv", *_JSON_LINES)
_DELIMITERS = ",;\t|"
_ENCODINGS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}

STANDARD_INPUT = ("-", "/dev/stdin")

Row = dict[str, Any]


class Record(NamedTuple):
    """A row, and its place for an error message."""

    place: str
    row: Row
    shown: Row | None = None
    """From `shown_by_row`. It is `None` unless the row is a workbook's."""
    written: Row | None = None
    """From `written_by_row`."""


def sheet_suffixes(session: Session) -> tuple[str, ...]:
    return (*_TEXT_SUFFIXES, *workbook_suffixes(session))


def column_named(row: Iterable[str], name: str) -> str | None:
    """The row's own spelling of a column's name, if it has that column."""
    if name in row:
        return name
    return next((column for column in row if column_key(column) == column_key(name)), None)


class SheetFile:
    """A file of rows, or for `-` the piped text. `action` is the one whose --sheet and --header count."""

    def __init__(self, session: Session, name: str, piped: str, action: str) -> None:
        self.form = Form()
        """It is known once a record has been read."""
        self.sheet_name = ""
        self.has_types = False
        """Whether a number and a text differ in it, as they do in JSON."""
        self._session = session
        self._name = name
        self._piped = piped
        self._tab = session.settings[f"{action}.sheet"]
        self._header_row: int | None = session.settings[f"{action}.header"]
        self._label = "Standard input" if name in STANDARD_INPUT else name

    def records(self, wanted: Collection[str] = (), also: Detail = "") -> Iterator[Record]:
        """The `wanted` columns help to find the header."""
        keys = set(map(column_key, wanted))
        if sheet := chosen_sheet(self._session, self._name, self._tab, also):
            yield from self._from_workbook(sheet, keys)
            return
        with self._opened() as lines:
            start = self._header_row or 1
            sample = list(islice(lines, start - 1, start - 1 + SAMPLE_LINES))
            first = next(filter(str.strip, sample), "").lstrip()
            suffix = Path(self._name).suffix.lower()
            if suffix in _JSON_LINES or (suffix not in _TEXT_SUFFIXES and first.startswith(("{", "["))):
                if self._header_row:
                    raise AiaError(f"--header is for a table, and {self._label} holds lines of JSON.")
                self.has_types = True
                yield from _json_records(chain(sample, lines), self._label)
                return
            samples = {each: list(csv.reader(sample, delimiter=each)) for each in _DELIMITERS}
            layout = self._layout(samples, keys)
            if suffix == ".csv" or layout.delimiter != "\t":
                self.form = self.form._replace(delimiter=layout.delimiter)
            rows = _numbered_rows(chain(sample, lines), start, layout.delimiter, self._label)
            yield from self._table(rows, layout, keys)

    def _from_workbook(self, sheet: Sheet, keys: set[str]) -> Iterator[Record]:
        self.form = Form(has_mark=True)  # without it, Excel takes UTF-8 for a code page
        self.sheet_name = sheet.name
        start = max(self._header_row or 0, sheet.first_row)
        rows = sheet.rows[start - sheet.first_row :]
        layout = self._layout({"": rows[:SAMPLE_LINES]}, keys)
        return self._table(enumerate(rows, start), layout, keys, sheet)

    def _layout(self, samples: dict[str, Table], keys: set[str]) -> Layout:
        return find_layout(samples, keys, self._label, is_told=self._header_row is not None)

    def _take_header(self, rows: NumberedRows, layout: Layout, wanted: set[str]) -> tuple[int, list[str]]:
        """Its number and its cells. A first row of plain words may be data, so the user is shown it."""
        filled = (each for each in rows if has_content(each[1]))
        titles = list(islice(filled, layout.titles))
        line, header = next(filled, (0, []))
        if self._header_row and line != self._header_row:
            raise AiaError(f"{self._label}: {layout.noun} {self._header_row} is empty, so it is no header.")
        where = f"{self._label}: the header is on {layout.noun} {line}"
        if titles:
            self._session.notice(f"{where}, and what stands above it is left out.")
        elif header and not self._header_row and wanted.isdisjoint(map(column_key, header)):
            names = shorten(", ".join(filter(None, header)), 100)
            self._session.notice(f"{where} ({names}). If that is a row to run, add --header 0.")
        return line, header

    def _table(
        self, rows: NumberedRows, layout: Layout, wanted: set[str], sheet: Sheet | None = None
    ) -> Iterator[Record]:
        noun = layout.noun
        if self._header_row == 0:
            line, header = 0, [f"column {number + 1}" for number in range(layout.width)]
        else:
            line, header = self._take_header(rows, layout, wanted)
        names = column_names(header, f"{self._label}, {noun} {line}")
        comments = comments_by_row(sheet, line, names, wanted) if sheet and sheet.comments else None
        shown = shown_by_row(sheet, names) if sheet else {}
        written = written_by_row(sheet, names) if sheet else {}
        # As in `a, b`, typed by hand. Otherwise a cell's spaces are its own.
        spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
        quote = f", put quotes around a cell that holds {layout.delimiter!r}," if layout.delimiter else ""
        naming = f"the header on {noun} {line} does not" if line else "has no"
        for number, cells in of_one_table(rows, header, self._label):
            place = f"{self._label}, {noun} {number}"
            for column, cell in enumerate(cells):
                if column not in names and cell.strip():
                    raise AiaError(
                        f"{place} has a cell in column {column + 1}, which {naming} name. "
                        f"Name it{quote} or remove the cell. {WAY_TO_TELL}"
                    )
            if cells != header or len(names) == 1:  # sheets that were joined repeat their header
                cells = [cell.removeprefix(" ") for cell in cells] if spaced else cells
                cells = cells + [""] * (len(header) - len(cells))
                row = {name: cells[column] for column, name in names.items()}
                row |= comments(number) if comments else {}
                yield Record(place, row, shown.get(number, {}) if sheet else None, written.get(number))

    @contextmanager
    def _opened(self) -> Iterator[Iterator[str]]:
        session, name = self._session, self._name
        earlier_limit = csv.field_size_limit(session.inputs.limit)
        try:
            if name in STANDARD_INPUT:
                yield io.StringIO(self._piped, newline=None)
                return
            session.inputs.check_read(Path(name))
            with open(name, "rb") as file:
                marked = (encoding for mark, encoding in _ENCODINGS.items() if file.peek(3).startswith(mark))
                encoding = next(marked, "utf-8")
                self.form = Form(",", "utf-16-le" if encoding == "utf-16" else "utf-8", encoding != "utf-8")
                yield _lines(session, io.TextIOWrapper(file, encoding), name)
        except UnicodeError:
            raise AiaError(
                f"{name} is not UTF-8 text. It is binary or in an old code page: save it as CSV in UTF-8."
            ) from None
        except OSError as error:
            raise AiaError(f"Cannot read {shorten(name, 200)}: {error.strerror}.") from None
        finally:
            csv.field_size_limit(earlier_limit)


def _lines(session: Session, text: io.TextIOWrapper, label: str) -> Iterator[str]:
    limit = session.inputs.limit
    while line := text.readline(limit + 1):
        session.inputs.check_size(len(line), f"A line of {label}")
        if "\0" in line:
            raise AiaError(f"{label} has NUL bytes, so it is not UTF-8 text. Save it as CSV in UTF-8.")
        yield line


def _json_records(lines: Iterable[str], label: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{label}, line {number}"
        try:
            # Files that were joined with `cat` have a byte-order mark at each seam.
            row = json.loads(line.lstrip("\ufeff"), parse_constant=_no_number)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise AiaError(f"{place}: broken JSON: {cause}. Each line must be one whole object.") from None
        if not isinstance(row, dict):
            raise AiaError(f'{place}: each line must be one JSON object, such as {{"text": "..."}}.')
        if row:
            yield Record(place, row)


def _no_number(word: str) -> NoReturn:
    raise ValueError(f"{word} is no number")


def _numbered_rows(lines: Iterable[str], start: int, delimiter: str, label: str) -> NumberedRows:
    """Each row, with the number of its first line."""
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    number = start
    try:
        for cells in reader:
            last = start - 1 + reader.line_num
            if last > number and _has_swallowed_rows(cells, delimiter):
                raise AiaError(
                    f"{label}, line {number}: a quote opens a cell that runs to line {last}, over "
                    "what look like rows. Remove a stray quote. If it is one cell, save the sheet as .xlsx."
                )
            yield number, cells
            number = last + 1
    except csv.Error as error:
        raise AiaError(
            f"{label}, line {number}: a cell's quotes are broken ({error}). "
            "A cell that starts with a quote ends with one, and doubles those inside it."
        ) from None


def _has_swallowed_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell's further lines are more likely rows, which two stray quotes have joined."""
    if delimiter == "\t":
        return any("\t" in cell and "\n" in cell for cell in cells)
    if any("\n" in cell and cell[0] in (delimiter, "\n") and cell[-1] == delimiter for cell in cells):
        return True  # each quote stood alone in its cell, as a ditto mark does
    if not re.search(r"\d", cells[0]) or "\n" in cells[0]:
        return False
    like_first_cell = r"\d+".join(map(re.escape, re.split(r"\d+", cells[0][:100]))) + re.escape(delimiter)
    further = [line for cell in cells for line in cell.split("\n")[1:]]
    return all(re.match(like_first_cell, line) for line in further)
