"""Stops a run where a row could be lost as a header, or a header or another table be run as rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, groupby, islice

from aia import AiaError, shorten

from .cells import (
    NUMBER,
    SAMPLE_LINES,
    Table,
    filled,
    has_content,
    is_like_a_name,
    is_like_data,
    likeness,
    usual_sorts,
)

WAY_TO_TELL = "--header N says which row is the header, and 0 that there is none."
_CONVINCING_CELLS = 5

NumberedRows = Iterator[tuple[int, list[str]]]


def of_one_table(rows: NumberedRows, header: list[str], label: str) -> NumberedRows:
    """The filled rows below a header. Raises where another table seems to start."""
    above: Table = []
    follows_a_gap = False
    for is_filled, block in groupby(rows, lambda row: has_content(row[1])):
        if is_filled:
            start = list(islice(block, SAMPLE_LINES))
            sample = [cells for _, cells in start if cells != header]
            if follows_a_gap and (first := _later_header(sample, header) or _unlike_start(sample, above)):
                raise _another_table(first, next(n for n, cells in start if cells is first), label)
            above = (above + sample)[:SAMPLE_LINES]
            rest = block  # noqa: B031, since it goes on where the start ends
            yield from _unbroken(chain(start, rest), header, label)
        follows_a_gap = not is_filled


def _unbroken(block: NumberedRows, header: list[str], label: str) -> NumberedRows:
    """A line break in a cell with no quotes leaves two lines that together have one row's cells."""
    names = set(filled(header))
    above: list[str] = []
    for number, cells in block:
        if len(names.intersection(cells)) > 1 and _moves_a_name(cells, header):
            raise _another_table(cells, number, label)
        is_its_rest = len(cells) < len(header) == len(above) + len(cells) - 1
        if is_its_rest and False in likeness(cells[:1], [above]).values():
            raise AiaError(
                f"{label}, line {number} looks like the rest of the row above. "
                "Put quotes around a cell that holds a line break, or remove the line."
            )
        yield number, cells
        above = cells


def _another_table(first: list[str], number: int, label: str) -> AiaError:
    return AiaError(
        f"{label}: another table seems to start at '{shorten(filled(first)[0])}', in row {number}. "
        "Keep one table, or remove any empty row above that if it is the same one. "
        "--header N runs the last table, given its header's row."
    )


def _moves_a_name(cells: list[str], header: list[str]) -> bool:
    """Whether it has the header's own names in another order."""
    return sorted(filled(cells)) == sorted(filled(header)) and filled(cells) != filled(header)


def _later_header(block: Table, header: list[str]) -> list[str] | None:
    """Its first row of several cells, or a wider one below lines such as `Name: | Ann`."""
    rows = list(dropwhile(lambda cells: len(filled(cells)) == 1, block))  # past titles
    past_fields = list(dropwhile(lambda cells: len(filled(cells)) <= 2, rows))
    for first, *below in filter(None, (rows, past_fields)):
        if _are_names_over_figures(first, below) or _heads_other_text(first, below, header):
            return first
    return None


def _unlike_start(block: Table, above: Table) -> list[str] | None:
    """Its first row, if its columns hold other sorts of values. Lines of totals change only one."""
    rows = [cells for cells in block if len(filled(cells)) > 1]
    if len(rows) < 2 or len(above) < 2:
        return None
    before, after = usual_sorts(above, 0.8), usual_sorts(rows, 0.5)
    changes = [before[column] != after[column] for column in before.keys() & after.keys()]
    starts_with_names = all(is_like_a_name(name) and not re.search(r"\d", name) for name in filled(rows[0]))
    is_mostly_other = sum(changes) > max(1, len(changes) / 2)
    return rows[0] if is_mostly_other or (starts_with_names and any(changes)) else None


def _heads_other_text(first: list[str], rows: Table, header: list[str]) -> bool:
    """Whether names stand over sentences or codes, or over a block that is narrower than the table."""
    names = filled(first)
    if not rows or not all(is_like_a_name(name) and not re.search(r"\d", name) for name in names):
        return False
    is_narrower = all(len(filled(cells)) <= len(names) < len(filled(header)) for cells in rows)
    return is_narrower or _stands_apart(first, rows)


def _stands_apart(row: list[str], below: Table) -> bool:
    """Whether it is unlike enough cells below it, and like none."""
    alike = likeness(row, below)
    return not any(alike.values()) and len(alike) * len(below) >= _CONVINCING_CELLS


def refuse_second_tier(rows: Table, label: str) -> None:
    """Units, more names or the true header stand over figures, and are unlike the rows in another way too."""
    if len(rows) < 4:
        return
    _, second, *below = rows
    columns = zip(second, *below, strict=False)
    lacks_a_cell = any(not cell.strip() and all(map(str.strip, cells)) for cell, *cells in columns)
    if _are_names_over_figures(second, below) and (lacks_a_cell or _stands_apart(second, below)):
        raise AiaError(
            f"{label}: the row with '{shorten(filled(second)[0])}' looks like the header, or a part of it "
            f"such as its units, which belongs in the names above. {WAY_TO_TELL}"
        )


def _are_names_over_figures(first: list[str], rows: Table) -> bool:
    if any(is_like_data(name, may_be_a_date=True) for name in filled(first)):
        return False
    columns = ([cell.strip() for cell in column] for column in zip(first, *rows, strict=False))
    return any(
        name and not NUMBER.fullmatch(name) and filled(cells) and all(map(NUMBER.fullmatch, filled(cells)))
        for name, *cells in columns
    )


def refuse_data_for_header(rows: Table, label: str) -> None:
    names = filled(rows[0])
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:  # as pandas names them
        return
    may_ask = _names_its_first_column(rows)  # a survey's questions are sentences
    alike = likeness(rows[0], rows[1:])
    like_values = set(alike) if all(alike.values()) and not may_ask else set()
    if len(alike) < 2 or any(alike.values()):  # or else several names show that it is a header
        like_values |= _names_among_values(rows)
    for column, name in enumerate(names):
        is_sentence = len(name.split()) > 2 and name.endswith((".", "!"))
        may_be_a_date = column > 0 or not rows[0][0].strip()
        if (
            name in like_values
            or (is_sentence and not may_ask)
            or is_like_data(name, may_be_a_date=may_be_a_date)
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
    is_a_name = re.fullmatch(r"\D+", name) and is_like_a_name(name)
    return bool(is_a_name and len(below) > 1 and all(cell[:1].isdigit() for cell in below))


def refuse_two_tables(rows: Table, label: str) -> None:
    """A legend or a summary beside the table would be sent as part of the rows that it is level with."""
    header, *below = rows
    for gap in range(1, len(header) - 1):
        if any(filled(cells[gap : gap + 1]) for cells in rows) or not header[gap + 1].strip():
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
    shape = "".join("x" if filled(cells) else " " for cells in block).rstrip()
    return 0 if " " in shape else len(shape)
