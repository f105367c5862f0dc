"""One saved chat: what it should hold, and bringing the database up to that."""

from __future__ import annotations

import json
import os
import re
import sqlite3
import time
from typing import Any, NamedTuple

from aia import AiaError, Checkpoint, RequestEnded, Session, Transcript, shorten, unabridged, unfinished_turn

from . import database, records
from .steps import Steps
from .tree import Tree


class State(NamedTuple):
    """Where a chat stands."""

    transcript: Transcript = ()
    checkpoints: tuple[Checkpoint, ...] = ()
    recruits: list[dict[str, str]] = []  # noqa: RUF012
    settings: dict[str, Any] = {}  # noqa: RUF012
    name: str = ""
    origin: str = ""


class Chat:
    def __init__(self, state: State, *, even_if_empty: bool = False) -> None:
        self.state = state
        self.set_aside: list[Transcript] = []
        """Earlier conversations, which a save that failed may have missed."""
        self.even_if_empty = even_if_empty
        self.deleted = False
        self.on_branch = False
        """Whether it was opened at a conversation that had been set aside."""
        self.steps = Steps()
        self._as_read: State | None = None
        """With a turn that never ended. Merely looking at that writes nothing: its run may be alive."""
        self._start_anew()

    def _start_anew(self) -> None:
        self.id = os.urandom(5).hex()
        self.title = ""
        self.updated = 0.0
        self.tree = Tree(0)
        self.steps.forget_rows()
        self.saved: State | None = None
        """What the database holds."""
        self._revision = 0

    @property
    def is_empty(self) -> bool:
        return not (self.title or self.state.transcript or self.set_aside)

    @property
    def is_due(self) -> bool:
        """Whether there is anything to write."""
        if self.deleted or (self._holds_nothing and not self.saved):
            return False
        if self.state == self._as_read and not (self.steps.all or self.set_aside):
            return False
        return self.steps.are_due or self.state != self.saved or bool(self.set_aside)

    @property
    def _holds_nothing(self) -> bool:
        return self.is_empty and not (self.steps.all or self.even_if_empty)

    # Reading

    @classmethod
    def read(cls, db: sqlite3.Connection, words: str) -> Chat:
        """The chat that an id or a name stands for. With `:N` after that, its conversation is branch N."""
        branch = None if database.named(db, words) else re.fullmatch(r"(.+):([0-9]{1,9})", words.strip())
        chat = cls(State())
        chat._read(db, database.find(db, branch[1] if branch else words))
        if branch:
            chat._turn_to(int(branch[2]))
        return chat

    def _read(self, db: sqlite3.Connection, chat_id: str) -> None:
        query = "SELECT number, revision, title, updated, name, origin, state FROM chats WHERE id = ?"
        row = db.execute(query, (chat_id,)).fetchone()
        number, self._revision, self.title, self.updated, name, origin, text = row
        self.id = chat_id
        self.tree = Tree(number)
        steps = self.tree.read(db)
        self.steps = Steps(len(steps))
        self.even_if_empty = True
        fields = json.loads(text)
        checkpoints = (
            Checkpoint(each["name"], self.tree.path(each["head"])) for each in fields["checkpoints"]
        )
        transcript = self.tree.path(fields["head"])
        self.state = State(
            transcript, tuple(checkpoints), fields["recruits"], fields["settings"], name, origin
        )
        self.saved = self.state
        if steps:
            self.state = self.state._replace(transcript=transcript + unfinished_turn(steps))
            self._as_read = self.state

    def _turn_to(self, number: int) -> None:
        branches = self.tree.branches(self.state.transcript)
        if not 1 <= number <= len(branches):
            raise AiaError(
                f"Chat {self.id} has no branch {number}. --show {self.id} shows those that it has."
            )
        self.set_aside.append(self.state.transcript)
        self.state = self.state._replace(transcript=branches[number - 1].transcript)
        self.on_branch = True

    def requests(self, db: sqlite3.Connection) -> list[RequestEnded]:
        rows = db.execute("SELECT details FROM requests WHERE chat = ? ORDER BY id", (self.id,))
        return [records.as_request(json.loads(details)) for (details,) in rows]

    # Writing

    def write(self, db: sqlite3.Connection, session: Session) -> None:
        """Runs within a transaction, which `commit` or `roll_back` must follow."""
        if self.saved:
            self._check_alone(db, session)
        if self._holds_nothing:  # it was saved for a message that got no answer
            db.execute("DELETE FROM chats WHERE id = ?", (self.id,))
            return
        if self.state is self.saved and self.steps.are_under_way and not self.set_aside:
            self._write_steps(db, session)
            return
        if not self.saved:
            insert = "INSERT INTO chats VALUES (NULL, ?, '', 0, 0, '', '{}', '', '')"
            self.tree = Tree(db.execute(insert, (self.id,)).lastrowid or 0)
        state = self.state
        transcripts = [*(each.transcript for each in state.checkpoints), *self.set_aside, state.transcript]
        heads = self.tree.write(db, session, transcripts)
        self.steps.write(db, session, self.tree.chat)
        fields = {
            "head": heads[-1],
            "checkpoints": [
                {"name": each.name, "head": head}
                for each, head in zip(state.checkpoints, heads, strict=False)
            ],
            "recruits": state.recruits,
            "settings": state.settings,
        }
        self.title = self.title or _title(session, next(filter(None, transcripts), ()))
        columns = {
            "directory": database.directory(session),
            "updated": time.time(),
            "revision": self._revision + 1,
            "title": self.title or _title(session, tuple(step.message for step in self.steps.all[:1])),
            "state": records.dump(session, fields),
            "name": records.safe(session, state.name),
            "origin": state.origin,
        }
        assignments = ", ".join(f"{column} = ?" for column in columns)
        db.execute(f"UPDATE chats SET {assignments} WHERE id = ?", (*columns.values(), self.id))

    def _write_steps(self, db: sqlite3.Connection, session: Session) -> None:
        """All that changes from one round to the next."""
        self.steps.write(db, session, self.tree.chat)
        update = "UPDATE chats SET updated = ?, revision = ? WHERE id = ?"
        db.execute(update, (time.time(), self._revision + 1, self.id))

    def commit(self) -> None:
        self.tree.commit()
        self.steps.commit()
        self._as_read = None
        self.saved = None if self._holds_nothing else self.state
        self.set_aside = []
        self._revision += 1

    def roll_back(self) -> None:
        self.tree.roll_back()

    def _check_alone(self, db: sqlite3.Connection, session: Session) -> None:
        """If another run has written to this chat, ours becomes a chat of its own."""
        row = db.execute("SELECT revision FROM chats WHERE id = ?", (self.id,)).fetchone()
        if row is None:
            self.deleted = True
            raise AiaError(f"Chat {self.id} was deleted, so it is no longer saved. /fork saves it anew.")
        if row[0] != self._revision:
            theirs = self.id
            if self.saved and self.saved.name == self.state.name:
                self.state = self.state._replace(name="")
            self._start_anew()
            session.notice(f"Another run went on with chat {theirs}, so this one is now saved as {self.id}.")


def _title(session: Session, transcript: Transcript) -> str:
    if not transcript:
        return ""
    first = unabridged(transcript)[0]
    text = first.text.strip() or " ".join(attachment.name for attachment in first.attachments)
    return shorten(records.safe(session, text[:10_000]), 200) or "(no text)"
