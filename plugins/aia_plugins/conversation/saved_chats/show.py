"""--show: all that was said in a saved chat."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from aia import Session, counted, message_json, message_markdown, shorten, unabridged

from . import database, listing
from .chat import Chat
from .tree import Branch


def show(session: Session, words: str, *, as_json: bool) -> None:
    with database.reading() as db:
        db.execute("BEGIN")
        chat = Chat.read(db, words or database.latest(db))
    branches = [] if chat.on_branch else chat.tree.branches(chat.state.transcript)
    if as_json:
        session.screen.write(json.dumps(_data(session, chat, branches)))
        return
    *blocks, last = _blocks(session, chat, branches)
    # Each is drawn by itself, so that a code block that was cut short does not swallow the rest.
    for block in blocks:
        session.screen.write_markdown(block)
        session.screen.write("")
    session.screen.write_markdown(last)


def _blocks(session: Session, chat: Chat, branches: list[Branch]) -> Iterator[str]:
    messages = unabridged(chat.state.transcript)
    yield f"# {chat.state.name or f'Chat {chat.id}'}"
    yield ", ".join(
        [chat.id, chat.state.origin, listing.when(chat.updated), counted(len(messages), "message")]
    )
    if system := _system_prompt(chat):
        yield f"## System\n\n{system}"
    for message in messages:
        yield message_markdown(session, message)
    for number, (transcript, shared) in enumerate(branches, 1):
        messages = unabridged(transcript)
        yield f"# Set aside: branch {number}"
        place = f"It follows “{shorten(messages[shared - 1].text, 50)}”. " if shared else ""
        yield f"{place}To go on with it: `aia --resume {chat.id}:{number}`"
        for message in messages[shared:]:
            yield message_markdown(session, message)


def _system_prompt(chat: Chat) -> str:
    return chat.state.settings.get("prompts.system_prompt") or ""


def _data(session: Session, chat: Chat, branches: list[Branch]) -> dict[str, Any]:
    return {
        "id": chat.id,
        "name": chat.state.name or None,
        "origin": chat.state.origin,
        "updated": listing.stamp(chat.updated),
        "system": _system_prompt(chat),
        "messages": [message_json(session, message) for message in unabridged(chat.state.transcript)],
        "branches": [
            {
                "id": f"{chat.id}:{number}",
                "messages": [message_json(session, message) for message in unabridged(transcript)[shared:]],
            }
            for number, (transcript, shared) in enumerate(branches, 1)
        ],
    }
