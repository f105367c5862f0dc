"""--list-sessions: the saved chats, newest first, and a search of their text."""

from __future__ import annotations

import os
import re
import sqlite3
import sys
import time
import unicodedata

from aia import Session, columns, printable, shorten

from . import database

_ON_A_TERMINAL = 30
_WIDTH = 70


def list_chats(session: Session, words: str) -> str | None:
    terms = words.encode(errors="replace").decode().split()
    with database.reading() as db:
        db.execute("BEGIN")
        found = _search(db, terms) if terms else None
        everything = db.execute(
            "SELECT number, id, updated, directory, title FROM chats ORDER BY updated DESC"
        )
        chats = [chat for chat in everything if found is None or chat[0] in found]
        shown = chats[:_ON_A_TERMINAL] if sys.stdout.isatty() else chats
        home, rows = os.path.expanduser("~"), []
        for number, chat_id, updated, directory, title in shown:
            line = shorten(title, _WIDTH) if found is None else _matching_line(db, found[number], terms[0])
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(updated))
            rows.append((chat_id, when, _short_directory(directory, home), line))
    if not chats:
        session.notice(f"No saved chat holds '{shorten(words)}'." if terms else "There are no saved chats.")
    elif len(shown) < len(chats):
        session.notice(
            f"The newest {len(shown)} of {len(chats):,}. Search terms narrow them, and a pipe gets all."
        )
    return printable(session.secrets.redact(columns(rows)))


def _search(db: sqlite3.Connection, terms: list[str]) -> dict[int, int]:
    """The chats that hold every term, each with the first message that holds the first term."""
    first, *others = (_holding(db, term) for term in terms)
    return {chat: message for chat, message in first.items() if all(chat in other for other in others)}


def _holding(db: sqlite3.Connection, term: str) -> dict[int, int]:
    if _is_words(term):
        where = "id IN (SELECT rowid FROM search WHERE search MATCH ?)"
        value = '"' + term.replace('"', '""') + '"*'  # in quotes, nothing is the query language's
    else:
        where, value = "role != 'tool' AND instr(lower(text), lower(?))", term
    return dict(db.execute(f"SELECT chat, min(id) FROM messages WHERE {where} GROUP BY chat", (value,)))


def _is_words(term: str) -> bool:
    """The index knows words only: not `c++`, and not a part of a sentence written without spaces."""
    unspaced = any(
        "\u0e00" <= c <= "\u109f" or "\u1780" <= c <= "\u17ff" or "\u3000" <= c <= "\u9fff" for c in term
    )
    return not unspaced and any(map(str.isalnum, term)) and term[-1] not in "+#"


def _matching_line(db: sqlite3.Connection, message: int, term: str) -> str:
    text: str = db.execute("SELECT text FROM messages WHERE id = ?", (message,)).fetchone()[0]
    folded, term = _folded(text), _folded(term)
    first_word = re.findall(r"[^\W_]+", term)[:1]
    patterns = (rf"(?<![^\W_]){re.escape(term)}", re.escape(term), *first_word, "")
    at = next(filter(None, (re.search(pattern, folded) for pattern in patterns))).start()
    start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
    line = text[start : end if end >= 0 else None]
    if len(line) > _WIDTH and at - start > _WIDTH // 2:
        cut = at - start - _WIDTH // 3
        line = "…" + line[line.find(" ", cut, at - start) + 1 or cut :]
    return shorten(line, _WIDTH)


def _folded(text: str) -> str:
    """In lower case and without accents, as the index has it. Every character keeps its place."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(c): unicodedata.normalize("NFD", c)[0].lower()[0] for c in set(text)})


def _short_directory(directory: str, home: str) -> str:
    name = "~" + directory[len(home) :] if f"{directory}/".startswith(f"{home}/") else directory
    return shorten(name if len(name) <= 24 else "…" + name[-23:])
