"""Keeps one session and its saved chat in step. A save writes only what is new, in one transaction."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections import defaultdict
from typing import Any

from aia import AiaError, Attachment, Checkpoint, Message, Session, Transcript, shorten

from . import database, lineup, records

_Rows = dict[tuple[int | None, int], tuple[int, Message]]
"""Each saved message's row, by its parent's row and its identity, which holding the message keeps unique."""


class _Saved:
    """What the database holds of one chat."""

    def __init__(self, number: int, chat_id: str, revision: int) -> None:
        self.number, self.id, self.revision = number, chat_id, revision
        self.rows: _Rows = {}
        self.head: tuple[int | None, Transcript] = None, ()
        """The conversation's last row, and the conversation, which the next save most likely extends."""
        self.marks: dict[int, tuple[int | None, Transcript]] = {}
        """The last row of each checkpoint, by its transcript's identity."""
        self.requests = 0


class Keeper:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._db: sqlite3.Connection | None = None
        self._saved: _Saved | None = None
        self._settings: dict[str, Any] = {}
        self._snapshot: object = None
        self._deleted = False

    @property
    def id(self) -> str | None:
        """Of the chat, if all of it is saved."""
        return self._saved.id if self._saved and self._snapshot == self._now() else None

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _now(self) -> object:
        session = self._session
        return session.transcript, session.checkpoints, session.recruits, len(session.ledger), self._settings

    # Saving

    def save(self, *, answered: bool) -> None:
        """What fails to be saved goes with the next save."""
        current = lineup.settings_to_save(self._session, answered=answered or not self._saved)
        self._settings = self._settings | current
        if self._deleted or self._snapshot == self._now() or not (self._saved or self._session.transcript):
            return
        before = self._saved
        with database.explained("Cannot save the chat in"):
            db = self._db = self._db or database.connect()
            try:
                self._write(db)
            except sqlite3.OperationalError:
                db.execute("PRAGMA busy_timeout = 200")  # a lock that stays must not hold up every turn
                raise
            db.execute(f"PRAGMA busy_timeout = {database.PATIENCE_SECONDS * 1000:.0f}")
        self._snapshot = self._now()
        if before and self._saved and before is not self._saved:
            self._session.notice(
                f"Another run went on with chat {before.id}, so this one is now saved as {self._saved.id}."
            )

    def _write(self, db: sqlite3.Connection) -> None:
        session = self._session
        new_rows: _Rows = {}
        with db:
            db.execute("BEGIN IMMEDIATE")
            database.check_format(db)
            saved = self._claim(db)
            marks = {
                id(transcript): saved.marks.get(id(transcript))
                or (self._add(db, saved, transcript, new_rows), transcript)
                for _, transcript in session.checkpoints
            }
            head = self._add(db, saved, session.transcript, new_rows)
            state = {
                "head": head,
                "checkpoints": [{"name": n, "head": marks[id(each)][0]} for n, each in session.checkpoints],
                "recruits": lineup.recruits_to_save(session),
                "settings": self._settings,
            }
            db.executemany(
                "INSERT INTO requests (chat, details) VALUES (?, ?)",
                [
                    (saved.number, records.request_details(session, r))
                    for r in session.ledger[saved.requests :]
                ],
            )
            db.execute(
                "UPDATE chats SET directory = ?, updated = ?, revision = ?, state = ? WHERE id = ?",
                (
                    database.directory(),
                    time.time(),
                    saved.revision + 1,
                    records.dump(session, state),
                    saved.id,
                ),
            )
        saved.rows |= new_rows
        saved.head, saved.marks, saved.requests = (head, session.transcript), marks, len(session.ledger)
        saved.revision += 1
        self._saved = saved

    def _claim(self, db: sqlite3.Connection) -> _Saved:
        """The chat to write to: a new one at first, and again if another run has written to ours."""
        if saved := self._saved:
            row = db.execute("SELECT revision FROM chats WHERE id = ?", (saved.id,)).fetchone()
            if row is None:
                self._deleted = True
                raise AiaError(
                    f"Chat {saved.id} was deleted, so it is no longer saved. /export FILE keeps it."
                )
            if row[0] == saved.revision:
                return saved
        chat_id = os.urandom(5).hex()
        insert = "INSERT INTO chats VALUES (NULL, ?, '', 0, 0, ?, '{}')"
        return _Saved(db.execute(insert, (chat_id, self._title())).lastrowid or 0, chat_id, 0)

    def _title(self) -> str:
        if not self._session.transcript:
            return ""
        first = self._session.transcript[0]
        text = first.text.strip() or " ".join(attachment.name for attachment in first.attachments)
        return shorten(records.safe(self._session, text[:10_000]), 200)

    def _add(
        self, db: sqlite3.Connection, saved: _Saved, transcript: Transcript, new_rows: _Rows
    ) -> int | None:
        """Writes the messages that are not there yet, and returns the last one's row."""
        row, start = saved.head
        if transcript[: len(start)] != start:
            row, start = None, ()
        for message in transcript[len(start) :]:
            key = row, id(message)
            known = saved.rows.get(key) or new_rows.get(key)
            if not known:
                known = new_rows[key] = self._insert(db, saved, row, message), message
            row = known[0]
        return row

    def _insert(self, db: sqlite3.Connection, saved: _Saved, parent: int | None, message: Message) -> int:
        session = self._session
        details, text = records.message_details(session, message), records.safe(session, message.text)
        insert = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)"
        row = db.execute(insert, (saved.number, parent, message.role, details, text)).lastrowid or 0
        db.executemany(
            "INSERT INTO attachments VALUES (NULL, ?, ?, ?, ?)",
            [(row, records.safe(session, name), kind, data) for name, kind, data in message.attachments],
        )
        return row

    # Resuming

    def resume(self, start_of_id: str | None) -> None:
        """Puts a saved chat into the session: with no id, the latest in this directory."""
        session = self._session
        with database.reading() as db:
            db.execute("BEGIN")  # one moment's state, whoever writes meanwhile
            chat_id = database.latest_here(db) if start_of_id is None else database.find(db, start_of_id)
            query = "SELECT number, revision, state FROM chats WHERE id = ?"
            number, revision, text = db.execute(query, (chat_id,)).fetchone()
            tree = _read_messages(db, number)
            requests = db.execute("SELECT details FROM requests WHERE chat = ? ORDER BY id", (number,))
            session.ledger[:] = [records.as_request(details) for (details,) in requests]
        state, saved = json.loads(text), _Saved(number, chat_id, revision)
        saved.rows = {(parent, id(message)): (row, message) for row, (parent, message) in tree.items()}
        saved.requests = len(session.ledger)
        session.transcript = _path(tree, state["head"])
        session.checkpoints = tuple(
            Checkpoint(c["name"], _path(tree, c["head"])) for c in state["checkpoints"]
        )
        self._settings = state["settings"]
        lineup.restore(session, self._settings, state["recruits"])
        self._saved, self._snapshot = saved, self._now()


_Tree = dict[int, tuple[int | None, Message]]


def _read_messages(db: sqlite3.Connection, chat: int) -> _Tree:
    attached = defaultdict(list)
    for row, *fields in db.execute(
        "SELECT message, name, media_type, data FROM attachments JOIN messages ON messages.id = message "
        "WHERE chat = ? ORDER BY attachments.id",
        (chat,),
    ):
        attached[row].append(Attachment(*fields))
    rows = db.execute("SELECT id, parent, role, text, details FROM messages WHERE chat = ?", (chat,))
    return {
        row: (parent, records.as_message(role, text, details, tuple(attached[row])))
        for row, parent, role, text, details in rows
    }


def _path(tree: _Tree, row: int | None) -> Transcript:
    messages = []
    while row is not None:
        row, message = tree[row]
        messages.append(message)
    return tuple(reversed(messages))
