"""Going on with a turn that did not reach its end."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia.base.errors import AiaError, Refused
from aia.engine.modes import take_printed_turn
from aia.engine.steps import last_turn_of, unfinished_seats
from aia.engine.turn import Turn, new_turn
from aia.spec.extensions import Mode
from aia.spec.messages import Material, Transcript

if TYPE_CHECKING:
    from aia.engine.session import Session

_FINISH_THE_TEXT = "Your answer was cut short. Go on from exactly where it stopped, and repeat nothing."
_FINISH_THE_WORK = "Go on with the task from where you stopped. Do nothing again that is done."


async def go_on(session: Session) -> Turn:
    """A turn in which the robots that were stopped go on with their answers, or their mode runs again."""
    if not (seats := unfinished_seats(session.transcript)):
        raise AiaError("No answer was cut short, so there is nothing to continue. /retry asks again.")
    stopped = last_turn_of(session.transcript)
    if stopped[0].mode and _needs_its_mode(session, stopped):
        return await _run_again(session, stopped)
    await _check_tools(session)
    turn = new_turn(session, Material(_words_to_go_on(session.transcript)))
    turn.resumes = True
    return await take_printed_turn(turn, answered_by(seats))


def _needs_its_mode(session: Session, stopped: Transcript) -> bool:
    """Whether a robot's answer would pass for what only the mode can give, such as a checked result."""
    name, _, args = stopped[0].mode.partition(" ")
    mode = session.registry.modes.get(name)
    if mode and mode.is_named:
        if _is_bare(stopped) or (mode.restarts and mode.restarts(args)):
            return True
        session.notice(f"Going on without /{name}. /retry runs it again.")
    return False


async def _run_again(session: Session, stopped: Transcript) -> Turn:
    """The same message with what was said to it. It takes the place of a turn that nothing came of."""
    question = stopped[0]
    steering = dict.fromkeys(each.text for each in stopped if each.aside == "steering")
    text = "\n\n".join([question.original or question.text, *steering])
    before = session.transcript
    is_replaced = _is_bare(stopped) and before[-len(stopped) :] == stopped
    if is_replaced:
        await session.rewind(before[: -len(stopped)], "retry")
    # A stop leaves what was attached waiting, though the question holds it.
    session.attachments = tuple(each for each in session.attachments if each not in question.attachments)
    session.waiting_text = tuple(each for each in session.waiting_text if each.strip() not in text)
    turn = new_turn(session, Material(text, question.attachments), question.written)
    turn.resumes = question.resumes or not is_replaced
    is_standing = question.mode == session.settings["mode"]  # then a mention comes first, as it did
    try:
        return await take_printed_turn(turn, None if is_standing and not session.armed else question.mode)
    finally:
        if is_replaced and not turn.messages:
            await session.rewind(before, "retry")


def _is_bare(turn: Transcript) -> bool:
    return not any(each.text or each.tool_calls for each in turn[1:])


async def _check_tools(session: Session) -> None:
    """Raises if the stopped work has lost all its tools, since going on would only end it undone."""
    turn = last_turn_of(session.transcript)
    worked = {message.call_id for message in turn if message.role == "tool" and not message.error}
    used = {call.name for message in turn for call in message.tool_calls if call.id in worked}
    if used and used.isdisjoint(tool.name for tool in await session.tools()):
        raise AiaError(
            f"That answer was using tools that this run lacks: {', '.join(sorted(used))}. "
            "Give the flags that it had, such as -w, or send a message to go on without them."
        )


def _words_to_go_on(transcript: Transcript) -> str:
    turn = last_turn_of(transcript)
    only_text = all(each.role == "assistant" and each.text and not each.tool_calls for each in turn[1:])
    return _FINISH_THE_TEXT if only_text and not transcript[-1].replaces else _FINISH_THE_WORK


def answered_by(seats: set[str]) -> Mode:
    """A mode in which only the robots in these seats answer."""

    async def answer(turn: Turn) -> None:
        robots = [robot for robot in turn.crew if robot.member.seat in seats] or [turn.chief]
        try:
            await (turn.answer_all(robots) if len(robots) > 1 else turn.answer(robots[0]))
        except Refused:
            raise
        except AiaError as error:  # falling back would put the message to robots that it is not for
            raise Refused(str(error)) from error

    return Mode("", "", answer, title="The answer", listed=False)
