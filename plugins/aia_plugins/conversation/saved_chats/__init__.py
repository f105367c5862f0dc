"""Every turn saved as it ends: --continue, --resume, --list-sessions and --delete-session."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia import (
    Action,
    AiaError,
    ChatOpened,
    InputHandled,
    Listener,
    Session,
    SessionClosing,
    SessionStarted,
    Setting,
    TurnEnded,
    counted,
    hookimpl,
    shorten,
)

if TYPE_CHECKING:
    from .keeper import Keeper


def _keeper(session: Session) -> Keeper:
    from .keeper import Keeper

    return session.state("saved_chats", lambda: Keeper(session))


def resume(session: Session, _: SessionStarted) -> None:
    chat_id, latest = session.settings["resume"], session.settings["continue"]
    if chat_id is not None and latest:
        raise AiaError("Give --continue or --resume, not both.")
    if chat_id is not None or latest:
        _keeper(session).resume(chat_id)


def recall(session: Session, _: ChatOpened) -> None:
    """Shows where a resumed chat left off."""
    if session.settings["resume"] is None and not session.settings["continue"]:
        return
    transcript = session.transcript
    session.show(f"Continuing chat {_keeper(session).id}, with {counted(len(transcript), 'message')}.")
    asked = max((n for n, message in enumerate(transcript) if message.role == "user"), default=0)
    for message in transcript[asked:]:
        if message.role != "tool" and message.text:
            session.notice(f"  {message.robot or 'You'}: {shorten(message.text, 150)}")


def save(session: Session, event: TurnEnded | InputHandled) -> None:
    if session.settings["flags.save"]:
        _keeper(session).save(answered=isinstance(event, TurnEnded) and bool(event.turn.messages))


def say_how_to_continue(session: Session, _: SessionClosing) -> None:
    if session.settings["flags.save"] and session.conversing and session.transcript:
        _keeper(session).save(answered=False)
        if chat_id := _keeper(session).id:
            session.show(f"To continue it: aia --resume {chat_id}   (the latest chat here: aia --continue)")


def list_chats(session: Session, terms: str) -> str | None:
    from . import listing

    return listing.list_chats(session, terms)


def delete(session: Session, chat_id: str) -> None:
    from . import database

    database.delete(session, chat_id)


def _ids(session: Session) -> list[str]:
    from . import database

    try:
        with database.reading() as db:
            return database.ids(db)
    except AiaError:
        return []


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Setting(
            "continue",
            bool,
            False,
            "Go on with the latest chat in this directory",
            ("--continue",),
            for_this_run=True,
        ),
        Setting(
            "resume",
            str,
            None,
            "Go on with the saved chat whose id starts so",
            ("--resume",),
            metavar="ID",
            complete=_ids,
            for_this_run=True,
        ),
        Action(
            ("--list-sessions",), "List the saved chats, or those that hold all TERMS", list_chats, "[TERMS]"
        ),
        Action(("--delete-session",), "Erase a saved chat from the disk", delete, "ID"),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, resume, first=True),
        Listener(ChatOpened, recall),
        Listener(TurnEnded, save, first=True),
        Listener(InputHandled, save, first=True),
        Listener(SessionClosing, say_how_to_continue),
    ]
