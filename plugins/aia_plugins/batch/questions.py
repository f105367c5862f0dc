"""Questions with known answers, from a sheet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from string import ascii_uppercase
from typing import NamedTuple

from aia import AiaError, Session, shorten

from .choice_targets import ChoiceTargets, Target
from .choices import as_data, choices_of
from .formats import cell_text
from .rows import Rows
from .sheets import Record, SheetFile, column_named

_QUESTION = ("questions", "question_text", "question_stem")
_INPUT = ("input", "question", *_QUESTION, "problem", "ctx", "goal", "sentence")
_CORRECT = ("correct_answer", "correctAnswer", "correct_choice", "correct_option", "correct")
_TARGET = ("target", "answer", "answerKey", *_CORRECT, "label", "cop")
_CONTEXT = ("context", "passage", "article")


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
        self._targets = ChoiceTargets()
        sheet = SheetFile(session, source, piped, "eval")
        for record in sheet.records((*_INPUT[:2], *_TARGET[:2]), "shown"):
            text, target = self._read(record, sheet.has_types)
            shown = None if record.shown is None else record.shown.get(_column(record, _TARGET) or "", "")
            self._rows.add({"place": record.place, "input": text, "target": target, "shown": shown})
        if not self._rows.count:
            raise AiaError(f"{source} has no questions.")
        self._targets.settle(session, source)
        if self._unused:
            session.notice(f"{source}: these columns are not sent: {shorten(', '.join(self._unused), 200)}.")

    def __len__(self) -> int:
        return min(self._rows.count, self._limit or self._rows.count)

    def __iter__(self) -> Iterator[Question]:
        for number, key, row in islice(self._rows, len(self)):
            target = self._targets.letter(row.pop("target"))
            yield Question(number, target=target, copy=int(key.partition("-")[2]), **row)

    def close(self) -> None:
        self._rows.close()

    def _read(self, record: Record, has_types: bool) -> tuple[str, Target]:
        """What is asked, and the target."""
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
            return text, self._targets.add(record.place, target, choices, has_types)
        _refuse_lost_choices(record, cell_text(target), unused)
        return text, cell_text(target).strip()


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
