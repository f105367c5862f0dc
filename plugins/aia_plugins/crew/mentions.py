"""@name: a message for some of the crew. Only the user's own words can hold a mention."""

from __future__ import annotations

import re
from collections.abc import Iterator

from aia import Mode, Refused, Robot, Turn, attempt, hookimpl, shorten

EVERYONE = "crew"

# A name ends where a word does, so `@scope/package`, `@app.route(...)` and `me@host` hold none.
_NAME = r"@(\w++(?:[.-]\w++)*+)(?![/(@])"
_LEADING = rf"\s*+{_NAME}(?:[,:;.!?]*+(?:\s++|\Z)|[,:]++)"
_CODE_OR_MENTION = rf"(`++|^ {{0,3}}~{{3,}}+)|(?<![\w@/\\.=-]){_NAME}"

IN_TURN = """\
You are {name}, one of several robots that the user has mentioned by @name. Speak for yourself only. \
If others have already replied, build on what they said instead of repeating it."""


def leading(text: str) -> tuple[list[str], int]:
    """The names that the text starts with, and where the rest begins."""
    names, end, pattern = [], 0, re.compile(_LEADING)
    while mention := pattern.match(text, end):
        names.append(mention[1])
        end = mention.end()
    return names, end


def inside(text: str) -> Iterator[str]:
    """Every name after an @, outside code."""
    code = ""
    for line in text.split("\n"):
        found = list(re.finditer(_CODE_OR_MENTION, line))
        last = {each[1]: each for each in found}
        for each in found:
            marks = (each[1] or "").strip()
            if code:
                code = "" if marks == code else code
            elif not marks:
                yield each[2]
            elif len(marks) >= 3 or last[each[1]] is not each:  # a stray backtick opens nothing
                code = marks


def _robots(turn: Turn, names: list[str]) -> list[Robot]:
    known = {robot.name.lower(): (robot,) for robot in turn.crew} | {EVERYONE: turn.crew}
    return list(dict.fromkeys(robot for name in names for robot in known.get(name.lower(), ())))


def claims(turn: Turn) -> bool:
    return "@" in turn.written and bool(leading(turn.written)[0] or _robots(turn, list(inside(turn.written))))


async def route(turn: Turn) -> None:
    names, end = leading(turn.written)
    if not names:
        return await _in_turn(turn, _robots(turn, list(inside(turn.written))))
    for name in names:
        if not _robots(turn, [name]):
            available = ", ".join(f"@{robot.name.lower()}" for robot in turn.crew)
            raise Refused(f"Unknown robot: @{shorten(name)}  (available: {available}, @{EVERYONE})")
    address = turn.written[:end].strip()
    if turn.prompt.lstrip().startswith(address):
        turn.prompt = re.sub(r"\A[ \t]*+(?:\r?\n)*+", "", turn.prompt.lstrip()[len(address) :])
    if not (turn.prompt.strip() or turn.attachments):
        raise Refused(f"There is no message after {shorten(address)}.")
    robots = _robots(turn, names)
    await (turn.answer_all(robots) if len(robots) > 1 else _ask(turn, robots[0], alone=True))


async def _in_turn(turn: Turn, robots: list[Robot]) -> None:
    for robot in robots:
        # The message still holds the mentions, and a model does not know which of them it is.
        note = IN_TURN.format(name=robot.name) if len(robots) > 1 else f"The user calls you @{robot.name}."
        member = robot.member._replace(instructions=f"{robot.member.instructions}\n\n{note}".strip())
        await _ask(turn, turn.robot(member), alone=len(robots) == 1)


async def _ask(turn: Turn, robot: Robot, *, alone: bool) -> None:
    """Has the mentioned robots answer. A failure is not raised, or other models would get the message."""
    labelled = turn.session.conversing or not alone
    outcome = await attempt(turn.answer(robot, label=f"{robot.label}:" if labelled else ""))
    if outcome.error:
        turn.session.report(outcome.error, f"{robot.name} [{robot.model}] failed: ")


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Send a message to the robots that it names"
    return [Mode("mentions", help, route, title="Mention", claims=claims, priority=10, listed=False)]
