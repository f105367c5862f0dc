"""A row's result as a line of JSON, or as a record of a sheet."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_ACCOUNTS = ("error", "cost", "input_tokens", "output_tokens")


class JsonLines:
    """Every field of a result."""

    def header(self) -> str:
        return ""

    def record(self, result: dict[str, Any]) -> str:
        return json.dumps(result) + "\n"


class Table:
    """A result's index, input, schema fields, answer, error and cost, each in a column."""

    def __init__(self, delimiter: str, inputs: Iterable[str], fields: Sequence[str]) -> None:
        self._delimiter = delimiter
        self._inputs = list(inputs)
        self._fields = fields

    def header(self) -> str:
        own = ["json" if self._fields else "answer", *_ACCOUNTS]
        fields = _apart(self._fields, ["index", *own], "answer.")
        inputs = _apart(self._inputs, ["index", *own, *fields], "input.")
        return self._line(["index", *inputs, *fields, *own])

    def record(self, result: dict[str, Any]) -> str:
        data = _data(result["answer"]) if self._fields else {}
        usage = result["usage"] or {}
        return self._line(
            [
                result["index"],
                *map(result["input"].get, self._inputs),
                *map(data.get, self._fields),
                result["answer"],
                *map({**result, **usage}.get, _ACCOUNTS),
            ]
        )

    def _line(self, values: Iterable[Any]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerow(map(_cell, values))
        return text.getvalue()


def _apart(names: Sequence[str], taken: Sequence[str], prefix: str) -> list[str]:
    """The names, with a prefix on any that another column has."""
    folded = {name.casefold() for name in taken}
    return [prefix + name if name.casefold() in folded else name for name in names]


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
    start = value.lstrip()
    is_formula = start.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(start.rstrip())
    return f"'{value}" if is_formula else value
