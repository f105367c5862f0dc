"""The last entries typed, in a file that several chats can share.

A line of the file is an entry as typed. One that has several lines or a paste is a JSON object,
so that recalled data is still data.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from aia import Line, data_dir

ENTRIES = 50
_MARK = '{"text": '


def load(path: Path) -> list[Line]:
    try:
        return [_parse(row) for row in _rows(path.read_bytes())[-ENTRIES:]]
    except FileNotFoundError:
        return []


def append(path: Path, line: Line) -> None:
    """Adds an entry. Only AIA's own file is cut short: one that the user named may hold anything."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not path.is_file():
            return
        os.fchmod(file.fileno(), 0o600)
        data = file.read()
        row = _format(line)
        rows = _rows(data)
        if rows[-1:] == [row]:
            return
        line_open = data and not data.endswith(b"\n")
        file.write(_bytes(["", row] if line_open else [row]))
        file.flush()  # a full disk shows here, before anything is overwritten
        if len(rows) >= ENTRIES and path == data_dir() / "history":
            file.seek(0)
            file.write(_bytes([*rows, row][-ENTRIES:]))
            file.truncate()


def erase(path: Path, messages: Collection[str]) -> int:
    """Takes out the entries that became these messages, and counts those that stay."""
    if not path.is_file():
        return 0
    with path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        rows = file.read().splitlines(keepends=True)
        kept = [row for row in rows if not any(_became(_parse(each).text, messages) for each in _rows(row))]
        if kept != rows:
            file.seek(0)
            file.writelines(kept)
            file.truncate()
    return len(kept)


def _became(entry: str, messages: Collection[str]) -> bool:
    """A message has lost its directive, as in `/verify TEXT`, and may have gained paragraphs around it."""
    words = re.sub(r"^/\S*", "", entry).strip()
    return bool(words) and any(f"\n\n{words}\n\n" in f"\n\n{text.strip()}\n\n" for text in messages)


def _bytes(rows: list[str]) -> bytes:
    return "".join(f"{row}\n" for row in rows).encode(errors="replace")


def _rows(data: bytes) -> list[str]:
    return [row.decode("utf-8-sig", errors="replace") for row in data.splitlines() if row.strip()]


def _format(line: Line) -> str:
    plain = line.text.isprintable() and not line.pasted and not line.text.startswith(_MARK)
    return line.text if plain else json.dumps({"text": line.text, "pasted": line.pasted})


def _parse(row: str) -> Line:
    if row.startswith(_MARK):
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(row)
            return Line(str(entry["text"]), pasted=tuple((int(a), int(b)) for a, b in entry["pasted"]))
    return Line(row)
