"""A chat's messages in the database: a tree whose rows never change, so that a save adds only what is new."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from aia import Attachment, Message, MessageAdded, Origin, Session, Transcript, unabridged

from . import records

Row = int | None
"""A message's id. `None` stands before the first message."""


class Branch(NamedTuple):
    """A conversation that was set aside, as by /undo."""

    transcript: Transcript
    shared: int
    """How many of its messages, unabridged, are in the conversation or an earlier branch too."""


class Tree:
    """The rows of one chat that this process has read or written."""

    def __init__(self, chat: int) -> None:
        self.chat = chat
        self._nodes: dict[int, tuple[Row, Message]] = {}
        self._rows: dict[tuple[Row, int], int] = {}
        """Each row by its parent and its message's identity, which `_nodes` keeps unique."""
        self._heads: dict[int, tuple[Row, Transcript]] = {}
        """The last row of each transcript of the latest save, by the transcript's identity."""
        self._latest: tuple[Row, Transcript] = (None, ())
        """The conversation of that save, which the next one most likely extends."""
        self._uncommitted: list[int] = []

    def _note(self, row: int, parent: Row, message: Message) -> None:
        self._nodes[row] = (parent, message)
        self._rows[parent, id(message)] = row

    # Reading

    def read(self, db: sqlite3.Connection) -> list[MessageAdded]:
        """Also returns the steps of a turn that has not ended."""
        steps = []
        attached = defaultdict(list)
        for row, *fields in db.execute(
            "SELECT message, name, media_type, data FROM attachments JOIN messages ON messages.id = message "
            "WHERE chat = ? ORDER BY attachments.id",
            (self.chat,),
        ):
            attached[row].append(Attachment(*fields))
        query = "SELECT id, parent, role, text, details, step FROM messages WHERE chat = ? ORDER BY id"
        for row, parent, role, text, details, step in db.execute(query, (self.chat,)):
            known = json.loads(details)
            known["replaces"] = self.path(known.get("replaces"))
            message = records.as_message(role, text, tuple(attached[row]), known)
            if step is None:
                self._note(row, parent, message)
            else:
                steps.append(MessageAdded(Origin(**json.loads(step)), message))
        return steps

    def path(self, row: Row) -> Transcript:
        """The conversation that ends at this row."""
        messages = []
        while row is not None:
            row, message = self._nodes[row]
            messages.append(message)
        return tuple(reversed(messages))

    def branches(self, conversation: Transcript) -> list[Branch]:
        """All that was said and is not in the conversation, oldest first."""
        # A change of seats saves the same messages again, so they are told apart by what they say.
        seen = set(_marks(conversation))
        parents = {parent for parent, _ in self._nodes.values()}
        summed_up = {id(message.replaces[-1]) for _, message in self._nodes.values() if message.replaces}
        branches = []
        for row, (_, message) in self._nodes.items():
            if row in parents or id(message) in summed_up:
                continue
            transcript = self.path(row)
            marks = _marks(transcript)
            if unseen := [at for at, mark in enumerate(marks) if mark not in seen]:
                branches.append(Branch(transcript, unseen[0]))
                seen.update(marks)
        return branches

    # Writing

    def write(self, db: sqlite3.Connection, session: Session, transcripts: Sequence[Transcript]) -> list[Row]:
        """Adds the messages that are not there yet, and returns the last row of each transcript."""
        heads = [self._heads.get(id(each)) or (self._add(db, session, each), each) for each in transcripts]
        self._heads = {id(transcript): (row, transcript) for row, transcript in heads}
        self._latest = heads[-1]
        return [row for row, _ in heads]

    def commit(self) -> None:
        self._uncommitted.clear()

    def roll_back(self) -> None:
        """Forgets the rows of a transaction that failed."""
        for row in self._uncommitted:
            parent, message = self._nodes.pop(row)
            del self._rows[parent, id(message)]
        self._uncommitted.clear()
        self._heads = {}
        self._latest = (None, ())

    def _add(self, db: sqlite3.Connection, session: Session, transcript: Transcript) -> Row:
        row, start = self._latest
        if transcript[: len(start)] != start:
            row = None
            start = ()
        for message in transcript[len(start) :]:
            row = self._rows.get((row, id(message))) or self._insert(db, session, row, message)
        return row

    def _insert(self, db: sqlite3.Connection, session: Session, parent: Row, message: Message) -> int:
        replaces = self._add(db, session, message.replaces) if message.replaces else None
        row = records.insert(db, session, self.chat, message, parent=parent, replaces=replaces)
        self._note(row, parent, message)
        self._uncommitted.append(row)
        return row


def _marks(transcript: Transcript) -> list[object]:
    return [(at, each.role, each.time, each.text) for at, each in enumerate(unabridged(transcript))]
