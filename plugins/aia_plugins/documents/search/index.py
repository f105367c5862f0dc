"""The index of one path: a SQLite file of passages, their words and their vectors."""

from __future__ import annotations

import fcntl
import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .passages import Passage
from .words import inner_words, rejoined_words, title_words

_FILE = "index-2.db"  # a new format takes a new name
_OLD_FILE = "index-1.db"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp TEXT, left_out TEXT, error TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, file BLOB, start, end, page, context, digest INTEGER
);
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, parts, title, tokenize = "porter unicode61 categories 'L* N* Co M*'"
);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS vectors (digest INTEGER, model TEXT, vector BLOB, PRIMARY KEY (digest, model));
"""
_WITH_TEXT = "passages JOIN words ON words.rowid = id"
_WITH_VECTORS = "passages LEFT JOIN vectors ON vectors.digest = passages.digest AND model = ?"


class Entry(NamedTuple):
    """What the index knows of a file."""

    stamp: str
    """Changes whenever the file must be read again."""
    left_out: str = ""
    error: str = ""


class Index:
    """Changes count once they are committed, so a kill loses only the latest."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def commit(self) -> None:
        self._db.commit()

    def entries(self) -> dict[str, Entry]:
        return {os.fsdecode(name): Entry(*rest) for name, *rest in self._db.execute("SELECT * FROM files")}

    def add(self, name: str, entry: Entry, passages: Iterable[Passage]) -> None:
        file = os.fsencode(name)
        self._db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (file, *entry))
        for passage in passages:
            text = passage.text
            digest = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
            row = self._db.execute(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)", (file, *passage[1:], digest)
            )
            parts = f"{inner_words(text)} {passage.context} {inner_words(passage.context)}"
            if passage.page:
                parts += f" {rejoined_words(text)}"
            self._db.execute(
                "INSERT INTO words (rowid, text, parts, title) VALUES (?, ?, ?, ?)",
                (row.lastrowid, text, parts, title_words(file.decode(errors="replace"), text)),
            )

    def remove(self, name: str) -> None:
        """The file's vectors stay, since its text may turn up again under another name."""
        file = [os.fsencode(name)]
        self._db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE file = ?)", file)
        self._db.execute("DELETE FROM passages WHERE file = ?", file)
        self._db.execute("DELETE FROM files WHERE name = ?", file)

    def erase(self, names: Iterable[str]) -> None:
        """As `remove`, but nothing of the files stays on the disk."""
        for name in names:
            self.remove(name)
        self.drop_unused_vectors()
        self._db.execute("INSERT INTO words (words) VALUES ('optimize')")  # until then it keeps the words
        self.commit()
        self._db.execute("VACUUM")

    def files_where(self, test: Callable[[str], bool]) -> set[str]:
        """The files that have a passage which passes the test."""
        rows = self._db.execute(f"SELECT file, text FROM {_WITH_TEXT}")
        return {os.fsdecode(file) for file, text in rows if test(text)}

    def note(self, name: str) -> str:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return os.fsdecode(row[0]) if row else ""

    def set_note(self, name: str, value: str) -> None:
        if self.note(name) != value:
            self._db.execute("REPLACE INTO notes VALUES (?, ?)", [name, os.fsencode(value)])

    def drop_unused_vectors(self) -> None:
        self._db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")

    def size(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM passages").fetchone()[0])

    def matches(self, term: str) -> list[tuple[int, float]]:
        """The passages that hold a word or a phrase, each with its BM25 score. A title counts twice."""
        query = "SELECT rowid, -bm25(words, 1, 1, 2) FROM words WHERE words MATCH ?"
        return self._db.execute(query, [f'"{term}"']).fetchall()

    def passage(self, number: int) -> tuple[str, Passage]:
        """Its file's name, and the passage."""
        query = f"SELECT file, text, start, end, page, context FROM {_WITH_TEXT} WHERE id = ?"
        file, *passage = self._db.execute(query, [number]).fetchone()
        return os.fsdecode(file), Passage(*passage)

    def without_vectors(self, model: str) -> list[int]:
        """The passages that lack a vector. Of those with the same text, it gives one."""
        query = f"SELECT id FROM {_WITH_VECTORS} WHERE model IS NULL GROUP BY passages.digest"
        return [number for (number,) in self._db.execute(query, [model])]

    def add_vectors(self, model: str, numbers: Sequence[int], vectors: Iterable[bytes]) -> None:
        rows = ((model, vector, number) for vector, number in zip(vectors, numbers, strict=True))
        self._db.executemany("INSERT INTO vectors SELECT digest, ?, ? FROM passages WHERE id = ?", rows)

    def vectors(self, model: str) -> Iterator[tuple[int, bytes]]:
        """Each passage's number, with its vector."""
        return self._db.execute(f"SELECT id, vector FROM {_WITH_VECTORS}", [model])


@contextmanager
def opened(folder: Path, while_waiting: Callable[[], None]) -> Iterator[Index]:
    """The index in a folder, which nobody else can use meanwhile."""
    with _locked(folder, while_waiting):
        os.close(os.open(folder / _FILE, os.O_CREAT | os.O_RDWR, 0o600))
        with closing(sqlite3.connect(folder / _FILE)) as db:
            db.executescript(f"PRAGMA secure_delete = ON; BEGIN; {_SCHEMA} COMMIT;")
            if (folder / _OLD_FILE).exists():
                _replace_old(db, folder)
            yield Index(db)


def exists(folder: Path) -> bool:
    return (folder / _FILE).exists()


def _replace_old(db: sqlite3.Connection, folder: Path) -> None:
    """The old format may hold keys. Only its vectors are worth keeping, since they are slow to make."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(folder / _OLD_FILE)) as old, db:
        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", old.execute("SELECT * FROM vectors"))
    for file in folder.glob(f"{_OLD_FILE}*"):
        file.unlink()


def delete(folder: Path) -> bool:
    """Whether there was an index to delete. The folder stays, since another process may wait on its lock."""
    if not folder.is_dir():
        return False
    with _locked(folder, lambda: None):
        files = list(folder.iterdir())
        for file in files:
            file.unlink()
    return bool(files)


@contextmanager
def _locked(folder: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                while_waiting()
                time.sleep(0.05)
        yield
    finally:
        os.close(lock)
