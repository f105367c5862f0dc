"""What can be done with the last turn: ask it again, finish it, take it back, copy it."""

from __future__ import annotations

from typing import NamedTuple

from aia import AiaError, Mode, Refused, Session, Transcript, Turn, TurnStarted, in_thread, shorten

from .compact import originals

_CONTINUE = "Your answer was cut short. Go on from exactly where it stopped, and repeat nothing."


class _Asked(NamedTuple):
    """A message as it came, before a mode could reword it."""

    turn: Turn
    prompt: str
    written: str


def _asked(session: Session) -> list[_Asked]:
    return session.state("steering.asked", list)


def remember(session: Session, event: TurnStarted) -> None:
    _asked(session)[:] = [_Asked(event.turn, event.turn.prompt, event.turn.written)]


def _latest(session: Session, transcript: Transcript) -> _Asked | None:
    """The last message sent, if it got no answer or its answers still end the conversation."""
    for asked in _asked(session):
        added = asked.turn.messages
        if asked.turn is session.last_turn and (not added or transcript[-len(added) :] == added):
            return asked
    return None


def _split(transcript: Transcript) -> tuple[Transcript, Transcript]:
    """All before the last turn, and that turn. A summary has no answer, and so is no turn."""
    for start in reversed(range(len(transcript))):
        if transcript[start].role == "user":
            return (transcript[:start], transcript[start:]) if transcript[start + 1 :] else (transcript, ())
    return transcript, ()


def undo(session: Session, _: str) -> None:
    earlier, turn = _split(session.transcript)
    if (latest := _latest(session, session.transcript)) and not latest.turn.messages:
        session.last_turn = None
        session.show("The last message got no answer, and is forgotten. Another /undo takes the one before.")
    elif turn:
        session.transcript, session.last_turn = earlier, None
        session.show(f"Undone: {shorten(session.secrets.redact(turn[0].text))}")
    elif earlier and (whole := originals(session).get(earlier[-1].text)):
        session.transcript = whole
        session.show(f"The summary is undone: the conversation has its {len(whole)} messages again.")
    else:
        raise AiaError("There is nothing to undo" + (" past the summary." if earlier else "."))


async def retry(session: Session, _: str) -> None:
    before = whole = session.transcript
    if len(before) == 1 and not _latest(session, before):  # a fresh summary holds the answer to replace
        whole = originals(session).get(before[0].text, before)
    latest = _latest(session, whole)
    earlier, last = (whole, ()) if latest and not latest.turn.messages else _split(whole)
    if latest:
        prompt, attachments, written = latest.prompt, latest.turn.attachments, latest.written
    elif last:
        prompt, attachments, written = last[0].text, last[0].attachments, ""
    else:
        raise AiaError("There is no message to retry.")
    if whole is not before:
        session.notice("The summary is undone, to ask its last message again.")
    mode = _same_mode(session, latest.turn) if latest else None
    seats = _cut_short(earlier) if prompt == _CONTINUE else {message.seat for message in last[1:]}
    if seats and not (mode or written) and seats < {member.seat for member in session.crew}:
        mode = _answered_by(seats)  # the words that addressed them are gone
    waiting, session.attachments, session.transcript = session.attachments, (), earlier
    try:
        await session.send(prompt, attachments, written=written, mode=None if session.armed else mode)
    finally:
        session.attachments = tuple(each for each in waiting if each not in attachments)
        if len(session.transcript) == len(earlier):  # nothing came, so the old answer stays
            session.transcript, session.attachments = before, waiting
            session.last_turn = latest.turn if latest else None
            _asked(session)[:] = [latest] if latest else []


def _same_mode(session: Session, turn: Turn) -> Mode | str | None:
    if turn.asked and turn.asked[0].name == turn.mode and not turn.asked[0].listed:
        return turn.asked[0]  # a directive's own, which the registry does not have
    mode = session.registry.modes.get(turn.mode)
    return f"{mode.name} {turn.args}" if mode and mode.listed else None


def _answered_by(seats: set[str]) -> Mode:
    async def answer(turn: Turn) -> None:
        robots = [robot for robot in turn.crew if robot.member.seat in seats] or [turn.chief]
        try:
            await (turn.answer_all(robots) if len(robots) > 1 else turn.answer(robots[0]))
        except AiaError as error:  # falling back would put the message to robots that it is not for
            raise Refused(str(error)) from error

    return Mode("", "", answer, title="The answer", listed=False)


def _cut_short(transcript: Transcript) -> set[str]:
    """The seats of the robots that did not get to the end of their last answer."""
    endings = {message.seat: message for message in _split(transcript)[1][1:]}
    return {seat for seat, last in endings.items() if last.error or last.role == "tool"}


async def carry_on(session: Session, _: str) -> None:
    if not (seats := _cut_short(session.transcript)):
        raise AiaError("No answer was cut short, so there is nothing to continue. /retry asks again.")
    await session.send(_CONTINUE, mode=_answered_by(seats))


def _last_answer(transcript: Transcript) -> str:
    """With the pieces of a continued answer joined, and a crew's answers under their names."""
    texts: dict[str, str] = {}
    while True:
        transcript, turn = _split(transcript)
        said = [message for message in turn if message.role == "assistant" and message.text.strip()]
        for robot in dict.fromkeys(message.robot for message in said):
            texts[robot] = "\n\n".join(m.text for m in said if m.robot == robot) + texts.get(robot, "")
        if not turn or turn[0].text != _CONTINUE:
            break
    return "\n\n".join(f"**{robot}**:\n{text}" if len(texts) > 1 else text for robot, text in texts.items())


async def copy(session: Session, _: str) -> None:
    import pyperclip

    latest = _latest(session, session.transcript)
    outcome = latest.turn.text if latest and latest.turn.mode else ""  # a mode's, without its drafts
    if not (text := outcome or _last_answer(session.transcript)):
        raise AiaError("There is no answer to copy.")
    try:
        await in_thread(pyperclip.copy, text)
    except pyperclip.PyperclipException:
        raise AiaError(
            "There is no clipboard here. On Linux, install wl-clipboard or xclip; or use /export FILE."
        ) from None
    session.show(f"Copied the last answer ({len(text):,} characters).")
