"""For the robot that has the last word: the means to check a claim, and what each claim rests on."""

from __future__ import annotations

from collections.abc import Iterable

from aia import Message, Robot, shorten, tagged

_MOST_CALLS = 40


async def as_judge(robot: Robot) -> Robot:
    """The robot with only the tools that read, so that it repeats nothing that the others did."""
    return robot.but(tools=[tool for tool in await robot.session.tools() if tool.read_only])


def advice_for(judge: Robot) -> str:
    """The end of a judge's brief."""
    if not judge.tools:
        return ""
    return (
        "\n\nWhere the answers differ on a fact, or only one of them claims something that matters, look "
        "with your tools before you keep or drop it. Each answer lists the tool calls behind it, if any."
    )


def quoted(answer: str, steps: Iterable[Message], **attributes: object) -> str:
    """An answer, with the tool calls that led to it. Their results are left for the judge to fetch."""
    calls = [f"{call.name} {shorten(call.arguments, 200)}" for step in steps for call in step.tool_calls]
    calls = list(dict.fromkeys(calls))
    if len(calls) > _MOST_CALLS:
        calls[_MOST_CALLS:] = [f"and {len(calls) - _MOST_CALLS} more"]
    evidence = "\n\n" + tagged("tool_calls", "\n".join(calls)) if calls else ""
    return tagged("answer", answer + evidence, **attributes)
