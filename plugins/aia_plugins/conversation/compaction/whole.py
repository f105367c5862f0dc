"""A summary in place of the conversation."""

from __future__ import annotations

import time

from aia import AiaError, Message, Robot, Session, TooLong, Transcript, tagged

from .fullness import window_size
from .parts import summary_in_parts
from .words import repeated, users_words

_ASK = (
    "Write a summary from which another assistant could carry on this conversation without seeing it. "
    "Keep the user's goals, instructions and preferences, the decisions made, who said what where that "
    "matters, the open questions, and the exact names, numbers and code that are still needed. "
    "Reply with the summary alone."
)
_INTRODUCTION = "This is a summary of our conversation so far, which you should carry on from."


async def summary_in_place_of_history(robot: Robot, focus: str) -> Transcript:
    robot = robot.but(tools=())
    ask = f"{_ASK} Keep the most about this: {focus}" if focus else _ASK
    try:
        text = await robot.ask(f"(Leave the conversation here.) {ask}")
    except TooLong:
        robot.session.notice("The conversation is too long for one request, so it is summarised in parts.")
        text = await summary_in_parts(robot, ask, robot.history)
    if files := dict.fromkeys(file.name for message in robot.history for file in message.attachments):
        robot.session.notice(
            f"A summary holds no files. To go on with {', '.join(files)}, attach them again."
        )
    pinned = "\n\n".join(dict.fromkeys(message.pinned for message in robot.history if message.pinned))
    window = window_size(robot.session, robot.session.route(robot.model)) or 0
    words = users_words(robot.history, window) if robot.session.unfinished else []
    summary = "\n\n".join(filter(None, [_INTRODUCTION, tagged("summary", text), pinned, repeated(words)]))
    return (Message("user", summary, time=time.time(), replaces=robot.history, pinned=pinned),)


async def compact(session: Session, focus: str) -> None:
    before = session.transcript
    if len(before) < 2:
        raise AiaError("There is nothing to compact yet.")
    await session.rewind(await summary_in_place_of_history(session.robot(), focus), "summary")
    old, new = (sum(len(message.text) for message in each) for each in (before, session.transcript))
    session.show(
        f"Compacted {len(before)} messages ({old:,} characters) into a summary of {new:,}. "
        "/undo brings them back."
    )
