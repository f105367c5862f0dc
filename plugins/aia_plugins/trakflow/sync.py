"""Keeping the database and a project's export in step, as the Ruby `tf` does.

At each command, `tf` replaces a row with its line if their hashes differ. So an edit gets a new hash only
together with its line. One that is made away from its line keeps the hash, and waits in `aia_unshared`.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from .board import Board
from .export import Export, Row
from .task import Task

_TABLES = (
    "aia_unshared (task_id PRIMARY KEY)",
    # One task can be in several projects' files. These tell a line that is out of date from a new one.
    "aia_replaced (task_id, hash, updated_at, newest_hash, PRIMARY KEY (task_id, hash))",
    "aia_removed (id PRIMARY KEY)",
)
_COLUMNS = (*Task._fields, "content_hash")
_CONTENT = [name for name in Task._fields if not name.endswith("_at")]
_LINKS = {
    "dependency": ("dependencies", ("source_id", "target_id", "type"), ("source_id", "target_id")),
    "label": ("labels", ("task_id", "name"), ("task_id",)),
}
"""For each kind of line: its table, the columns that tell one from another, and those that name tasks."""


class Sync:
    """Call `take_in` before a transaction's work, and `give_out` after it."""

    def __init__(self, db: sqlite3.Connection, board: Board, export: Export | None) -> None:
        self._db = db
        self._board = board
        self._export = export
        self._outdated: set[str] = set()
        for table in _TABLES:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    def take_in(self) -> None:
        if not self._export:
            return
        before = self._db.total_changes
        for line in {line["id"]: line for _, line in self._export.rows("task")}.values():
            given = {name: line[name] for name in Task._fields if line.get(name) is not None}
            self._take_task(Task(**given)._asdict() | {"content_hash": line.get("content_hash")})
        for kind in _LINKS:
            self._take_links(self._export, kind)
        if self._db.total_changes > before:
            self._board.changed_elsewhere()

    def give_out(self, *, share_new: bool) -> None:
        board = self._board
        self._note("aia_unshared", board.edited - set(board.added))
        self._note("aia_removed", board.removed)
        for task_id in board.added:
            self._db.execute("UPDATE tasks SET content_hash = ? WHERE id = ?", (_new_hash(), task_id))
        if not (export := self._export):
            return
        unshared = {task_id for (task_id,) in self._db.execute("SELECT task_id FROM aia_unshared")}
        for task_id in unshared & {line["id"] for _, line in export.rows("task")}:
            row = self._task(task_id)
            self._replace(row, row | {"content_hash": _new_hash()})
            self._outdated.add(task_id)
        for place, line in export.rows("task"):
            if line["id"] in self._outdated:
                export.rewrite(place, self._task(line["id"]))
        for row in map(self._task, board.added if share_new else ()):
            if not row["ephemeral"]:
                export.add("task", row)
        for kind in _LINKS:
            self._give_links(export, kind)
        export.save()

    # Tasks

    def _take_task(self, line: Row) -> None:
        task_id = line["id"]
        if not (row := self._task(task_id)):
            self._store("tasks", line)
        elif row["content_hash"] != line["content_hash"]:
            if self._is_outdated(line, row):
                self._outdated.add(task_id)
            else:
                self._take_newer(line, row)
        elif any((row[name] or "") != (line[name] or "") for name in _CONTENT):
            # An edit that kept the hash: by hand in the file, or by an earlier AIA here or elsewhere.
            if _second(line) >= _second(row) and not self._is_unshared(task_id):
                self._store("tasks", line)
            self._note("aia_unshared", {task_id})

    def _take_newer(self, line: Row, row: Row) -> None:
        """The line wins, as in `tf`. But notes that no file has yet are kept."""
        theirs = (line["notes"] or "").splitlines()
        ours = [note for note in (row["notes"] or "").splitlines() if note not in theirs]
        if ours and self._is_unshared(row["id"]):
            self._replace(row, line | {"notes": "\n".join(theirs + ours)})
            self._note("aia_unshared", {row["id"]})
        else:
            self._replace(row, line)

    def _is_unshared(self, task_id: str) -> bool:
        return bool(self._rows("aia_unshared", task_id=task_id))

    def _is_outdated(self, line: Row, row: Row) -> bool:
        known = self._rows(
            "aia_replaced",
            task_id=row["id"],
            hash=line["content_hash"] or "",
            newest_hash=row["content_hash"],
        )
        return any(_second(line) <= _second(version) for version in known)

    def _replace(self, old: Row, new: Row) -> None:
        task_id = old["id"]
        version = {"task_id": task_id, "hash": old["content_hash"] or "", "updated_at": old["updated_at"]}
        self._store("aia_replaced", version)
        self._db.execute(
            "UPDATE aia_replaced SET newest_hash = ? WHERE task_id = ?", (new["content_hash"], task_id)
        )
        self._db.execute("DELETE FROM aia_unshared WHERE task_id = ?", (task_id,))
        columns = ", ".join(f"{name} = :{name}" for name in _COLUMNS)
        self._db.execute(f"UPDATE tasks SET {columns} WHERE id = :id", new)

    def _task(self, task_id: str) -> Row:
        return next(iter(self._rows("tasks", id=task_id)), {})

    # Dependencies and labels

    def _link_lines(self, export: Export, kind: str) -> Iterator[tuple[int, Row, Row]]:
        """Each line's place, its data, and the part of that which says what it links."""
        for place, line in export.rows(kind):
            yield place, line, {name: line.get(name, "blocks") for name in _LINKS[kind][1]}

    def _take_links(self, export: Export, kind: str) -> None:
        table = _LINKS[kind][0]
        removed = export.removed_ids()
        self._note("aia_removed", removed)
        self._db.executemany(f"DELETE FROM {table} WHERE id = ?", zip(removed))
        for place, line, link in self._link_lines(export, kind):
            if self._rows("aia_removed", id=line.get("id")):
                export.remove(place)
            elif not self._rows(table, **link):
                identity = {"id": line.get("id") or str(uuid4()), "created_at": line.get("created_at")}
                self._store(table, identity | link)

    def _give_links(self, export: Export, kind: str) -> None:
        table, columns, ends = _LINKS[kind]
        written = set()
        for place, line, link in self._link_lines(export, kind):
            written.add(tuple(link.values()))
            if self._board.removed and not self._rows(table, **link):
                self._note("aia_removed", {line.get("id", "")})
                export.remove(place)
        shared = {line["id"] for _, line in export.rows("task")}
        for task_id in sorted((self._board.edited | self._board.linked) & shared):
            for row in self._rows(table, **{ends[-1]: task_id}):
                if tuple(row[name] for name in columns) not in written and row[ends[0]] in shared:
                    export.add(kind, row)

    # Rows

    def _rows(self, table: str, **equal: Any) -> list[Row]:
        # The plus keeps SQLite off the index of types, which would match most rows.
        tests = " AND ".join(f"{'+' * (name == 'type')}{name} = :{name}" for name in equal)
        found = self._db.execute(f"SELECT * FROM {table} WHERE {tests}", equal)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found]

    def _store(self, table: str, row: Row) -> None:
        slots = ", ".join(f":{name}" for name in row)
        self._db.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({slots})", row)

    def _note(self, table: str, ids: set[str]) -> None:
        self._db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?)", zip(ids))


def _new_hash() -> str:
    return os.urandom(8).hex()  # `tf` only compares it


def _second(row: Row) -> str:
    """When it was last changed, as exactly as a line tells it."""
    return str(row["updated_at"] or "")[:19]
