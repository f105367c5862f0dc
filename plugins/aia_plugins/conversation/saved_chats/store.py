"""The connection that a session and its children write through, and the requests that wait for it."""

from __future__ import annotations

import asyncio
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from aia import AiaError, RequestEnded, Session, total_price

from . import database, records
from .chat import Chat


def store_of(session: Session) -> Store:
    return session.shared("saved_chats.store", lambda: Store(session.root))


class Store:
    """What fails to be written goes with the next write."""

    def __init__(self, root: Session) -> None:
        self._root = root
        self._db: sqlite3.Connection | None = None
        self._requests: list[tuple[Chat | None, RequestEnded]] = []
        self._timer: asyncio.Handle | None = None

    def count(self, request: RequestEnded, chat: Chat | None) -> None:
        """Notes a request. It is written with the next save of any chat, or else before the next request."""
        self._requests.append((chat, request))
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_soon(self._write_requests)

    def save(self, session: Session, chat: Chat) -> None:
        try:
            with self._transaction() as db:
                chat.write(db, session)
        except BaseException:
            chat.roll_back()
            raise
        chat.commit()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._write_requests()
        if self._db:
            self._db.close()

    def _write_requests(self) -> None:
        self._timer = None
        try:
            if self._requests:
                with self._transaction():
                    pass
        except AiaError as error:
            self._root.warn_once(str(error), error)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """It also writes the requests that wait."""
        with database.explained("Cannot save the chat in"):
            db = self._db = self._db or database.connect()
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    database.check_format(db)
                    yield db
                    rows = [self._row(chat, request) for chat, request in self._requests]
                    db.executemany("INSERT INTO requests VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            except sqlite3.OperationalError:
                db.execute("PRAGMA busy_timeout = 200")  # a lock that stays must not hold up every turn
                raise
            self._requests.clear()
            db.execute(f"PRAGMA busy_timeout = {database.PATIENCE_SECONDS * 1000:.0f}")

    def _row(self, chat: Chat | None, request: RequestEnded) -> tuple[object, ...]:
        if chat is None or chat.deleted:
            request = request._replace(error="")  # a server may quote a message that is not to be kept
        usage = request.usage
        return (
            chat and chat.id,
            request.time,
            time.strftime("%Y-%m-%d", time.localtime(request.time)),
            records.safe(self._root, request.model.name),
            usage and usage.input,
            usage and usage.output,
            total_price(self._root, [request]),
            records.dump(self._root, records.request_fields(request)),
            usage and usage.cache_read,
        )
