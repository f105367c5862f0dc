"""What the text of a sheet's cells tells: which are names, and which are values."""

from __future__ import annotations

import re
from collections import Counter
from itertools import zip_longest

SAMPLE_LINES = 200
NUMBER = re.compile(r"[-+$€£]*\d[\d.,/: -]*%?")
_YEAR_OR_DATE = re.compile(r"(19|20)\d\d([-/]\d\d?([-/]\d\d?)?)?|\d\d?[./]\d\d?[./](19|20)\d\d")
_ADDRESS = re.compile(r"https?://\S+|[^@\s]+@[^@\s]+\.\w+")
_MOST_WORDS_IN_A_NAME = 4
_SORTS = ("figure", "date", "address")

Table = list[list[str]]


def has_content(cells: list[str]) -> bool:
    """A row has none if it is empty, or is the fence around a table that was copied from a chat."""
    return any(map(str.strip, cells)) and cells not in (["```"], ["```csv"])


def filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def is_like_data(text: str, *, may_be_a_date: bool) -> bool:
    if NUMBER.fullmatch(text):
        return not (may_be_a_date and _YEAR_OR_DATE.fullmatch(text))
    return _ADDRESS.fullmatch(text) is not None


def is_like_a_name(text: str) -> bool:
    is_short = len(text.split()) <= _MOST_WORDS_IN_A_NAME and not text.endswith((".", "?", "!"))
    return is_short and (not text[0].isdigit() or _YEAR_OR_DATE.fullmatch(text) is not None)


def likeness(row: list[str], below: Table) -> dict[str, bool]:
    """Whether each cell is of the kind that most are below it. Columns of plain words tell nothing."""
    found = {}
    for column, cell in enumerate(map(str.strip, row)):
        values = filled([cells[column] for cells in below if column < len(cells)])
        kinds = Counter(map(_kind, values))
        usual = next((kind for kind, count in kinds.items() if count > len(values) / 2), "")
        if cell and usual:
            found[cell] = _kind(cell) == usual
    return found


def usual_sorts(rows: Table, share: float) -> dict[int, str]:
    """Whether a column has figures, dates, addresses or words, if more than this share of it agrees."""
    found = {}
    for column, cells in enumerate(zip_longest(*rows, fillvalue="")):
        sorts = Counter(kind if kind in _SORTS else "words" for kind in map(_kind, filled(list(cells))))
        for sort, count in sorts.items():
            if count > share * sorts.total():
                found[column] = sort
    return found


def _kind(text: str) -> str:
    """It is empty for a few plain words, which could as well be a name."""
    if NUMBER.fullmatch(text):
        return "date" if _YEAR_OR_DATE.fullmatch(text) else "figure"
    if _ADDRESS.fullmatch(text):
        return "address"
    if text.endswith("?"):
        return "question"
    if len(text.split()) > _MOST_WORDS_IN_A_NAME:
        return "prose"
    return re.sub(r"\d+", "0", text) if re.search(r"\d", text) else ""  # a code, such as T-1001
