"""The rows of one run. All are read and checked first, and wait on disk so that memory stays flat."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from aia import AiaError, Session, document_suffixes, in_thread, list_files, shorten

from .fingerprint import file_digest
from .sheets import Row, sheet_suffixes

IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class Rows:
    """A copy of the rows, which a later change to their file cannot disturb."""

    def __init__(self) -> None:
        self.count = 0
        self.columns: dict[str, None] = {}
        """Every column, in the order that they came."""
        self._hash = hashlib.sha256()
        self._database = sqlite3.connect("")  # a private file that goes with the process
        self._database.execute("CREATE TABLE rows (number INTEGER PRIMARY KEY, row TEXT)")

    def add(self, row: Row) -> None:
        text = json.dumps(row)
        self._database.execute("INSERT INTO rows VALUES (?, ?)", (self.count, text))
        self._hash.update(text.encode())
        self.columns.update(dict.fromkeys(row))
        self.count += 1

    def add_file(self, name: str) -> None:
        """A file as a row. Its content is read when its turn comes, and counts toward the digest now."""
        self.add({"file": name})
        self._hash.update(file_digest(name).encode())

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        for index, text in self._database.execute("SELECT number, row FROM rows ORDER BY number"):
            yield index, json.loads(text)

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
