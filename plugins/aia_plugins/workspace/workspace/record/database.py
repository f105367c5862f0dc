"""Opening the record's SQLite files."""

from __future__ import annotations

import os
import sqlite3
from pathlib import Path

FAILURES = (OSError, sqlite3.Error)


def connect(path: Path, schema: str) -> sqlite3.Connection:
    """Opens a private database. A commit outlasts a kill, and like a command does not wait for the disk."""
    if not path.exists():
        path.touch(0o600)
    db = sqlite3.connect(path)
    try:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = FAST")
        if db.execute("PRAGMA schema_version").fetchone() == (0,):
            db.executescript(f"BEGIN IMMEDIATE; {schema} COMMIT")
    except sqlite3.Error:
        db.close()
        raise
    return db


def path_from(stored: bytes) -> Path:
    """Paths are stored as bytes, since a name need not be UTF-8."""
    return Path(os.fsdecode(stored))
