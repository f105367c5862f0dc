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
    """A turn in which the robots that were stopped go on with their answers."""
    if not (seats := unfinished_seats(session.transcript)):
        raise AiaError("No answer was cut short, so there is nothing to continue. /retry asks again.")
    await _check_tools(session)
    turn = new_turn(session, Material(_words_to_go_on(session.transcript)))
    turn.resumes = True
    return await take_printed_turn(turn, answered_by(seats))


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
