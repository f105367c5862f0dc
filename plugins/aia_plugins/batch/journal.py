"""Results by key, each on disk before the next begins, so that a kill loses only the work under way."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aia import AiaError

_WAIT_SECONDS = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS replies (entry, request, value TEXT NOT NULL, PRIMARY KEY (entry, request));
"""


class Journal:
    """JSON values by number or by name. With no path, it lasts only as long as the run."""

    def __init__(self, path: Path | None, *, exclusive: bool = False) -> None:
        self.lasts = path is not None
        self._name = str(path or "a temporary file")
        with self._trouble_named():
            if path:  # SQLite gives its log the mode of this file
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            wait = 0 if exclusive else _WAIT_SECONDS
            self._database = sqlite3.connect(path or "", timeout=wait, isolation_level=None)
            if exclusive:
                self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._database.execute(f"PRAGMA journal_mode = {'WAL' if path else 'OFF'}")
            self._database.execute("PRAGMA synchronous = NORMAL")
            self._database.executescript(_SCHEMA)

    def get(self, key: int | str) -> Any:
        """The value, or `None`."""
        found = self._run("SELECT value FROM entries WHERE key = ?", key).fetchone()
        return json.loads(found[0]) if found else None

    def __contains__(self, key: int | str) -> bool:
        return self._run("SELECT 1 FROM entries WHERE key = ?", key).fetchone() is not None

    def put(self, key: int | str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?)", key, json.dumps(value))

    def reply(self, key: int | str, request: str) -> Any:
        """The reply to one request of an entry that is still to come, or `None`."""
        found = self._run(
            "SELECT value FROM replies WHERE entry = ? AND request = ?", key, request
        ).fetchone()
        return json.loads(found[0]) if found else None

    def put_reply(self, key: int | str, request: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", key, request, json.dumps(value))

    def forget_replies(self, key: int | str) -> None:
        self._run("DELETE FROM replies WHERE entry = ?", key)

    def numbered(self, start: int = 0) -> Iterator[Any]:
        """The values that have numbers, in order. SQLite sorts every number before any text."""
        for (value,) in self._run(
            "SELECT value FROM entries WHERE key >= ? AND key < '' ORDER BY key", start
        ):
            yield json.loads(value)

    def forget_failures(self) -> None:
        self._run("DELETE FROM entries WHERE key < '' AND json_extract(value, '$.error') IS NOT NULL")

    def clear(self) -> None:
        self._run("DELETE FROM replies")
        self._run("DELETE FROM entries")

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self._trouble_named():
            return self._database.execute(statement, values)

    @contextmanager
    def _trouble_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AiaError(f"Cannot keep results in {self._name}: {error.strerror}.") from None
        except sqlite3.Error as error:
            cause = "another run is using it" if error.sqlite_errorcode == sqlite3.SQLITE_BUSY else error
            raise AiaError(f"Cannot keep results in {self._name}: {cause}.") from None
