"""`@path`, typed at the chat's input line, brings that file with the message."""

from __future__ import annotations

import re

from aia import (
    InputHandled,
    Line,
    LineHandler,
    Listener,
    Material,
    Service,
    Session,
    TurnStarted,
    hookimpl,
)


def brought(session: Session) -> dict[str, Material]:
    """What each `@path` of the current line came to."""
    return session.state("at_files.brought", dict)


class AtFiles:
    async def handle(self, session: Session, line: Line) -> bool:
        if line.at_keyboard and "@" in line.text:
            from .words import bring_files

            await bring_files(session, line, brought(session))
        return False


def unmention(session: Session, event: TurnStarted) -> None:
    """Keeps a file's name from being taken for that of an unknown robot."""
    for word in brought(session):
        at_sign = rf"@(?={re.escape(word[1:])}(?!\w))"
        event.turn.written = re.sub(at_sign, "", event.turn.written)


def tell_of_unsent(session: Session, event: TurnStarted) -> None:
    if session.root is session and "@" in event.turn.written:
        from .words import tell_of_unsent

        tell_of_unsent(event.turn)


def release(session: Session, event: InputHandled) -> None:
    """A file belongs to its own message. If that fails, it must not go with the next."""
    files = brought(session)
    for file in files.values():
        session.waiting_text = tuple(text for text in session.waiting_text if text != file.text)
        session.attachments = tuple(each for each in session.attachments if each not in file.attachments)
    files.clear()


@hookimpl
def aia_services() -> list[Service]:
    return [Service(LineHandler, AtFiles())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(TurnStarted, unmention),
        Listener(TurnStarted, tell_of_unsent),
        Listener(InputHandled, release),
    ]
