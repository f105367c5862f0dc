"""Finds a sheet's delimiter and its header."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aia import AiaError, shorten

from .cells import NUMBER, Table, filled, has_content, is_like_a_name
from .doubts import WAY_TO_TELL, refuse_data_for_header, refuse_second_tier, refuse_two_tables

_MOST_TITLE_ROWS = 10


class Layout(NamedTuple):
    delimiter: str
    """Empty for a workbook."""
    titles: int
    """How many rows, empty ones aside, stand above the header."""
    width: int = 0
    """The most cells that a row near the start has."""

    @property
    def noun(self) -> str:
        return "line" if self.delimiter else "row"


def column_key(name: str) -> str:
    """What two spellings of a column's name have in common: `Price (USD)` and `price_usd`."""
    words = re.sub(r"[()[\]]", " ", name).strip()
    return re.sub(r"[\s_-]+", "_", words.casefold())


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
    layout = max(fits, key=lambda each: (fits[each], _outranks_a_comma(each, tables)))
    named, *_ = fits[layout]
    table = tables[layout.delimiter][layout.titles :]
    layout = layout._replace(width=max(map(len, table)))
    if not is_told:
        refuse_second_tier(table, label)
    if named:
        return layout
    if not is_told:
        _refuse_doubtful_title(samples[layout.delimiter], layout, label)
        refuse_data_for_header(table, label)
    refuse_two_tables(table, label)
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


def _outranks_a_comma(layout: Layout, tables: Mapping[str, Table]) -> bool:
    """Commas stand in every row by chance, as in `Price, EUR` over `1,50`. Semicolons and tabs do not."""
    return layout.delimiter in (";", "\t") and len(tables[layout.delimiter][layout.titles]) > 1


def _fit(rows: Table, titles: int, wanted: set[str]) -> tuple[int, bool, float, int]:
    """How good a header the row after the titles makes. Of equals, the first is taken."""
    header = rows[titles]
    names = filled(header)
    named = len(wanted.intersection(map(column_key, names)))
    below = rows[titles + 1 :]
    share_alike = sum(len(cells) == len(header) for cells in below) / max(len(below), 1)
    has_several = len(names) > 1 or (len(header) == 2 and not header[0].strip())  # as in `,text`
    if not titles:
        return named, has_several, share_alike, 0
    # The rows above are titles only on good evidence, or the first rows of data would be lost.
    are_titles = all(len(filled(cells)) == 1 for cells in rows[:titles])
    if are_titles and has_several and share_alike > 0.5 and all(map(is_like_a_name, names)):
        return named, True, share_alike, -titles
    return named, False, 0, -titles


def _refuse_doubtful_title(sample: Table, layout: Layout, label: str) -> None:
    rows = list(filter(has_content, sample))
    first, header, below = rows[0], rows[layout.titles], rows[layout.titles + 1 :]
    doubt = f"{label}: '{shorten(filled(first)[0])}' could be a title or the column's name. "
    shape = "".join("x" if has_content(cells) else " " for cells in sample).strip()
    if len(header) == 1 and re.match("x +xx", shape):
        raise AiaError(f"{doubt}Remove the title, or the empty line below the name. {WAY_TO_TELL}")
    is_mostly_one_column = sum(len(filled(cells)) == 1 for cells in below) > len(below) / 2
    if layout.titles and shape.startswith("xx") and is_mostly_one_column and not first[0].startswith("sep="):
        raise AiaError(f"{doubt}{WAY_TO_TELL}")
    if not (layout.titles and layout.delimiter):
        return
    is_like_prose = any(cell.startswith(" ") for cell in header[1:])
    stands_as_a_name = len(first) == 1 and shape.startswith("xx") and not first[0].startswith("sep=")
    is_all_text = not any(NUMBER.fullmatch(cell.strip()) for cells in below for cell in cells)
    if is_like_prose or (layout.titles == 1 and stands_as_a_name and is_all_text):
        raise AiaError(
            f"{doubt}Remove the title, or put quotes around each cell that holds {layout.delimiter!r}. "
            f"{WAY_TO_TELL}"
        )
