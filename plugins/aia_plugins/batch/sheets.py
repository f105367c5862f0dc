"""The rows of a CSV, TSV or JSONL file as people save it, read a line at a time."""

from __future__ import annotations

import codecs
import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from aia import AiaError, Guard, Session, shorten

_JSON_LINES = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *_JSON_LINES)
_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 200
_MOST_TITLE_ROWS = 10

STANDARD_INPUT = ("-", "/dev/stdin")

Row = dict[str, Any]


class Record(NamedTuple):
    """A row, and its place for an error message."""

    place: str
    row: Row


class _Layout(NamedTuple):
    delimiter: str
    titles: int
    """How many rows, empty ones aside, stand above the header."""


def column_key(name: str) -> str:
    """What two spellings of a column's name have in common: `Ticket text` and `ticket_text`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def column_named(row: Iterable[str], name: str) -> str | None:
    """The row's own spelling of a column's name, if it has that column."""
    if name in row:
        return name
    return next((column for column in row if column_key(column) == column_key(name)), None)


def cell_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_sheet(
    session: Session, name: str, wanted: Collection[str] = (), piped: str = ""
) -> Iterator[Record]:
    """The records of a file, or for `-` of the piped text. The `wanted` columns help to find the header."""
    is_piped = name in STANDARD_INPUT
    label = "Standard input" if is_piped else name
    with io.StringIO(piped, newline=None) if is_piped else _opened(session, name) as lines:
        sample = list(islice(lines, _SAMPLE_LINES))
        first = next(filter(str.strip, sample), "").lstrip()
        suffix = Path(name).suffix.lower()
        if suffix in _JSON_LINES or (suffix not in SUFFIXES and first.startswith(("{", "["))):
            yield from _json_records(chain(sample, lines), label)
        else:
            layout = _layout(sample, {column_key(each) for each in wanted}, label)
            yield from _table_records(session, chain(sample, lines), layout, label)


@contextmanager
def _opened(session: Session, name: str) -> Iterator[Iterator[str]]:
    path = Path(name)
    for guard in session.registry.all(Guard):
        if guard.before_read:
            guard.before_read(session, path)
    earlier_limit = csv.field_size_limit(session.inputs.limit)
    try:
        with path.open("rb") as file:
            is_wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig")
            yield _lines(session, text, name)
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


def _table_records(session: Session, lines: Iterable[str], layout: _Layout, label: str) -> Iterator[Record]:
    rows = _filled_rows(lines, layout.delimiter, label)
    titles = list(islice(rows, layout.titles))
    line, header = next(rows, (0, []))
    if titles:
        session.notice(f"{label}: the header is on line {line}, and what stands above it is left out.")
    names = _column_names(header, f"{label}, line {line}")
    # As in `a, b`, typed by hand. Otherwise a cell's spaces are its own.
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    for number, cells in rows:
        place = f"{label}, line {number}"
        for column, cell in enumerate(cells):
            if column not in names and cell.strip():
                raise AiaError(
                    f"{place} has a cell in column {column + 1}, which the header on line {line} does not "
                    f"name. Name it, put quotes around a cell that holds {layout.delimiter!r}, or remove "
                    "what stands above the header."
                )
        if cells != header or len(names) == 1:  # sheets that were joined repeat their header
            cells = [cell.removeprefix(" ") for cell in cells] if spaced else cells
            cells += [""] * (len(header) - len(cells))
            yield Record(place, {name: cells[column] for column, name in names.items()})


def _filled_rows(lines: Iterable[str], delimiter: str, label: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the number of its first line."""
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    number = 1
    try:
        for cells in reader:
            if _has_content(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise AiaError(
            f"{label}, line {number}: a cell's quotes are broken ({error}). "
            "A cell that starts with a quote ends with one, and doubles those inside it."
        ) from None


def _has_content(cells: list[str]) -> bool:
    """A row has none if it is empty, or is the fence around a table that was copied from a chat."""
    return any(map(str.strip, cells)) and cells not in (["```"], ["```csv"])


def _column_names(header: Sequence[str], place: str) -> dict[int, str]:
    """By position. The first column may go without a name, as the index that pandas writes does."""
    names = {0: "column 1"} | {column: name.strip() for column, name in enumerate(header) if name.strip()}
    seen = set()
    for name in names.values():
        if column_key(name) in seen:
            raise AiaError(f"{place}: two columns are named '{shorten(name)}'. Rename one.")
        seen.add(column_key(name))
    return names


def _layout(sample: list[str], wanted: set[str], label: str) -> _Layout:
    """Of every delimiter and header that could be, the one that best explains the sheet's start.

    `csv.Sniffer` is misled by a title, and by prose.
    """
    tables = {
        delimiter: [cells for cells in csv.reader(sample, delimiter=delimiter) if _has_content(cells)]
        for delimiter in _DELIMITERS
    }
    fits = {
        _Layout(delimiter, titles): _fit(rows, titles, wanted)
        for delimiter, rows in tables.items()
        for titles in range(min(len(rows), _MOST_TITLE_ROWS + 1))
    }
    if not fits:
        return _Layout(",", 0)
    layout = max(fits, key=fits.__getitem__)
    header = tables[layout.delimiter][layout.titles]
    named, *_ = fits[layout]
    if not named and len(header) == 1 and _has_gap_after_first_line(sample):
        raise AiaError(
            f"{label}: '{shorten(header[0])}' could be a title or the column's name. "
            "Remove the title, or the empty line below the name."
        )
    if not named and layout.titles and _is_like_a_sentence(header):
        raise AiaError(
            f"{label}: '{shorten(tables[layout.delimiter][0][0])}' could be a title or the column's name. "
            f"Remove the title, or put quotes around each cell that holds {layout.delimiter!r}."
        )
    return layout


def _fit(rows: list[list[str]], titles: int, wanted: set[str]) -> tuple[int, bool, float, int]:
    """How good a header the row after the titles makes. Of equals, the first is taken."""
    header = rows[titles]
    names = _filled(header)
    named = len(wanted.intersection(map(column_key, names)))
    below = rows[titles + 1 :]
    share_alike = sum(len(cells) == len(header) for cells in below) / max(len(below), 1)
    if not titles:
        return named, len(names) > 1, share_alike, 0
    # The rows above are titles only on good evidence, or the first rows of data would be lost.
    are_titles = all(len(_filled(cells)) == 1 for cells in rows[:titles])
    is_header = len(names) > 1 and share_alike > 0.5 and all(map(_is_like_a_name, names))
    if are_titles and is_header:
        return named, True, share_alike, -titles
    return named, False, 0, -titles


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_like_a_name(text: str) -> bool:
    return len(text.split()) <= 4 and not text[0].isdigit() and not text.endswith((".", "?", "!"))


def _is_like_a_sentence(cells: list[str]) -> bool:
    """Whether a space follows a delimiter, as it does a comma in a sheet with one column of prose."""
    return any(cell.startswith(" ") for cell in cells[1:])


def _has_gap_after_first_line(sample: list[str]) -> bool:
    """Whether the first line is set apart, where the others are not."""
    shape = "".join("x" if line.strip() else " " for line in sample).strip()
    return bool(re.match(r"x +xx", shape))
