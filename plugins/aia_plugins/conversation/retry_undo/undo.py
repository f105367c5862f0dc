"""/undo and /redo. The workspace hears each rewind, and keeps the files in step."""

from __future__ import annotations

from typing import NamedTuple

from aia import AiaError, Rewound, SavedChats, Session, Transcript, TurnEnded, shorten

from .last_turn import memory, split, unanswered


class _Undo(NamedTuple):
    """The conversation before an undo, and after it."""

    before: Transcript
    after: Transcript
    reason_to_redo: str = "redo"


def _undos(session: Session) -> list[_Undo]:
    return session.state("retry_undo.undos", list)


async def undo(session: Session, _: str) -> None:
    before = session.transcript
    earlier, turn = split(before)
    if unanswered(session):
        memory(session).turn = None
        session.show("The last message got no answer, and is forgotten. Another /undo takes the one before.")
    elif turn:
        await session.rewind(earlier, "undo")
        rest = ". Another /undo takes back what came before it." * turn[0].resumes
        session.show(f"Undone: {_last_question(session, before)}{rest}")
    elif earlier and (whole := earlier[-1].replaces):
        _undos(session).append(_Undo(before, whole, "summary"))
        await session.rewind(whole, "summary")
        session.show(f"The summary is undone: the conversation has its {len(whole)} messages again.")
    else:
        raise AiaError("There is nothing to undo" + (" past the summary." if earlier else "."))


async def redo(session: Session, _: str) -> None:
    undos = _undos(session)
    last = undos.pop() if undos and undos[-1].after == session.transcript else _saved_undo(session)
    if not last:
        raise AiaError(
            "There is nothing to redo. /redo takes back an /undo or a /restore, until the next answer."
        )
    await session.rewind(last.before, last.reason_to_redo)
    session.show(f"Redone: {_last_question(session, last.before)}")


def _saved_undo(session: Session) -> _Undo | None:
    """That of an earlier run: the turn that last followed this conversation in the saved chat."""
    chats = session.service(SavedChats)
    now = session.transcript
    for longer in chats.set_aside(session) if chats else ():
        if longer[: len(now)] == now:
            questions = (at for at in range(len(now) + 1, len(longer)) if longer[at].is_question)
            return _Undo(longer[: next(questions, None)], now)
    return None


def note_rewind(session: Session, event: Rewound) -> None:
    if event.reason in ("undo", "restore"):
        _undos(session).append(_Undo(event.before, session.transcript))
    elif event.reason in ("clear", "resume"):
        _undos(session).clear()


def note_answer(session: Session, event: TurnEnded) -> None:
    if event.turn.messages:
        _undos(session).clear()


def _last_question(session: Session, transcript: Transcript) -> str:
    _, turn = split(transcript)
    if not turn:
        return "the summary" if transcript else "the empty conversation"
    return "/continue" if turn[0].resumes else shorten(session.secrets.redact(turn[0].text))
