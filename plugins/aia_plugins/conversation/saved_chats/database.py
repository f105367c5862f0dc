"""The file of saved chats: opening it, and finding a chat in it."""

from __future__ import annotations

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from aia import AiaError, Session, data_dir, did_you_mean, shorten

FORMAT = 3
PATIENCE_SECONDS = 10


def path() -> Path:
    return data_dir() / "chats.db"


def directory(session: Session) -> str:
    """The session's folder, as the database notes it."""
    try:
        return os.fsencode(session.folder.resolve()).decode(errors="backslashreplace")
    except OSError:
        return ""


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns trouble with the file into a sentence."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        damaged = type(error) is sqlite3.DatabaseError
        raise AiaError(f"{failure} {path()}: {cause}.{' Move it away to start anew.' * damaged}") from error


def connect() -> sqlite3.Connection:
    """Makes the file if there is none, and converts an older one. A newer one is refused untouched."""
    file = path()
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with _alone_in(file.parent):
        if not file.exists():
            file.touch(0o600)  # SQLite gives its other files the same mode
        db = sqlite3.connect(file, timeout=PATIENCE_SECONDS, isolation_level=None)
        try:
            _prepare(db)
        except BaseException:
            db.close()
            raise
    if file.stat().st_mode & 0o077:
        file.chmod(0o600)
    return db


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """SQLite does not wait its turn to change the journal mode, so processes that start together must."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _prepare(db: sqlite3.Connection) -> None:
    # With a write-ahead log, NORMAL outlives a killed process and spares each turn a wait for the disk.
    db.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    version = check_format(db)
    if version == FORMAT:
        return
    names = [f"from_{each}.sql" for each in range(version, FORMAT)] if version else ["schema.sql"]
    steps = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)
    db.execute("PRAGMA journal_mode = WAL")
    # One transaction, so that a process that is killed leaves the file as it was.
    db.executescript(f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {FORMAT}; COMMIT")


def check_format(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise AiaError(
            f"{path()} is from a newer version of AIA (format {version}; this one knows {FORMAT}). "
            "It is left as it is: upgrade AIA to save and continue chats."
        )
    return version


@contextmanager
def reading() -> Iterator[sqlite3.Connection]:
    """Where nothing was ever saved, this reads an empty database and makes no file."""
    with explained("Cannot read the saved chats in"):
        exists = path().exists()
        with closing(connect() if exists else sqlite3.connect(":memory:", isolation_level=None)) as db:
            if not exists:
                _prepare(db)
            yield db


def named(db: sqlite3.Connection, name: str) -> str | None:
    """The id of the chat with this name, whatever its case."""
    chats = db.execute("SELECT id, name FROM chats WHERE name != '' ORDER BY updated DESC")
    return next((chat_id for chat_id, each in chats if each.casefold() == name.strip().casefold()), None)


def find(db: sqlite3.Connection, words: str) -> str:
    """The id of the chat with this name, or else the one id that starts so."""
    if chat_id := named(db, words):
        return chat_id
    start = words.strip().lower()
    chats = db.execute("SELECT id, name FROM chats ORDER BY updated DESC").fetchall()
    matches: list[str] = [chat_id for chat_id, _ in chats if start and chat_id.startswith(start)]
    if len(matches) > 1:
        raise AiaError(f"{len(matches)} saved chats have an id that starts with '{start}'. Give more of it.")
    if not matches:
        known = [name for _, name in chats if name] + [chat_id for chat_id, _ in chats[:200]]
        hint = did_you_mean(start, known) or " --list-sessions shows them all."
        raise AiaError(f"There is no saved chat '{shorten(words)}'.{hint}")
    return matches[0]


def latest(db: sqlite3.Connection) -> str:
    if row := db.execute("SELECT id FROM chats WHERE title != '' ORDER BY updated DESC LIMIT 1").fetchone():
        return str(row[0])
    raise AiaError("There are no saved chats.")


def latest_here(db: sqlite3.Connection, session: Session) -> str:
    query = "SELECT id FROM chats WHERE directory = ? ORDER BY updated DESC LIMIT 1"
    if row := db.execute(query, (directory(session),)).fetchone():
        return str(row[0])
    raise AiaError(
        "There is no saved chat in this directory. --list-sessions shows all, and --resume ID opens one."
    )
