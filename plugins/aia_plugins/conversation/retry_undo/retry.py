"""/retry: the last message again, as the user sent it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from aia import AiaError, Attachment, Expander, Line, Material, Mode, Session, Transcript, Turn, answered_by

from .last_turn import is_bare_question, memory, remembered, split, unanswered


class _Question(NamedTuple):
    """A message as it came, before any plugin edited it."""

    earlier: Transcript
    """The conversation that it follows."""
    text: str
    attachments: tuple[Attachment, ...]
    written: str
    mode: Mode | str | None
    resumes: bool


async def retry(session: Session, more: str) -> None:
    question = _last_question(session)
    if more:
        question = await _amended(session, question, more)
    before = session.transcript
    old_turn = memory(session).turn
    mode = None if session.armed else question.mode
    try:
        if question.earlier is not before:
            await session.rewind(question.earlier, "retry")
        with _nothing_waiting(session, question):
            if question.resumes and not more:
                await session.go_on()
            else:
                await session.send(question.text, question.attachments, written=question.written, mode=mode)
    finally:
        came_to_nothing = is_bare_question(session.transcript) and not is_bare_question(before)
        if (came_to_nothing or not _has_answer(session, question)) and question.earlier is not before:
            await session.rewind(before, "retry")  # the old answer stays
            memory(session).turn = old_turn


def _has_answer(session: Session, question: _Question) -> bool:
    return len(session.transcript) > len(question.earlier)


def _last_question(session: Session) -> _Question:
    transcript = session.transcript
    if turn := unanswered(session):
        return _from_turn(session, turn, transcript)
    while transcript and transcript[-1].replaces:
        session.notice("The summary is undone, to ask its last message again.")
        transcript = transcript[-1].replaces
    earlier, last = split(transcript)
    if not last:
        raise AiaError("There is no message to retry.")
    turn = remembered(session, transcript)
    question = _from_turn(session, turn, earlier) if turn else _from_record(session, last, earlier)
    steering = dict.fromkeys(each.text for each in last if each.aside == "steering")
    return question._replace(
        text="\n\n".join([question.text, *steering]), resumes=question.resumes and not steering
    )


def _from_turn(session: Session, turn: Turn, earlier: Transcript) -> _Question:
    mode: Mode | str | None = _listed(session, f"{turn.mode} {turn.args}")
    if turn.asked and turn.asked[0].name == turn.mode and not turn.asked[0].listed:
        mode = turn.asked[0]  # a directive's own, which the registry does not have
    return _Question(earlier, turn.original, turn.attachments, turn.written, mode, turn.resumes)


def _from_record(session: Session, last: Transcript, earlier: Transcript) -> _Question:
    """After a resume or an undo. With no mode on record, the answers show who was asked."""
    message, *answers = last
    text = message.original or message.text
    seats = {answer.seat for answer in answers if answer.seat and answer.model}
    mode: Mode | str | None = _listed(session, message.mode)
    if not (mode or message.written) and seats and seats < {member.seat for member in session.crew}:
        mode = answered_by(seats)
    name = message.mode.partition(" ")[0]
    if name and name not in session.registry.modes:
        session.notice(f"/{name} cannot be repeated from here, so the message is asked without it.")
    return _Question(earlier, text, message.attachments, message.written, mode, message.resumes)


def _listed(session: Session, mode_and_arguments: str) -> str | None:
    """The same words, if the mode can be asked for by its name. The others claim a message by themselves."""
    mode = session.registry.modes.get(mode_and_arguments.partition(" ")[0])
    return mode_and_arguments if mode and mode.is_named else None


async def _amended(session: Session, question: _Question, more: str) -> _Question:
    expander = session.service(Expander)
    expanded = await expander.expand_line(session, Line(more)) if expander else more
    return question._replace(
        text=f"{question.text}\n\n{expanded}", written=f"{question.written}\n\n{more}".strip()
    )


@contextmanager
def _nothing_waiting(session: Session, question: _Question) -> Iterator[None]:
    """What waits for the next message goes on waiting, unless the question holds it and gets an answer."""
    files = session.attachments
    texts = session.waiting_text
    session.attachments = ()
    session.waiting_text = ()
    try:
        yield
    finally:
        if _has_answer(session, question):
            files = tuple(file for file in files if file not in question.attachments)
            texts = tuple(text for text in texts if text.strip() not in question.text)
        session.attach(Material(attachments=files))
        for text in texts:
            session.attach(Material(text))
