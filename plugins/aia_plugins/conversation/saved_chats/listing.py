"""Lists of the saved chats: --list-sessions with its search, the picker, and the shell's completion."""

from __future__ import annotations

import json
import os
import re
import sqlite3
import time
import unicodedata
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, SavedChat, Session, columns, printable, shorten

from . import database

_CHATS_ON_A_TERMINAL = 25
_RUNS_ON_A_TERMINAL = 5
_RUNS_TO_PICK_FROM = 200
_WIDTH = 70


class _Entry(NamedTuple):
    number: int
    id: str
    updated: float
    directory: str
    title: str
    name: str
    origin: str

    @property
    def is_run(self) -> bool:
        """Whether it is a one-shot run or a script that nobody has named."""
        return self.origin != "chat" and not self.name

    def cells(self, line: str = "") -> tuple[str, ...]:
        name = f"[{self.name}] " if self.name else ""
        return self.id, when(self.updated), _short_directory(self.directory), name + (line or self.start)

    @property
    def start(self) -> str:
        return shorten(self.title, _WIDTH)


def when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def stamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def _entries(db: sqlite3.Connection) -> list[_Entry]:
    query = (
        f"SELECT {', '.join(_Entry._fields)} FROM chats WHERE title != '' OR name != '' ORDER BY updated DESC"
    )
    return list(map(_Entry._make, db.execute(query)))


def all_chats() -> list[SavedChat]:
    with database.reading() as db:
        return [
            SavedChat(e.id, e.name or e.start, Path(e.directory), e.updated, e.is_run) for e in _entries(db)
        ]


def _chats_then_runs(entries: list[_Entry], chats: int | None, runs: int) -> list[_Entry]:
    """The newest of each kind, so that many runs do not crowd the chats out."""
    newest_chats = [entry for entry in entries if not entry.is_run][:chats]
    return newest_chats + [entry for entry in entries if entry.is_run][:runs]


def list_chats(session: Session, words: str, *, as_json: bool) -> str:
    terms = words.encode(errors="replace").decode().split()
    with database.reading() as db:
        db.execute("BEGIN")
        found = _search(db, terms) if terms else {}
        entries = [e for e in _entries(db) if not terms or e.number in found or _has_in_name(e, terms)]
        shown = _for_a_terminal(entries) if session.screen.out_width and not as_json else entries
        lines = {e.id: _matching_line(db, found[e.number], terms[0]) for e in shown if e.number in found}
    if as_json:
        return json.dumps([_data(entry, lines.get(entry.id)) for entry in shown])
    if not entries:
        session.notice(f"No saved chat holds '{shorten(words)}'." if terms else "There are no saved chats.")
    elif len(shown) < len(entries):
        session.notice(f"{len(shown)} of {len(entries):,}. Search terms narrow them, and a pipe gets all.")
    return printable(columns([entry.cells(lines.get(entry.id, "")) for entry in shown]))


def _for_a_terminal(entries: list[_Entry]) -> list[_Entry]:
    room = _CHATS_ON_A_TERMINAL + _RUNS_ON_A_TERMINAL
    runs = sum(entry.is_run for entry in entries)
    chats = min(len(entries) - runs, max(_CHATS_ON_A_TERMINAL, room - runs))
    return sorted(_chats_then_runs(entries, chats, room - chats), key=lambda entry: -entry.updated)


def _has_in_name(entry: _Entry, terms: list[str]) -> bool:
    return bool(entry.name) and all(_folded(term) in _folded(entry.name) for term in terms)


def _data(entry: _Entry, match: str | None) -> dict[str, str | None]:
    return {
        "id": entry.id,
        "name": entry.name or None,
        "origin": entry.origin,
        "updated": stamp(entry.updated),
        "directory": entry.directory,
        "title": entry.title,
        "match": match,
    }


def _to_choose_from() -> list[_Entry]:
    with database.reading() as db:
        return _chats_then_runs(_entries(db), None, _RUNS_TO_PICK_FROM)


def names_and_ids() -> list[str]:
    entries = _to_choose_from()
    return [entry.name for entry in entries if entry.name] + [entry.id for entry in entries]


async def pick(session: Session) -> str:
    """The id of the chat that the user picks."""
    if not session.screen.can_ask:
        raise AiaError("With no terminal, --resume needs a chat's id or name. --list-sessions shows them.")
    entries = _to_choose_from()
    if not entries:
        raise AiaError("There are no saved chats.")
    lines = columns([entry.cells() for entry in entries]).split("\n")
    choices = {entry.id: line for entry, line in zip(entries, lines, strict=True)}
    if chat_id := await session.screen.pick("Resume", choices):
        return chat_id
    raise AiaError("No chat was picked.")


def _search(db: sqlite3.Connection, terms: list[str]) -> dict[int, int]:
    """The chats that hold every term, each with the first message that holds the first term."""
    first, *others = (_holding(db, term) for term in terms)
    return {chat: message for chat, message in first.items() if all(chat in other for other in others)}


def _holding(db: sqlite3.Connection, term: str) -> dict[int, int]:
    if _is_words(term):
        where = "id IN (SELECT rowid FROM search WHERE search MATCH ?)"
        value = '"' + term.replace('"', '""') + '"*'  # in quotes, nothing is the query language's
    else:
        where = "role != 'tool' AND instr(lower(text), lower(?))"
        value = term
    return dict(db.execute(f"SELECT chat, min(id) FROM messages WHERE {where} GROUP BY chat", (value,)))


def _is_words(term: str) -> bool:
    """The index knows words only: not `c++`, and not a part of a sentence written without spaces."""
    unspaced = any(
        "\u0e00" <= c <= "\u109f" or "\u1780" <= c <= "\u17ff" or "\u3000" <= c <= "\u9fff" for c in term
    )
    return not unspaced and any(map(str.isalnum, term)) and term[-1] not in "+#"


def _matching_line(db: sqlite3.Connection, message: int, term: str) -> str:
    text: str = db.execute("SELECT text FROM messages WHERE id = ?", (message,)).fetchone()[0]
    folded = _folded(text)
    term = _folded(term)
    first_word = re.findall(r"[^\W_]+", term)[:1]
    patterns = (rf"(?<![^\W_]){re.escape(term)}", re.escape(term), *first_word, "")
    at = next(filter(None, (re.search(pattern, folded) for pattern in patterns))).start()
    start = text.rfind("\n", 0, at) + 1
    end = text.find("\n", at)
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


def _short_directory(directory: str) -> str:
    home = os.path.expanduser("~")
    name = "~" + directory[len(home) :] if f"{directory}/".startswith(f"{home}/") else directory
    return shorten(name if len(name) <= 24 else "…" + name[-23:])
