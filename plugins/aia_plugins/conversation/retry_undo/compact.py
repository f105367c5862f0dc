"""A summary in place of the conversation."""

from __future__ import annotations

import time

from aia import (
    AiaError,
    Message,
    Robot,
    Session,
    TooLong,
    Transcript,
    TurnEnded,
    model_info,
    tagged,
)

_ASK = (
    "Write a summary from which another assistant could carry on this conversation without seeing it. "
    "Keep the user's goals, instructions and preferences, the decisions made, who said what where that "
    "matters, the open questions, and the exact names, numbers and code that are still needed. "
    "Reply with the summary alone."
)
_INTRODUCTION = "This is a summary of our conversation so far, which you should carry on from."
_SMALLEST_PART = 2000
_NEARLY_FULL = 0.85


class Summaries:
    async def summarize(self, robot: Robot, focus: str = "") -> Transcript:
        robot = robot.but(tools=())
        ask = f"{_ASK} Keep the most about this: {focus}" if focus else _ASK
        try:
            text = await robot.ask(f"(Leave the conversation here.) {ask}")
        except TooLong:
            robot.session.notice(
                "The conversation is too long for one request, so it is summarised in parts."
            )
            text = await _in_halves(robot.but(history=()), ask, _as_text(robot.history), "")
        if files := [file.name for message in robot.history for file in message.attachments]:
            robot.session.notice(
                f"A summary holds no files. To go on with {', '.join(files)}, attach them again."
            )
        summary = f"{_INTRODUCTION}\n\n{tagged('summary', text)}"
        return (Message("user", summary, time=time.time(), replaces=robot.history),)


async def _in_halves(robot: Robot, ask: str, text: str, summary: str) -> str:
    """The summary, brought up to date with the text: half by half, and smaller wherever that is too long."""
    middle = text.rfind("\n", len(text) // 3, len(text) // 2) + 1 or len(text) // 2
    for part in (text[:middle], text[middle:]):
        earlier = f"{tagged('summary_of_the_start', summary)}\n\n" if summary else ""
        try:
            summary = await robot.ask(f"{earlier}{tagged('conversation', part)}\n\n{ask}")
        except TooLong:
            if len(part) < _SMALLEST_PART:
                raise AiaError(
                    f"{robot.model} has no room even for a small part of the conversation."
                ) from None
            summary = await _in_halves(robot, ask, part, summary)
    return summary


def _as_text(transcript: Transcript) -> str:
    lines = []
    for message in transcript:
        who = {"user": "User", "assistant": message.robot, "tool": "Tool result"}[message.role]
        lines.append(f"{who}: {message.text}")
        lines += [f"(Attached: {attachment.name})" for attachment in message.attachments]
        lines += [f"({who} calls {call.name} with {call.arguments})" for call in message.tool_calls]
    return "\n".join(lines)


async def compact(session: Session, focus: str) -> None:
    before = session.transcript
    if len(before) < 2:
        raise AiaError("There is nothing to compact yet.")
    await session.rewind(await Summaries().summarize(session.robot(), focus), "summary")
    old, new = (sum(len(message.text) for message in each) for each in (before, session.transcript))
    session.show(
        f"Compacted {len(before)} messages ({old:,} characters) into a summary of {new:,}. "
        "/undo brings them back."
    )


def note_full_context(session: Session, event: TurnEnded) -> None:
    if not (session.interactive or event.turn.chief.history):
        return
    for model, usage in {request.model: request.usage for request in event.turn.requests}.items():
        info = model_info(session, model)
        if usage and info and info.context and usage.input + usage.output >= _NEARLY_FULL * info.context:
            share = min(1, (usage.input + usage.output) / info.context)
            session.notice(
                f"The conversation fills {share:.0%} of {model.name}'s context. /compact shortens it."
            )
