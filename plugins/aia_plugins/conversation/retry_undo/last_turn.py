"""Finding the last turn, and copying its answer."""

from __future__ import annotations

from aia import AiaError, Session, Transcript, Turn, in_thread


class Memory:
    """The latest turn. Unlike `session.last_turn`, it outlasts a summary and a switch."""

    turn: Turn | None = None


def memory(session: Session) -> Memory:
    return session.state("retry_undo.memory", Memory)


def remembered(session: Session, transcript: Transcript) -> Turn | None:
    """The latest turn, if it got no answer or its answers still end the transcript."""
    turn = memory(session).turn
    if turn and turn.messages and transcript[-len(turn.messages) :] != turn.messages:
        return None
    return turn


def unanswered(session: Session) -> Turn | None:
    """The latest turn, if nothing came of it."""
    turn = memory(session).turn
    return turn if turn and not turn.messages else None


def split(transcript: Transcript) -> tuple[Transcript, Transcript]:
    """All before the last turn, and that turn. A summary has no answer, and so is no turn."""
    questions = [at for at, message in enumerate(transcript) if message.is_question]
    if not questions or transcript[-1].is_question or transcript[-1].replaces:
        return transcript, ()
    return transcript[: questions[-1]], transcript[questions[-1] :]


def is_bare_question(transcript: Transcript) -> bool:
    """Whether a kill has left the last turn with nothing but the user's message."""
    _, turn = split(transcript)
    return bool(turn) and not any(each.text or each.tool_calls for each in turn[1:])


def _last_answer(transcript: Transcript) -> str:
    """With the pieces of a continued answer joined, and a crew's answers under their names."""
    if transcript and transcript[-1].replaces:
        return _last_answer(transcript[-1].replaces)
    texts: dict[str, str] = {}
    while True:
        transcript, turn = split(transcript)
        answers = [message for message in turn if message.role == "assistant" and message.text.strip()]
        for robot in dict.fromkeys(message.robot for message in answers):
            texts[robot] = "\n\n".join(m.text for m in answers if m.robot == robot) + texts.get(robot, "")
        if not turn or not turn[0].resumes:
            break
    return "\n\n".join(f"**{robot}**:\n{text}" if len(texts) > 1 else text for robot, text in texts.items())


async def copy(session: Session, _: str) -> None:
    import pyperclip

    turn = remembered(session, session.transcript)
    outcome = turn.text if turn and turn.mode else ""  # a mode's, without the answers that led to it
    if not (text := outcome or _last_answer(session.transcript)):
        raise AiaError("There is no answer to copy.")
    try:
        await in_thread(pyperclip.copy, text)
    except pyperclip.PyperclipException:
        raise AiaError(
            "There is no clipboard here. On Linux, install wl-clipboard or xclip; or use /export FILE."
        ) from None
    session.show(f"Copied the last answer ({len(text):,} characters).")
