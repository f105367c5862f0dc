"""Finds a sheet's delimiter and its header, or names the doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, groupby, islice
from typing import NamedTuple

from aia import AiaError, shorten

WAY_TO_TELL = "--header N says which row is the header."
SAMPLE_LINES = 200
_MOST_TITLE_ROWS = 10
_YEAR_OR_DATE = re.compile(r"(19|20)\d\d([-/]\d\d?([-/]\d\d?)?)?|\d\d?[./]\d\d?[./](19|20)\d\d")
_NUMBER = re.compile(r"[-+$€£]*\d[\d.,/: -]*%?")
_ADDRESS = re.compile(r"https?://\S+|[^@\s]+@[^@\s]+\.\w+")

Table = list[list[str]]
NumberedRows = Iterator[tuple[int, list[str]]]


class Layout(NamedTuple):
    delimiter: str
    """Empty for a workbook."""
    titles: int
    """How many rows, empty ones aside, stand above the header."""


def column_key(name: str) -> str:
    """What two spellings of a column's name have in common: `Price (USD)` and `price_usd`."""
    words = re.sub(r"[()[\]]", " ", name).strip()
    return re.sub(r"[\s_-]+", "_", words.casefold())


def has_content(cells: list[str]) -> bool:
    """A row has none if it is empty, or is the fence around a table that was copied from a chat."""
    return any(map(str.strip, cells)) and cells not in (["```"], ["```csv"])


def find_layout(samples: Mapping[str, Table], wanted: set[str], label: str, *, is_told: bool) -> Layout:
    """Of every delimiter and header that could be, the one that best explains the sheet's start.

    `samples` has that start as each delimiter splits it. `csv.Sniffer` is misled by a title, and by prose.
    With `is_told`, the user has said that the samples start at the header.
    """
    tables = {delimiter: list(filter(has_content, rows)) for delimiter, rows in samples.items()}
    fits = {
        Layout(delimiter, titles): _fit(rows, titles, wanted)
        for delimiter, rows in tables.items()
        for titles in range(min(len(rows), 1 if is_told else _MOST_TITLE_ROWS + 1))
    }
    if not fits:
        return Layout(next(iter(samples)), 0)
    layout = max(fits, key=fits.__getitem__)
    named, *_ = fits[layout]
    table = tables[layout.delimiter][layout.titles :]
    if not is_told:
        _refuse_second_tier(table, label)
    if named:
        return layout
    if not is_told:
        _refuse_doubtful_title(samples[layout.delimiter], layout, label)
        _refuse_data_for_header(table, label)
    _refuse_two_tables(table, label)
    return layout


def column_names(header: Sequence[str], place: str) -> dict[int, str]:
    """By position. The first column may go without a name, as the index that pandas writes does."""
    names = {0: "column 1"} | {column: name.strip() for column, name in enumerate(header) if name.strip()}
    seen = set()
    for name in names.values():
        if column_key(name) in seen:
            raise AiaError(f"{place}: two columns are named '{shorten(name)}'. Rename one.")
        seen.add(column_key(name))
    return names


def _fit(rows: Table, titles: int, wanted: set[str]) -> tuple[int, bool, float, int]:
    """How good a header the row after the titles makes. Of equals, the first is taken."""
    header = rows[titles]
    names = _filled(header)
    named = len(wanted.intersection(map(column_key, names)))
    below = rows[titles + 1 :]
    share_alike = sum(len(cells) == len(header) for cells in below) / max(len(below), 1)
    has_several = len(names) > 1 or (len(header) == 2 and not header[0].strip())  # as in `,text`
    if not titles:
        return named, has_several, share_alike, 0
    # The rows above are titles only on good evidence, or the first rows of data would be lost.
    are_titles = all(len(_filled(cells)) == 1 for cells in rows[:titles])
    if are_titles and has_several and share_alike > 0.5 and all(map(_is_like_a_name, names)):
        return named, True, share_alike, -titles
    return named, False, 0, -titles


def _refuse_doubtful_title(sample: Table, layout: Layout, label: str) -> None:
    rows = list(filter(has_content, sample))
    first, header, below = rows[0], rows[layout.titles], rows[layout.titles + 1 :]
    doubt = f"{label}: '{shorten(_filled(first)[0])}' could be a title or the column's name. "
    shape = "".join("x" if has_content(cells) else " " for cells in sample).strip()
    if len(header) == 1 and re.match("x +xx", shape):
        raise AiaError(f"{doubt}Remove the title, or the empty line below the name. {WAY_TO_TELL}")
    if not (layout.titles and layout.delimiter):
        return
    is_like_prose = any(cell.startswith(" ") for cell in header[1:])
    stands_as_a_name = len(first) == 1 and shape.startswith("xx") and not first[0].startswith("sep=")
    is_all_text = not any(_NUMBER.fullmatch(cell.strip()) for cells in below for cell in cells)
    if is_like_prose or (layout.titles == 1 and stands_as_a_name and is_all_text):
        raise AiaError(
            f"{doubt}Remove the title, or put quotes around each cell that holds {layout.delimiter!r}. "
            f"{WAY_TO_TELL}"
        )


def of_one_table(rows: NumberedRows, header: list[str], label: str) -> NumberedRows:
    """The filled rows below a header. Names over figures, after an empty row, start another table."""
    follows_a_gap = False
    for is_filled, block in groupby(rows, lambda row: has_content(row[1])):
        if is_filled:
            start = list(islice(block, SAMPLE_LINES))
            if follows_a_gap:
                _refuse_later_header([cells for _, cells in start], header, label)
            yield from start
            yield from block  # noqa: B031, since it goes on where the start ends
        follows_a_gap = not is_filled


def _refuse_later_header(block: Table, header: list[str], label: str) -> None:
    first, *rows = list(dropwhile(lambda cells: len(_filled(cells)) == 1, block)) or [header]  # past titles
    if first != header and _are_names_over_figures(first, rows):
        raise AiaError(
            f"{label}: another table seems to start at '{shorten(_filled(first)[0])}'. Keep one table, "
            f"or remove the empty row above that if it is the same one. {WAY_TO_TELL}"
        )


def _refuse_second_tier(rows: Table, label: str) -> None:
    """Units, or more names, stand over figures and leave empty a column that every row below fills."""
    if len(rows) < 4:
        return
    _, second, *below = rows
    columns = zip(second, *below, strict=False)
    lacks_a_cell = any(not cell.strip() and all(map(str.strip, cells)) for cell, *cells in columns)
    if lacks_a_cell and _are_names_over_figures(second, below):
        raise AiaError(
            f"{label}: the row with '{shorten(_filled(second)[0])}' looks like a part of the header, such as "
            f"its units. Join it to the names above. If it is data, {WAY_TO_TELL}"
        )


def _are_names_over_figures(first: list[str], rows: Table) -> bool:
    if any(_is_like_data(name, may_be_a_date=True) for name in _filled(first)):
        return False
    columns = ([cell.strip() for cell in column] for column in zip(first, *rows, strict=False))
    return any(
        name
        and not _NUMBER.fullmatch(name)
        and _filled(cells)
        and all(map(_NUMBER.fullmatch, _filled(cells)))
        for name, *cells in columns
    )


def _refuse_data_for_header(rows: Table, label: str) -> None:
    names = _filled(rows[0])
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:  # as pandas names them
        return
    may_ask = _names_its_first_column(rows)  # a survey's questions are sentences
    recurring = _names_among_values(rows)
    for column, name in enumerate(names):
        is_sentence = len(name.split()) > 2 and name.endswith((".", "!"))
        may_be_a_date = column > 0 or not rows[0][0].strip()
        if (
            name in recurring
            or (is_sentence and not may_ask)
            or _is_like_data(name, may_be_a_date=may_be_a_date)
        ):
            raise AiaError(
                f"{label}: its first row has '{shorten(name)}', which looks like data and not like a "
                f"column's name. Add a header above it, or rename that column. {WAY_TO_TELL}"
            )


def _names_among_values(rows: Table) -> set[str]:
    """A label such as `positive` comes again in its own column. A name does only in a repeated header."""
    header, *below = rows
    pairs = (pair for cells in below if cells != header for pair in zip(header, cells, strict=False))
    return {name.strip() for name, cell in pairs if name == cell}


def _names_its_first_column(rows: Table) -> bool:
    """Whether a name stands over ids or times, which shows that its row is a header."""
    name, *below = (cells[0].strip() for cells in rows)
    is_a_name = re.fullmatch(r"\D+", name) and _is_like_a_name(name)
    return bool(is_a_name and len(below) > 1 and all(cell[:1].isdigit() for cell in below))


def _refuse_two_tables(rows: Table, label: str) -> None:
    """A legend or a summary beside the table would be sent as part of the rows that it is level with."""
    header, *below = rows
    for gap in range(1, len(header) - 1):
        if any(_filled(cells[gap : gap + 1]) for cells in rows) or not header[gap + 1].strip():
            continue
        left = _height([cells[:gap] for cells in below])
        right = _height([cells[gap:] for cells in below])
        if left and right and left != right:
            raise AiaError(
                f"{label}: a second table seems to start at '{shorten(header[gap + 1])}'. Remove it or the "
                "empty column before it, or name the columns to send, as in <%= text %>."
            )


def _height(block: Table) -> int:
    """How many rows are filled, or 0 if an empty one is among them."""
    shape = "".join("x" if _filled(cells) else " " for cells in block).rstrip()
    return 0 if " " in shape else len(shape)


def _is_like_data(text: str, *, may_be_a_date: bool) -> bool:
    if _NUMBER.fullmatch(text):
        return not (may_be_a_date and _YEAR_OR_DATE.fullmatch(text))
    return _ADDRESS.fullmatch(text) is not None


def _is_like_a_name(text: str) -> bool:
    is_short = len(text.split()) <= 4 and not text.endswith((".", "?", "!"))
    return is_short and (not text[0].isdigit() or _YEAR_OR_DATE.fullmatch(text) is not None)


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]
