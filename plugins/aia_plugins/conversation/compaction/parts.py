"""Summing up a conversation that is too long for one request."""

from __future__ import annotations

from aia import AiaError, Robot, TooLong, Transcript, tagged

_SMALLEST_PART = 2000


async def summary_in_parts(robot: Robot, ask: str, transcript: Transcript) -> str:
    return await _in_halves(robot.but(tools=(), history=(), attachments=()), ask, _as_text(transcript), "")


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
