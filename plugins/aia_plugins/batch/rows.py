"""The rows of one run. All are read and checked first, and wait on disk so that memory stays flat."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from aia import AiaError, Session, document_suffixes, in_thread, list_files, shorten

from .fingerprint import digest, file_digest
from .new_workbook import Figure
from .sheets import Row, sheet_suffixes

IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class KeyedRow(NamedTuple):
    number: int
    key: str
    """A digest of what it sends, a dash, and how many rows before it send the same."""
    cells: Row


class Rows:
    """A copy of the rows, which a later change to their file cannot disturb."""

    def __init__(self, what_is_sent: Callable[[Row], Any], *, are_files: bool = False) -> None:
        self.count = 0
        self.columns: dict[str, None] = {}
        """Every column, in the order that they came."""
        self.are_files = are_files
        self._what_is_sent = what_is_sent
        self._hash = hashlib.sha256()
        self._database = sqlite3.connect("")  # a private file that goes with the process
        columns = "number INTEGER PRIMARY KEY, content, copy, row, written"
        self._database.execute(f"CREATE TABLE rows ({columns}, UNIQUE (content, copy))")

    def add(self, row: Row, written: Row | None = None) -> None:
        """A file's content is read when its turn comes, and counts toward its key now."""
        text = json.dumps(row)
        held = file_digest(row["file"]) if self.are_files else ""
        fields = {"number": self.count, "content": self.content(row, held), "row": text}
        self._database.execute(
            "INSERT INTO rows SELECT :number, :content, coalesce(max(copy) + 1, 0), :row, :written "
            "FROM rows WHERE content = :content",
            {**fields, "written": json.dumps(written) if written else None},
        )
        self._hash.update((text + held).encode())
        self.columns.update(dict.fromkeys(row))
        self.count += 1

    def content(self, row: Row, held: str = "") -> str:
        return digest([self._what_is_sent(row), held])[:32]

    @property
    def digest(self) -> str:
        """Of all the rows, by which version 0.2.0 knew them."""
        return self._hash.hexdigest()

    def __iter__(self) -> Iterator[KeyedRow]:
        return self.starting_at(0)

    def starting_at(self, start: int, *, for_a_table: bool = False) -> Iterator[KeyedRow]:
        found = self._database.execute("SELECT * FROM rows WHERE number >= ? ORDER BY number", (start,))
        for number, content, copy, text, written in found:
            cells = json.loads(text)
            for name, cell in json.loads(written).items() if written and for_a_table else ():
                cells[name] = cell if isinstance(cell, str) else Figure(*cell)
            yield KeyedRow(number, f"{content}-{copy}", cells)

    def __contains__(self, key: str) -> bool:
        content, _, copy = key.partition("-")
        found = self._database.execute(
            "SELECT 1 FROM rows WHERE (content, copy) = (?, ?)", (content, int(copy))
        )
        return found.fetchone() is not None

    def close(self) -> None:
        self._database.close()


def is_sheet(session: Session, source: str) -> bool:
    """Whether the source is one file of rows, and not a folder or a glob. Raises if it is neither."""
    if os.path.isdir(source):
        return False
    is_known = source.lower().endswith(sheet_suffixes(session)) or source.startswith("/dev/")
    if os.path.isfile(source) and not is_known:
        raise AiaError(
            f"{source} is no .csv, .tsv, .jsonl or .xlsx file. Save the rows as one of those. "
            "To run over files, name their folder, or put quotes around a pattern, as in '*.md'."
        )
    return os.path.exists(source) or not set(source) & set("*?[")


async def files_in(session: Session, source: str, own: Collection[str]) -> Iterable[str]:
    """The files of a folder or a glob, less the run's `own`, which are given by their real paths."""
    readable = (*IMAGES, ".pdf", *document_suffixes(session))
    folder = source if os.path.isdir(source) else ""
    pattern = "**" if folder else os.path.expanduser(source)
    listing = await in_thread(lambda: list_files(Path(folder), pattern, documents=readable))
    if not listing.files:
        raise AiaError(f"There are no files in '{shorten(source, 200)}'. {listing.notice}".strip())
    if listing.notice:
        session.notice(listing.notice)
    names = (os.path.normpath(os.path.join(folder, name)) for name in listing.files)
    return (name for name in names if os.path.realpath(name) not in own)
