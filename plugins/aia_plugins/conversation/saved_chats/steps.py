"""The steps of the turn under way. Each is one row, until the turn ends and joins the tree."""

from __future__ import annotations

import json
import sqlite3

from aia import MessageAdded, Session

from . import records


class Steps:
    """`on_disk` counts the rows that the database has, which a new turn's steps replace."""

    def __init__(self, on_disk: int = 0) -> None:
        self.all: list[MessageAdded] = []
        self._on_disk = on_disk
        self._written = 0
        """How many of `all` are among those rows."""

    @property
    def are_due(self) -> bool:
        return not len(self.all) == self._written == self._on_disk

    @property
    def are_under_way(self) -> bool:
        """Whether the database has the start of this turn."""
        return self._written > 0

    def clear(self) -> None:
        self.all = []
        self._written = 0

    def forget_rows(self) -> None:
        """For a chat that is about to be written anew."""
        self._on_disk = self._written = 0

    def write(self, db: sqlite3.Connection, session: Session, chat: int) -> None:
        if self._on_disk > self._written:
            db.execute("DELETE FROM messages WHERE chat = ? AND step IS NOT NULL", (chat,))
        for origin, message in self.all[self._written :]:
            step = json.dumps({"key": origin.key, "kind": origin.kind, "in_copy": origin.in_copy})
            records.insert(db, session, chat, message, step=step)

    def commit(self) -> None:
        self._on_disk = self._written = len(self.all)
