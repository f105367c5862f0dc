"""--delete-session: erasing a chat, and telling the plugins that keep something for it.

They hear the event `chat.deleted`. Its data holds only what no other chat has, as a fork may:
`questions`, the `time` of each of the user's messages, `texts`, each form of those messages' text, and
`files`, the bytes of each file that a model or a tool made. `ended` is when the chat was last saved.

A listener erases what it keeps of the chat, or tells the user where that stays.
"""

from __future__ import annotations

import json
import sqlite3

from aia import AiaError, Event, Session

from . import database

_FILES = """
    WITH files AS (
        SELECT chats.id AS chat, role, data FROM attachments
        JOIN messages ON messages.id = message JOIN chats ON number = messages.chat
    )
    SELECT data FROM files WHERE chat = :id AND role != 'user'
    EXCEPT SELECT data FROM files WHERE chat != :id AND role != 'user'
"""
_TEXTS = """
    WITH texts AS (
        SELECT chats.id AS chat, form.value AS text
        FROM messages JOIN chats ON number = messages.chat,
        json_each(
            json_array(text, json_extract(details, '$.original'), json_extract(details, '$.written'))
        ) AS form
        WHERE role = 'user' AND form.value != ''
    )
    SELECT text FROM texts WHERE chat = :id EXCEPT SELECT text FROM texts WHERE chat != :id
"""


async def delete(session: Session, words: str) -> None:
    with database.reading() as db, database.explained("Cannot finish erasing the chat from"):
        chat_id = database.find(db, words)
        if chat_id not in (words.strip().lower(), database.named(db, words)):
            raise AiaError(f"Deleting needs the whole id. Did you mean {chat_id}?")
        db.execute("PRAGMA secure_delete = ON")
        with db:
            db.execute("BEGIN IMMEDIATE")
            its_own = {
                "questions": _own_questions(db, chat_id),
                "texts": _own_texts(db, chat_id),
                "files": _own_files(db, chat_id),
                "ended": db.execute("SELECT updated FROM chats WHERE id = ?", (chat_id,)).fetchone()[0],
            }
            _remove_rows(db, chat_id)
        await session.emit(Event("chat.deleted", its_own))
        db.execute("VACUUM")  # pages keep stale copies of rows that have moved
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise AiaError(
                f"Chat {chat_id} is deleted, but its text stays in the files until the other programs "
                f"that are reading {database.path()} have closed it."
            )
    session.show(f"Deleted chat {chat_id}.")


def _own_questions(db: sqlite3.Connection, chat_id: str) -> list[float]:
    query = "SELECT chats.id, details FROM messages JOIN chats ON number = chat WHERE role = 'user'"
    own: set[float] = set()
    others: set[float] = set()
    for holder, details in db.execute(query):
        if asked := json.loads(details).get("time"):
            (own if holder == chat_id else others).add(asked)
    return sorted(own - others)


def _own_texts(db: sqlite3.Connection, chat_id: str) -> list[str]:
    return [text for (text,) in db.execute(_TEXTS, {"id": chat_id})]


def _own_files(db: sqlite3.Connection, chat_id: str) -> list[bytes]:
    return [data for (data,) in db.execute(_FILES, {"id": chat_id})]


def _remove_rows(db: sqlite3.Connection, chat_id: str) -> None:
    db.execute("DELETE FROM chats WHERE id = ?", (chat_id,))
    db.execute(  # they were paid for, and so stay in --usage
        "UPDATE requests SET chat = NULL, details = json_set(details, '$.robot', '', '$.error', '') "
        "WHERE chat = ?",
        (chat_id,),
    )
    db.execute("INSERT INTO search (search) VALUES ('optimize')")  # until then it keeps the words
