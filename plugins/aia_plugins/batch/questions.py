"""Questions with known answers, from a sheet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from string import ascii_uppercase
from typing import Any, NamedTuple

from aia import AiaError, Session, shorten

from .choices import Choices, as_data, choices_of
from .formats import cell_text
from .rows import Rows
from .sheets import Record, SheetFile, column_named

_INPUT = ("input", "question", "question_stem", "problem", "ctx", "goal", "sentence")
_TARGET = ("target", "answer", "answerKey", "correct_answer", "correct", "label", "cop")
_CONTEXT = ("context", "passage", "article")
_READINGS = {"text": "a choice's text", "0": "a position from 0", "1": "a position from 1"}


class Question(NamedTuple):
    number: int
    """From 0."""
    place: str
    input: str
    """All that is asked: any context, the question, and any choices."""
    target: str
    copy: int
    """How many questions before it are the same. Each gets an answer of its own."""
    shown: str | None = None
    """If the target is a workbook's cell, the other text that it shows, if any, or else ''."""


class Questions:
    """The questions of one file, which can be gone through again and again."""

    def __init__(self, session: Session, source: str, piped: str) -> None:
        self._rows = Rows(lambda row: row["input"])
        self._limit = session.settings["eval.limit"]
        self._unused: dict[str, None] = {}
        self._numbered = _NumberedTargets()
        sheet = SheetFile(session, source, piped, "eval")
        for record in sheet.records((*_INPUT[:2], *_TARGET[:2])):
            text, target = self._read(record, sheet.has_types)
            shown = None if record.shown is None else record.shown.get(_column(record, _TARGET) or "", "")
            self._rows.add({"place": record.place, "input": text, "target": target, "shown": shown})
        if not self._rows.count:
            raise AiaError(f"{source} has no questions.")
        self._reading = self._numbered.reading(session, source)
        if self._unused:
            session.notice(f"{source}: these columns are not sent: {shorten(', '.join(self._unused), 200)}.")

    def __len__(self) -> int:
        return min(self._rows.count, self._limit or self._rows.count)

    def __iter__(self) -> Iterator[Question]:
        for number, key, row in islice(self._rows, len(self)):
            target = row.pop("target")
            target = target if isinstance(target, str) else target[self._reading]
            yield Question(number, target=target, copy=int(key.partition("-")[2]), **row)

    def close(self) -> None:
        self._rows.close()

    def _read(self, record: Record, has_types: bool) -> tuple[str, str | dict[str, str]]:
        """What is asked, and the target. A number among choices has a letter for each way to read it."""
        record = _flattened(record)
        question = _required(record, _INPUT)
        context = _column(record, _CONTEXT)
        target_column = _column(record, _TARGET)
        choices = choices_of(record, target_column)
        used = [question, context, target_column, *(choices.columns if choices else ())]
        unused = [name for name, value in record.row.items() if name not in used and value is not None]
        self._unused.update(dict.fromkeys(unused))
        parts = [record.row[context] if context else "", record.row[question], choices and choices.listed]
        text = "\n\n".join(cell_text(part) for part in parts if part not in (None, ""))
        if choices and choices.right is not None:
            return text, ascii_uppercase[choices.right]
        target = record.row[_required(record, _TARGET)]
        if isinstance(target, list) and len(target) == 1:
            (target,) = target
        if isinstance(target, list):
            raise AiaError(f"{record.place}: the target is a list. Give one answer, or its text for a judge.")
        if choices:
            return text, self._letter(record.place, target, choices, has_types)
        _refuse_lost_choices(record, cell_text(target), unused)
        return text, cell_text(target).strip()

    def _letter(self, place: str, cell: Any, choices: Choices, has_types: bool) -> str | dict[str, str]:
        target = cell_text(cell).strip()
        position = choices.named_by(target)
        if position is None and re.fullmatch(r"\d{1,3}", target):
            return self._numbered.add(place, cell, choices, has_types)
        if position is None:
            position = choices.with_text(target)
            self._numbered.is_beside_texts |= position is not None
        if position is None:
            position = choices.named_by(target.upper())
        if position is None:
            raise AiaError(f"{place}: the target '{shorten(target)}' is none of the choices.")
        return ascii_uppercase[position]


class _NumberedTargets:
    """Among choices, `2` may be a text or a position. The whole file is read in one way that fits it all."""

    def __init__(self) -> None:
        self._fitting = set(_READINGS)
        self._differing: set[frozenset[str]] = set()
        self._usual: list[str] | None = None
        self.is_beside_texts = False
        """Whether other targets of the file are their choice's text."""

    def add(self, place: str, cell: Any, choices: Choices, has_types: bool) -> dict[str, str]:
        number = int(cell)
        positions = {"text": choices.with_text(str(cell).strip()), "0": number, "1": number - 1}
        letters = {
            reading: ascii_uppercase[position]
            for reading, position in positions.items()
            if position is not None and 0 <= position < len(choices.texts)
        }
        self._fitting &= letters.keys()
        if not self._fitting:
            raise AiaError(f"{place}: the target '{number}' is none of the choices. Give its letter.")
        self._differing |= {frozenset((a, b)) for a in letters for b in letters if letters[a] != letters[b]}
        counted_from = [] if choices.counted_from is None else [str(choices.counted_from)]
        if has_types and isinstance(cell, str):
            self._usual = ["text", *counted_from]
        else:  # a sheet's cell does not show whether it was a number or a text
            self._usual = counted_from if has_types or "text" not in self._fitting else []
        return letters

    def reading(self, session: Session, source: str) -> str:
        if self._usual is None:
            return ""
        likely = ["text", *self._usual] if self.is_beside_texts else self._usual
        usual = [each for each in likely if each in self._fitting]
        if not usual and any(pair <= self._fitting for pair in self._differing):
            readings = " or ".join(_READINGS[each] for each in sorted(self._fitting))
            raise AiaError(f"{source}: each target could be {readings}. Give the targets as letters.")
        reading = usual[0] if usual else min(self._fitting)
        if len(self._fitting) > 1 or not usual:
            session.notice(f"{source}: a target that is a number is read as {_READINGS[reading]}.")
        return reading


def _flattened(record: Record) -> Record:
    """ARC's own files have the choices inside the question."""
    question = record.row.get("question")
    if isinstance(question, dict) and "stem" in question:
        parts = {"question" if name == "stem" else name: value for name, value in question.items()}
        return record._replace(row={**record.row, **parts})
    return record


def _column(record: Record, names: Sequence[str]) -> str | None:
    """The first that the row has. JSON's null comes last, as AGIEval has it in `answer`, beside `label`."""
    columns = filter(None, (column_named(record.row, name) for name in names))
    return min(columns, key=lambda column: record.row[column] is None, default=None)


def _required(record: Record, names: Sequence[str]) -> str:
    column = _column(record, names)
    if column is None:
        columns = shorten(", ".join(record.row), 200)
        raise AiaError(f"{record.place} has no column '{names[0]}' or '{names[1]}'. It has: {columns}.")
    value = record.row[column]
    if value is None or not cell_text(value).strip():
        raise AiaError(f"{record.place}: '{column}' is empty.")
    return column


def _refuse_lost_choices(record: Record, target: str, unused: Sequence[str]) -> None:
    """A letter for a target, beside a list that is not sent, would have the bare question scored."""
    if not re.fullmatch("[A-J]", target.strip()):
        return
    for name in unused:
        data = as_data(record.row[name])
        if isinstance(data, list) and len(data) > 1:
            raise AiaError(
                f"{record.place}: the target is a letter, and '{name}' may hold its choices. "
                "Name that column 'choices', or remove it."
            )
