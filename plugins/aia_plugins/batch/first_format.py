"""Journals and kept answers from version 0.2.0, which knew a row by its number and kept no tool's result."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .fingerprint import ONLY_IN_FAILURES, Fingerprint
from .formats import JsonLines, Table
from .journal import Journal
from .rows import Rows

_ROWS = "the rows"
_SOURCE_OF_TOOLS = re.compile(r"--tools|--mcp|mcp_servers|--workspace")


def is_in_use(journal: Journal) -> bool:
    return _ROWS in (journal.get("fingerprint") or ())


def differences(journal: Journal, fingerprint: Fingerprint, rows: Rows) -> list[str]:
    earlier = journal.get("fingerprint")
    changed = {name for name, _ in earlier.items() ^ {**fingerprint.first_form, _ROWS: rows.digest}.items()}
    # A sheet's rows are stored, and so can be matched. What a file held is not.
    return sorted(changed - set(ONLY_IN_FAILURES) - (set() if rows.are_files else {_ROWS}))


def is_unedited(journal: Journal, path: Path, rows: Rows) -> bool:
    """Whether the file is the start of the results. Quotes aside, since negative amounts got one then."""
    form: JsonLines | Table = JsonLines()
    if delimiter := {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower()):
        stored = {name: None for result in _results(journal) for name in result["input"]}
        columns = rows.columns if _has_same_rows(journal, rows) else stored
        form = Table(delimiter, columns, journal.get("fields") or ())
    text = form.header() + "".join(map(form.record, _results(journal)))
    expected = text.encode(errors="backslashreplace")
    return expected.translate(None, b"'\"").startswith(path.read_bytes().translate(None, b"'\""))


def convert(journal: Journal, rows: Rows) -> None:
    """Puts each result under its row's key. Where there were tools, any row that began may have used one."""
    had_tools = any(map(_SOURCE_OF_TOOLS.fullmatch, journal.get("fingerprint")))
    keys = {row.number: row.key for row in rows} if _has_same_rows(journal, rows) else {}
    copies: Counter[str] = Counter()
    for result in list(_results(journal)):
        number, row = result.pop("index"), result.pop("input")
        content = "changed" if rows.are_files else rows.content(row)
        key = keys.setdefault(number, f"{content}-{copies[content]}")
        copies[content] += 1
        journal.put(key, result)
        has_begun = not result["error"] or result["usage"] is None or result["usage"]["total_tokens"]
        if had_tools and has_begun and result["answers"]:
            journal.note_change(key, tool_called(journal, number) or "a tool")
    for (number,) in journal.run("SELECT DISTINCT entry FROM replies").fetchall():
        if tool := tool_called(journal, number):
            journal.note_change(keys.get(number, f"gone-{number}"), tool)
    for key in keys.values():
        journal.run("INSERT OR IGNORE INTO known_rows VALUES (?)", key)
    journal.run("DELETE FROM entries WHERE key < ''")
    journal.run("DELETE FROM replies")


def adopt_answer(journal: Journal, first_key: str, key: str, max_tokens: list[int | None]) -> None:
    """Moves a kept answer to today's key, which from then on also tells its server and its files."""
    if first_key == key or key in journal:
        return
    if answer := journal.get(first_key):
        with journal.at_once():
            journal.put(key, {**answer, "max_tokens": max_tokens, "output_tokens": None})
            journal.forget(first_key)
    elif tool := tool_called(journal, first_key):
        with journal.at_once():
            journal.note_change(key, tool)
            journal.run("DELETE FROM replies WHERE entry = ?", first_key)


def tool_called(journal: Journal, entry: int | str) -> str | None:
    """A tool that a half-done conversation called."""
    for (value,) in journal.run("SELECT value FROM replies WHERE entry = ?", entry).fetchall():
        for chunk in json.loads(value)["chunks"]:
            if isinstance(chunk, list) and chunk[0] == "ToolCall":
                return str(chunk[2])
    return None


def has_been_used(journal: Journal) -> bool:
    """Whether that version has ever written to it."""
    return journal.run("SELECT 1 FROM sqlite_master WHERE name = 'replies'").fetchone() is not None


def _has_same_rows(journal: Journal, rows: Rows) -> bool:
    return bool(journal.get("fingerprint")[_ROWS] == rows.digest)


def _results(journal: Journal) -> Iterator[dict[str, Any]]:
    """SQLite sorts every number before any text."""
    for (value,) in journal.run("SELECT value FROM entries WHERE key < '' ORDER BY key"):
        yield json.loads(value)
