"""Where TrakFlow's files are, and how a transaction gets its turn at the database."""

from __future__ import annotations

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from aia import AiaError

from .board import Board
from .export import Export
from .sync import Sync

T = TypeVar("T")

MARKER = ".trak_flow"
PATIENCE = 30.0
"""Seconds to wait for another program's lock."""


def database_path() -> Path:
    # `tf` pays no heed to XDG_CONFIG_HOME, and both must find the same file.
    return Path(os.path.expanduser(os.environ.get("TF_DATABASE__PATH") or "~/.config/trak_flow/tf.db"))


def project(folder: Path | None = None) -> Path:
    """The nearest `.trak_flow` in the folder or above; where one would go if there is none."""
    here = folder or Path.cwd()
    return next((up / MARKER for up in (here, *here.parents) if os.path.isdir(up / MARKER)), here / MARKER)


def mark_project(folder: Path | None = None) -> None:
    # Only `tf` needs the folder, so a directory that cannot be written is no reason to lose a task.
    with suppress(OSError):
        project(folder).mkdir(exist_ok=True)


def _export_path(folder: Path | None) -> Path | None:
    path = project(folder) / "tasks.jsonl"
    # A link in a cloned repository could lead to any of the user's files.
    return path if os.path.isfile(path) and not path.is_symlink() else None


@contextmanager
def open_board(
    folder: Path | None = None,
    *,
    write: bool = False,
    share_new: bool = True,
    abandoned: Callable[[], bool] = lambda: False,
) -> Iterator[Board]:
    """One transaction, kept if the block ends well. A writer has the database to itself from the start.

    Unless `share_new` is off, new tasks also go into the project's export, if it has one.
    """
    path = database_path()
    export = _export_path(folder)
    write = write or export is not None
    deadline = time.monotonic() + PATIENCE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)  # Private, as notes hold prompts and answers.
        with closing(sqlite3.connect(path.absolute(), timeout=0.05, isolation_level=None)) as db:
            # Readiness takes many scattered look-ups, and these keep them in memory on a large board.
            db.executescript("PRAGMA mmap_size = 268435456; PRAGMA temp_store = MEMORY")
            while not _begin(db, path, write):
                if abandoned() or time.monotonic() > deadline:
                    raise locked()
            if abandoned():  # The lock came free just after the cancel.
                raise locked()
            board = Board(db)
            sync = Sync(db, board, Export(export) if export else None) if write else None
            if sync:
                sync.take_in()
            yield board
            if sync:
                sync.give_out(share_new=share_new)
            board.refresh_cache()
            db.execute("COMMIT")
    except UnicodeEncodeError as error:
        raise AiaError(f"{error.object!r} is not UTF-8 text.") from error
    except (sqlite3.Error, OSError) as error:
        raise AiaError(_explain(error, path)) from error


async def in_background(
    folder: Path, work: Callable[[Board], T], *, write: bool = False, share_new: bool = True
) -> T:
    """Run a transaction off the event loop. Cancelling it ends a wait for the lock."""
    cancelled = threading.Event()

    def run() -> T:
        mark_project(folder)
        with open_board(folder, write=write, share_new=share_new, abandoned=cancelled.is_set) as board:
            return work(board)

    try:
        return await asyncio.to_thread(run)
    finally:
        cancelled.set()


def locked() -> AiaError:
    return AiaError(f"Another program keeps the task database {database_path()} locked. Try again later.")


def _begin(db: sqlite3.Connection, path: Path, write: bool) -> bool:
    """Take every lock that the transaction will need, or return False if another program is in the way."""
    try:
        db.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
        if db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return True
        if not write:
            db.rollback()
            return _begin(db, path, write=True)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
        db.rollback()
        return False
    if path.stat().st_size == 1:  # SQLite takes such a file for an empty one, and would write over it.
        raise sqlite3.DatabaseError("file is not a database")
    # One by one, as `executescript` would end the transaction.
    for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";"):
        db.execute(statement)
    return True


def _explain(error: Exception, path: Path) -> str:
    if type(error) is sqlite3.DatabaseError or str(error).startswith(("no such ", "table ")):
        return (
            f"The task database {path} is damaged or is not TrakFlow's ({error}). It was left as it is: "
            "restore it, or name another file in TF_DATABASE__PATH."
        )
    return (
        f"Cannot use the task database {path}: {error}. "
        "Check its folder's permissions and free space, or name another file in TF_DATABASE__PATH."
    )
