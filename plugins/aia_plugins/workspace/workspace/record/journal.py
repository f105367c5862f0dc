"""One turn's changes on disk: each file's first and last version, and what is under way."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from ..folder import is_plain
from . import interim
from .database import connect, path_from
from .states import HOLDS_KEYS, Held, State, Step, are_alike, look, with_content

FILE = "journal.db"
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS steps (
        number INTEGER PRIMARY KEY, path BLOB, before TEXT, after TEXT, doubtful, aside BLOB,
        undone DEFAULT 0, before_digest TEXT, after_digest TEXT, holds_keys, by_command
    );
    CREATE INDEX IF NOT EXISTS by_path ON steps (path);
    CREATE INDEX IF NOT EXISTS by_before ON steps (before_digest);
    CREATE INDEX IF NOT EXISTS by_after ON steps (after_digest);
    CREATE TABLE IF NOT EXISTS contents (digest TEXT PRIMARY KEY, data BLOB);
    CREATE TABLE IF NOT EXISTS watched (path BLOB PRIMARY KEY, state TEXT, data BLOB);
    CREATE TABLE IF NOT EXISTS command (root BLOB);
    CREATE TABLE IF NOT EXISTS git_parts (name TEXT PRIMARY KEY);
"""
_STEPS = "SELECT path, before, after, doubtful, aside, number, by_command FROM steps"
_DROP_UNUSED = """
    DELETE FROM contents WHERE digest = :digest
    AND NOT EXISTS (SELECT 1 FROM steps WHERE before_digest = :digest OR after_digest = :digest)
"""


class Journal:
    """Use it in a `with` block, which is one transaction.

    `keep_replaced` is given each version that a command left, before a later step takes its place.
    """

    def __init__(self, folder: Path, keep_replaced: Callable[[Path, bytes], None] | None = None) -> None:
        self.folder = folder
        self._keep_replaced = keep_replaced
        self._db = connect(folder / FILE, _SCHEMA)

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure:
                self.commit()
        finally:
            self._db.close()

    def commit(self) -> None:
        self._db.commit()

    # Steps

    def steps(self, *, undone: bool = False) -> list[Step]:
        """From the oldest."""
        return self._select("WHERE undone = ? ORDER BY number", undone)

    def steps_to_keys(self) -> list[Step]:
        """Those that left a key file."""
        return self._select("WHERE holds_keys AND NOT undone ORDER BY number")

    def content(self, state: State) -> bytes:
        [data] = self._db.execute("SELECT data FROM contents WHERE digest = ?", (state.digest,)).fetchone()
        return bytes(data)

    def add(
        self, path: Path, before: Held, after: Held, *, doubtful: bool = False, by_command: bool = False
    ) -> Step | None:
        """Joins a change to the path's last step, if that led up to it. Returns what is left of them."""
        step = Step(path, before.state, after.state, doubtful, by_command=by_command)
        if step.is_void:
            return None
        last = self._last_step(path)
        if last and are_alike(last.after, step.before):
            self._hand_over(last, step)
            step = step._replace(before=last.before, doubtful=doubtful or last.doubtful)
            before = Held(step.before)
            self._db.execute("DELETE FROM steps WHERE number = ?", (last.number,))
        if not step.is_void:
            self._insert(step, before, after)
        for state in (last.before, last.after) if last else ():
            self._db.execute(_DROP_UNUSED, {"digest": _digest(state)})
        return None if step.is_void else step

    def mark(self, step: Step, *, undone: bool) -> None:
        aside = step.aside and os.fsencode(step.aside)
        query = "UPDATE steps SET undone = ?, aside = ? WHERE number = ?"
        self._db.execute(query, (undone, aside, step.number))

    def _last_step(self, path: Path) -> Step | None:
        found = self._select("WHERE path = ? AND NOT undone ORDER BY number DESC LIMIT 1", os.fsencode(path))
        return found[0] if found else None

    def _hand_over(self, last: Step, step: Step) -> None:
        digest = _digest(last.after)
        if self._keep_replaced and last.by_command and last.after and digest not in ("", _digest(step.after)):
            self._keep_replaced(step.path, self.content(last.after))

    def _insert(self, step: Step, *sides: Held) -> None:
        states = (step.before, step.after)
        holds_keys = bool(step.after and step.after.unkept == HOLDS_KEYS)
        self._db.execute(
            "INSERT INTO steps (path, before, after, before_digest, after_digest, doubtful, holds_keys, "
            "by_command) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                os.fsencode(step.path),
                *map(json.dumps, states),
                *map(_digest, states),
                step.doubtful,
                holds_keys,
                step.by_command,
            ),
        )
        for state, data in sides:
            if data is not None:
                self._db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (_digest(state), data))

    def _select(self, clause: str, *values: object) -> list[Step]:
        return [
            Step(path_from(path), _state(old), _state(new), bool(doubtful), aside and path_from(aside), *more)
            for path, old, new, doubtful, aside, *more in self._db.execute(f"{_STEPS} {clause}", values)
        ]

    # What its commands changed in the repository

    def git_parts(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM git_parts ORDER BY name")]

    def add_git_parts(self, names: list[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO git_parts VALUES (?)", zip(names))

    # What is under way, which a kill leaves behind

    def watch(self, path: Path) -> Held:
        """Keeps what stands at a path that is about to be edited."""
        held = _look(path)
        row = (os.fsencode(path), json.dumps(held.state), held.data)
        self._db.execute("INSERT OR IGNORE INTO watched VALUES (?, ?, ?)", row)
        return held

    def settle_edits(self, *, doubtful: bool = False, unsaved: Mapping[Path, bytes] = {}) -> None:
        """Adds what has become of the watched paths. One that has changed starts from its `unsaved` text."""
        for stored, state, data in self._db.execute("SELECT * FROM watched").fetchall():
            path = path_from(stored)
            before = Held(_state(state), data)
            after = _look(path)
            if path in unsaved and before.state and not are_alike(before.state, after.state):
                before = with_content(path, before.state, unsaved[path])
                if (last := self._last_step(path)) and not are_alike(last.after, before.state):
                    self._hand_over(last, Step(path, before.state, after.state))
            self.add(path, before, after, doubtful=doubtful)
            self._db.execute("DELETE FROM watched WHERE path = ?", (stored,))

    @property
    def command_root(self) -> Path | None:
        """The folder of a command whose changes have not been added yet."""
        row = self._db.execute("SELECT root FROM command").fetchone()
        return path_from(row[0]) if row else None

    @command_root.setter
    def command_root(self, root: Path | None) -> None:
        self._db.execute("DELETE FROM command")
        if root:
            self._db.execute("INSERT INTO command VALUES (?)", (os.fsencode(root),))

    @property
    def is_empty(self) -> bool:
        tables = ("steps", "watched", "command", "git_parts")
        is_unused = not any(self._db.execute(f"SELECT 1 FROM {table}").fetchone() for table in tables)
        return is_unused and not (self.folder / interim.FOLDER).exists()


def _look(path: Path) -> Held:
    """What a link in one of its folders leads to is another file."""
    return look(path) if is_plain(path.parent) else Held(None)


def _state(stored: str) -> State | None:
    fields = json.loads(stored)
    return State(*fields) if fields else None


def _digest(state: State | None) -> str:
    return state.digest if state else ""
