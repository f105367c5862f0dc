"""Questions with known answers, from a sheet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from string import ascii_uppercase
from typing import Any, NamedTuple

from aia import AiaError, Session, shorten

from .rows import Rows
from .sheets import Record, cell_text, column_named, read_sheet

_INPUT = ("input", "question")
_TARGET = ("target", "answer")


class Question(NamedTuple):
    number: int
    """From 0."""
    place: str
    input: str
    target: str
    copy: int
    """How many questions before it are the same. Each gets an answer of its own."""


class Questions:
    """The questions of one file, which can be gone through again and again."""

    def __init__(self, session: Session, source: str, piped: str) -> None:
        self._rows = Rows()
        seen: Counter[int] = Counter()
        records = read_sheet(session, source, (*_INPUT, *_TARGET), piped)
        for record in islice(records, session.settings["eval.limit"]):
            text, target = _with_choices(record, _cell(record, _INPUT), _cell(record, _TARGET))
            self._rows.add({"place": record.place, "input": text, "target": target, "copy": seen[hash(text)]})
            seen[hash(text)] += 1
        if not self._rows.count:
            raise AiaError(f"{source} has no questions.")

    def __len__(self) -> int:
        return self._rows.count

    def __iter__(self) -> Iterator[Question]:
        return (Question(number, **row) for number, row in self._rows)

    def close(self) -> None:
        self._rows.close()


def _cell(record: Record, names: tuple[str, str]) -> Any:
    column = column_named(record.row, names[0]) or column_named(record.row, names[1])
    if column is None:
        columns = shorten(", ".join(record.row), 200)
        raise AiaError(f"{record.place} has no column '{names[0]}' or '{names[1]}'. It has: {columns}.")
    value = record.row[column]
    if value is None or not cell_text(value).strip():
        raise AiaError(f"{record.place}: '{column}' is empty.")
    return value


def _with_choices(record: Record, text: Any, target: Any) -> tuple[str, str]:
    """A list of `choices` follows the question under letters. A whole number then counts them from 0."""
    choices = record.row.get(column_named(record.row, "choices") or "")
    if isinstance(target, list):
        raise AiaError(f"{record.place}: the target is a list. Give one answer, or its text for a judge.")
    if not isinstance(choices, list):
        return cell_text(text), cell_text(target).strip()
    if len(choices) > len(ascii_uppercase):
        raise AiaError(f"{record.place} has more choices than there are letters.")
    lettered = dict(zip(ascii_uppercase, map(cell_text, choices), strict=False))
    letters = {choice: letter for letter, choice in lettered.items()} | {
        letter: letter for letter in lettered
    }
    if type(target) is int and 0 <= target < len(choices):
        target = ascii_uppercase[target]
    if cell_text(target) not in letters:
        raise AiaError(f"{record.place}: the target '{shorten(cell_text(target))}' is none of the choices.")
    listed = [f"{letter}. {choice}" for letter, choice in lettered.items()]
    return "\n".join([cell_text(text), "", *listed]), letters[cell_text(target)]
