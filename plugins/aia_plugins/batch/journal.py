"""Results by key, each on disk before the next begins, so that a kill loses only the work under way."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aia import AiaError, Session, redacted

_WAIT_SECONDS = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS steps (key TEXT NOT NULL, value TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS steps_by_key ON steps (key);
CREATE TABLE IF NOT EXISTS changes (key TEXT PRIMARY KEY, tool TEXT NOT NULL, is_accounted_for);
CREATE TABLE IF NOT EXISTS known_rows (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Journal:
    """JSON values by name, with no known key in them. With no path, it lasts only as long as the run."""

    def __init__(self, session: Session, path: Path | None, *, exclusive: bool = False) -> None:
        self.lasts = path is not None
        self._session = session
        self._name = str(path or "a temporary file")
        try:
            if path:  # SQLite gives its log the mode of this file
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            wait = 0 if exclusive else _WAIT_SECONDS
            self._database = sqlite3.connect(path or "", timeout=wait, isolation_level=None)
            if exclusive:
                self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._database.execute(f"PRAGMA journal_mode = {'WAL' if path else 'MEMORY'}")
            self._database.execute("PRAGMA synchronous = NORMAL")
            self._database.execute("PRAGMA secure_delete = ON")
            self._database.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise self._trouble(error) from None

    def get(self, key: str) -> Any:
        """The value, or `None`."""
        found = self.run("SELECT value FROM entries WHERE key = ?", key).fetchone()
        return json.loads(found[0]) if found else None

    def __contains__(self, key: str) -> bool:
        return self.run("SELECT 1 FROM entries WHERE key = ?", key).fetchone() is not None

    def put(self, key: str, value: Any) -> None:
        self.run("INSERT OR REPLACE INTO entries VALUES (?, ?)", key, self._stored(value))

    def forget(self, key: str) -> None:
        self.run("DELETE FROM entries WHERE key = ?", key)

    def answered_rows(self) -> Iterator[str]:
        """Their keys."""
        found = self.run("SELECT key FROM entries WHERE json_type(value, '$.error') = 'null'")
        return (key for (key,) in found)

    def forget_failures(self) -> None:
        self.run("DELETE FROM entries WHERE json_extract(value, '$.error') IS NOT NULL")

    def forget_answers(self) -> None:
        """What the rows have changed stays on record."""
        self.run("DELETE FROM steps")
        self.run("DELETE FROM entries")

    def steps(self, key: str) -> list[Any]:
        """What has happened so far in a conversation that has no answer yet."""
        found = self.run("SELECT value FROM steps WHERE key = ? ORDER BY rowid", key)
        return [json.loads(value) for (value,) in found]

    def add_step(self, key: str, step: Any) -> None:
        self.run("INSERT INTO steps VALUES (?, ?)", key, self._stored(step))

    def replace_steps(self, key: str, steps: Iterable[Any] = ()) -> None:
        with self.at_once():
            self.run("DELETE FROM steps WHERE key = ?", key)
            for step in steps:
                self.add_step(key, step)

    def change(self, key: str) -> str | None:
        """What a conversation has changed something with, if it has."""
        found = self.run("SELECT tool FROM changes WHERE key = ?", key).fetchone()
        return found[0] if found else None

    def note_change(self, key: str, tool: str) -> None:
        self.run("INSERT OR IGNORE INTO changes VALUES (?, ?, 0)", key, tool)

    def forget_change(self, key: str) -> None:
        self.run("DELETE FROM changes WHERE key = ?", key)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """All that the block writes is kept, or none of it. It must not await."""
        self.run("SAVEPOINT block")
        try:
            yield
        except BaseException:
            if self._database.in_transaction:  # a full disk has ended it already
                self.run("ROLLBACK TO block")
            raise
        finally:
            if self._database.in_transaction:
                self.run("RELEASE block")

    def close(self) -> None:
        self._database.close()

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise self._trouble(error) from None

    def _stored(self, value: Any) -> str:
        return json.dumps(redacted(self._session, value) if self.lasts else value)

    def _trouble(self, error: OSError | sqlite3.Error) -> AiaError:
        if isinstance(error, OSError):
            cause = error.strerror
        else:
            cause = "another run is using it" if error.sqlite_errorcode == sqlite3.SQLITE_BUSY else str(error)
        return AiaError(f"Cannot keep results in {self._name}: {cause}.")
