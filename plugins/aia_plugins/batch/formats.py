"""A row's result as a line of JSON, or as a record of a sheet."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

_NUMBER = re.compile(r"[+-][$€£]?(\d+([,.'’\s]\d{3})*([.,]\d*)?|\.\d+)([eE][+-]?\d+)?(\s?[%$€£])?")
_ACCOUNTS = ("error", "cost", "input_tokens", "output_tokens")


class Form(NamedTuple):
    """How a table is saved, so that its results can open as it did."""

    delimiter: str = ","
    encoding: str = "utf-8"
    has_mark: bool = False
    """Whether it starts with a byte-order mark."""


def table_form(source: Form, suffix: str) -> Form:
    delimiter = "\t" if suffix == ".tsv" else source.delimiter
    # Excel splits UTF-16 only at tabs.
    return Form(delimiter, source.encoding if delimiter == "\t" else "utf-8", source.has_mark)


def cell_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class JsonLines:
    """Every field of a result."""

    def header(self) -> str:
        return ""

    def record(self, result: dict[str, Any]) -> str:
        return json.dumps(result) + "\n"


class Table:
    """A result's index, input, schema fields, answer, error and cost, each in a column."""

    def __init__(
        self, delimiter: str, inputs: Iterable[str], fields: Sequence[str], notes: Sequence[str] = ()
    ) -> None:
        """`notes` are the fields that a mode adds to a result."""
        self._delimiter = delimiter
        self._inputs = list(inputs)
        self._fields = fields
        self._last = [*notes, *_ACCOUNTS]

    @property
    def names(self) -> list[str]:
        own = ["json" if self._fields else "answer", *self._last]
        fields = _apart(self._fields, ["index", *own], "answer.")
        inputs = _apart(self._inputs, ["index", *own, *fields], "input.")
        return ["index", *inputs, *fields, *own]

    def values(self, result: dict[str, Any]) -> list[Any]:
        data = _data(result["answer"]) if self._fields else {}
        usage = result["usage"] or {}
        return [
            result["index"],
            *map(result["input"].get, self._inputs),
            *map(data.get, self._fields),
            result["answer"],
            *map({**result, **usage}.get, self._last),
        ]

    def header(self) -> str:
        return self._line(self.names)

    def record(self, result: dict[str, Any]) -> str:
        return self._line(self.values(result))

    def _line(self, values: Iterable[Any]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerow(map(_cell, values))
        return text.getvalue()


def _apart(names: Sequence[str], taken: Sequence[str], prefix: str) -> list[str]:
    """The names, with a prefix on any that another column has."""
    folded = {name.casefold() for name in taken}
    in_use = folded | {name.casefold() for name in names}

    def prefixed(name: str) -> str:
        return prefixed(prefix + name) if name.casefold() in in_use else name

    return [prefixed(name) if name.casefold() in folded else name for name in names]


def _data(answer: str | None) -> dict[str, Any]:
    """The answer's object. A crew with no consensus gives several, which stay in the `json` column."""
    try:
        data = json.loads(answer or "")
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def _cell(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets a quote in front."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    start = value.strip()
    is_formula = start.startswith(("=", "+", "-", "@")) and start != "-" and not _NUMBER.fullmatch(start)
    return f"'{value}" if is_formula else value
