"""Every turn saved as it goes: --continue, --resume, --show, --list-sessions, --usage, /name and /fork."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia import (
    Action,
    AiaError,
    ChatOpened,
    Directive,
    InputHandled,
    Listener,
    MessageAdded,
    RequestEnded,
    Rewound,
    SavedChat,
    SavedChats,
    Service,
    Session,
    SessionClosing,
    SessionStarted,
    Setting,
    Transcript,
    TurnEnded,
    counted,
    hookimpl,
    shorten,
    unquoted,
)

if TYPE_CHECKING:
    from .private import PrivateTurns
    from .saver import Saver

_RECALLED = 5
_PICK = "--pick"  # no name or id starts with a hyphen
_JSON = Setting("as_json", bool, False, "Print JSON", ("--json",), for_this_run=True)


def _private(session: Session) -> PrivateTurns:
    from .private import private_turns

    return private_turns(session)


def _saver(session: Session) -> Saver:
    from .saver import Saver

    return session.state("saved_chats.saver", lambda: Saver(session))


def _saving(session: Session) -> bool:
    return bool(session.settings["flags.save"])


def _resuming(session: Session) -> bool:
    return session.settings["resume"] is not None or session.settings["continue"]


# Resuming


async def resume(session: Session, _: SessionStarted) -> None:
    if not _resuming(session):
        return
    words = session.settings["resume"]
    if words is not None and session.settings["continue"]:
        raise AiaError("Give --continue or --resume, not both.")
    if words == _PICK:
        from . import listing

        words = await listing.pick(session)
    await _saver(session).resume(words)
    if words is None and not session.interactive:
        session.notice(_continuing(session))


def _continuing(session: Session) -> str:
    chat = _saver(session).chat
    about = chat.state.name or shorten(chat.title, 50) or "cleared"
    return f"Continuing chat {chat.id} ({about}), with {counted(len(session.transcript), 'message')}."


def recall(session: Session, _: ChatOpened) -> None:
    """Shows where a resumed chat left off."""
    if not _resuming(session):
        return
    transcript = session.transcript
    session.show(_continuing(session))
    asked = max(
        (n for n, message in enumerate(transcript) if message.is_question or message.replaces), default=0
    )
    said = [each for each in transcript[asked:] if each.role != "tool" and each.text and not each.aside]
    for message in said[:1] + said[1:][-_RECALLED:]:
        text = "/continue" if message.resumes else shorten(message.text, 150)
        session.notice(f"  {message.robot or 'You'}: {text}")
    if session.unfinished:
        session.show("That answer was stopped before its end. /continue goes on from there.")


# Saving


def save_step(session: Session, step: MessageAdded) -> None:
    if _saving(session) and not _private(session).retrying:
        _saver(session).save_step(step)


def save_turn(session: Session, event: TurnEnded) -> None:
    private = _private(session)
    if private.retrying and _saving(session):
        session.notice("This message was first sent while save was off, so it stays unsaved.")
    if private.retrying or not _saving(session):
        private.add(event.turn)
    if _saving(session):
        _saver(session).end_turn(event.turn)
        _saver(session).save(answered=bool(event.turn.messages))


def save(session: Session, _: InputHandled) -> None:
    if _saving(session):
        _saver(session).save()


def follow(session: Session, event: Rewound) -> None:
    _private(session).follow(event, session.transcript)
    if _saving(session) or (event.reason == "clear" and session.root is session):
        _saver(session).follow(event)


def count(session: Session, request: RequestEnded) -> None:
    """A request belongs to its own chat, or else to that of the nearest parent that is saved."""
    payer: Session | None = session
    while payer and not _saving(payer):
        payer = payer.parent
    if request.billed and payer:
        from .store import store_of

        store_of(session).count(request, _saver(payer).chat)


def say_how_to_continue(session: Session, _: SessionClosing) -> None:
    if not (_saving(session) and session.conversing):
        return
    saver = _saver(session)
    saver.save()
    if saver.chat.state.transcript and not saver.chat.deleted:
        session.show(f"To continue it: aia --resume {saver.chat.id}   (the latest chat here: aia --continue)")


# Directives and actions


def _saving_saver(session: Session) -> Saver:
    if not _saving(session):
        raise AiaError("This chat is not being saved. /config save true saves it from here on.")
    return _saver(session)


def name_chat(session: Session, name: str) -> None:
    _saving_saver(session).name(unquoted(name).strip())


def fork_chat(session: Session, name: str) -> None:
    _saving_saver(session).fork(unquoted(name).strip())


def list_chats(session: Session, terms: str) -> str:
    from .listing import list_chats

    return list_chats(session, terms, as_json=session.settings[_JSON.key])


def show_chat(session: Session, words: str) -> None:
    from .show import show

    show(session, words, as_json=session.settings[_JSON.key])


def show_usage(session: Session, since: str) -> None:
    from .usage import usage

    usage(session, since, as_json=session.settings[_JSON.key])


async def delete_chat(session: Session, words: str) -> None:
    from .deleting import delete

    await delete(session, words)


def _names_and_ids(session: Session) -> list[str]:
    from .listing import names_and_ids

    try:
        return names_and_ids()
    except AiaError:
        return []


class _Chats:
    is_resuming = staticmethod(_resuming)

    def resume_at_start(self, session: Session, chat_id: str) -> None:
        session.settings.set("resume", chat_id, "command line")

    def id_of(self, session: Session) -> str:
        return _saver(session).chat.id

    def set_aside(self, session: Session) -> list[Transcript]:
        branches = _saver(session).chat.tree.branches(session.transcript)
        return [branch.transcript for branch in reversed(branches)]

    def all(self) -> list[SavedChat]:
        from .listing import all_chats

        return all_chats()


@hookimpl
def aia_services() -> list[Service]:
    return [Service(SavedChats, _Chats())]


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
            "Go on with the saved chat of this name or id, or pick one from a list",
            ("--resume",),
            metavar="[ID]",
            implied=_PICK,
            complete=_names_and_ids,
            for_this_run=True,
        ),
        Action(("--show",), "Show a saved chat whole, by default the latest", show_chat, "[ID]", (_JSON,)),
        Action(
            ("--list-sessions",),
            "List the saved chats, or those that hold all TERMS",
            list_chats,
            "[TERMS]",
            (_JSON,),
        ),
        Action(("--delete-session",), "Erase a saved chat from the disk", delete_chat, "ID"),
        Action(
            ("--usage",),
            "Show tokens and cost by day and by model, as in --usage 30d",
            show_usage,
            "[SINCE]",
            (_JSON,),
        ),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("name", "Name this chat, for --resume and --show", name_chat, usage="[NAME]"),
        Directive("fork", "Go on in a copy of this chat, and leave it as it is", fork_chat, usage="[NAME]"),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, resume, first=True),
        Listener(ChatOpened, recall),
        Listener(RequestEnded, count),
        Listener(MessageAdded, save_step, first=True),
        Listener(TurnEnded, save_turn, first=True),
        Listener(InputHandled, save, first=True),
        Listener(Rewound, follow, first=True),
        Listener(SessionClosing, say_how_to_continue),
    ]
