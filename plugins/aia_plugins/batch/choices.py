"""A question's choices, in the shapes that public sets and their exported sheets have."""

from __future__ import annotations

import ast
import json
import re
from itertools import takewhile
from string import ascii_uppercase
from typing import Any, NamedTuple

from aia import AiaError, shorten

from .formats import cell_text
from .headers import column_key
from .sheets import Record

_IN_ONE_CELL = ("choices", "options", "endings", "answer_choices", "mc1_targets", "target_scores")
_ONE_OF_SEVERAL = re.compile(r"(?:(?:option|choice|answer|ending|sol|opt?)_?([a-z]|\d\d?)|([a-z]))")
_DISTRACTOR = re.compile(r"(?:distractor|incorrect_answer|wrong_answer)_?\d")
_PYTHON_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_PARTS = re.compile(rf"""({_PYTHON_STRING}|[\d.]+)(\s+(?=['"\d-]))?|array\(|,\s*dtype=[^)]*\)|\)""")
_OWN_LABEL = re.compile(r"(?s)\(?([A-Za-z])(?: ?\)|[.:] ) ?(.+)")


class Choices(NamedTuple):
    """The choices of one question, in their order."""

    texts: list[str]
    columns: list[str]
    """Those that they came from."""
    labels: list[str]
    """What the file calls each, if it does. The model always sees letters."""
    counted_from: int | None = 0
    """What a position starts from, unless the targets show otherwise. `None` if there is no custom."""
    right: int | None = None
    """The right one's position, if it is marked among them."""

    @property
    def listed(self) -> str:
        return "\n".join(map("{}. {}".format, ascii_uppercase, self.texts))

    def named_by(self, target: str) -> int | None:
        """The position that a label or a letter stands for."""
        name = re.sub(r"(?i)^(?:option|choice)[ _]?(?=[a-z]$)", "", target).strip("()")
        for names in (self.labels, list(ascii_uppercase[: len(self.texts)])):
            if name in names:
                return names.index(name)
        return None

    def with_text(self, target: str) -> int | None:
        texts = [text.strip() for text in self.texts]
        return texts.index(target) if target in texts else None


def choices_of(record: Record, target_column: str | None) -> Choices | None:
    """Raises for choices that are there and cannot be told apart."""
    columns = {column_key(name): name for name in record.row if name != target_column}
    name = next((columns[key] for key in _IN_ONE_CELL if key in columns), None)
    if name and record.row[name] not in (None, "", "[]", [], "{}", {}):
        found = _in_one_cell(record.row[name], name)
        if not found:
            raise AiaError(
                f"{record.place}: cannot tell the choices apart in '{shorten(cell_text(record.row[name]))}'. "
                'Write them as ["this", "that"], or in columns named A, B and so on.'
            )
    else:
        found = _in_columns(record, columns) or _among_distractors(record, columns, target_column)
    if found and len(found.texts) > len(ascii_uppercase):
        raise AiaError(f"{record.place} has more choices than there are letters.")
    return found


def as_data(cell: Any) -> Any:
    """The list or mapping that a cell spells out, as JSON, Python or numpy print one. Or else the cell."""
    if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{"))):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        # numpy puts no comma between items, and Python would join such strings into one.
        python = _NUMPY_PARTS.sub(_mended, cell)
    try:
        return ast.literal_eval(python.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _mended(part: re.Match[str]) -> str:
    return (part[1] or "") + ("," if part[2] else "")


def _in_one_cell(cell: Any, column: str) -> Choices | None:
    data = as_data(cell)
    if isinstance(data, str):
        splits = [] if data.lstrip().startswith(("[", "{")) else [data.strip().split(sign) for sign in "\n|;"]
        data = next(([text.strip() for text in parts] for parts in splits if len(parts) > 1), None)
    labels: list[Any] = []
    marks: list[Any] = []
    if isinstance(data, list) and all(isinstance(each, dict) and "text" in each for each in data):
        labels, data = [each.get("label", "") for each in data], [each["text"] for each in data]
    elif isinstance(data, dict) and "text" in data:
        labels, data = data.get("label", []), data["text"]
    elif isinstance(data, dict) and "choices" in data:
        marks, data = data.get("labels", []), data["choices"]
    elif isinstance(data, dict) and column_key(column).endswith(("_targets", "_scores")):
        marks, data = list(data.values()), list(data)
    elif isinstance(data, dict):
        labels, data = list(data), list(data.values())
    if not all(isinstance(each, list) for each in (data, labels, marks)) or len(data) < 2:
        return None
    if len(labels) not in (0, len(data)) or len(marks) not in (0, len(data)):
        return None
    texts = _without_own_letters(list(map(cell_text, data)))
    if marks.count(1) != 1:
        return Choices(texts, [column], list(map(cell_text, labels)))
    return _in_no_telling_order(texts, [column], texts[marks.index(1)])


def _without_own_letters(texts: list[str]) -> list[str]:
    found = [each for each in map(_OWN_LABEL.fullmatch, texts) if each]
    are_lettered = "".join(each[1].upper() for each in found) == ascii_uppercase[: len(texts)]
    return [each[2] for each in found] if are_lettered else texts


def _in_columns(record: Record, columns: dict[str, str]) -> Choices | None:
    marks = {
        found[1] or found[2]: name
        for key, name in columns.items()
        if (found := _ONE_OF_SEVERAL.fullmatch(key))
    }
    numbers = list(map(str, range(len(ascii_uppercase) + 2)))
    for series, counted_from in ((ascii_uppercase.lower(), None), (numbers, 0), (numbers[1:], 1)):
        names = [marks[mark] for mark in takewhile(marks.__contains__, series)]
        texts = ["" if record.row[name] is None else cell_text(record.row[name]) for name in names]
        while texts and not texts[-1].strip():  # a question with fewer choices than the sheet has room for
            texts.pop()
        if len(names) > 1:
            return Choices(texts, names, [], counted_from) if texts else None
    return None


def _among_distractors(record: Record, columns: dict[str, str], target_column: str | None) -> Choices | None:
    names = [name for key, name in columns.items() if _DISTRACTOR.fullmatch(key)]
    if not (names and target_column):
        return None
    right, *wrong = (cell_text(record.row[name] or "").strip() for name in [target_column, *names])
    return _in_no_telling_order([right, *filter(None, wrong)], names, right)


def _in_no_telling_order(texts: list[str], columns: list[str], right: str) -> Choices:
    """Such sets put the right choice first, so that a model that always says A would score 100%."""
    import random

    random.Random("\n".join(texts)).shuffle(texts)
    return Choices(texts, columns, [], right=texts.index(right))
