"""/cascade: cheap models answer at once, and the last one is asked only if they do not agree."""

from __future__ import annotations

import json
import re
from itertools import combinations
from typing import Any

from aia import (
    AiaError,
    AnswerValue,
    CheckedCascade,
    Message,
    Mode,
    Refused,
    Robot,
    Session,
    Setting,
    Turn,
    describe,
    final_answer,
    hookimpl,
    shorten,
)

# Every row pays for these words twice, so they are few.
ANSWER_LINE = """\
End with a line `Answer: X`. The user sees only X, so it must be the whole answer. \
If that would not fit one line, reply only `Pass`."""

CANNOT_ACT = "You cannot change anything, so also pass if that is asked for."


class Doubt(Exception):
    """Why the first models' answers will not do."""


async def cascade(turn: Turn) -> None:
    try:
        await _check(turn.session, turn.args, len(turn.seated))
    except AiaError as error:  # falling back would ask every model
        raise Refused(str(error)) from None
    if turn.args:
        await _with_check(turn.session).run(turn, turn.args)
        return
    *first, last = turn.seated
    try:
        agreed = await _agreed(turn, first)
    except Doubt as doubt:
        turn.data["cascade"] = "passed on"
        turn.show(f"Passed on to {last.model}, since {doubt}")
        await _pass_on(turn, last)
    else:
        turn.data["cascade"] = "agreed"
        turn.show(f"{' and '.join(robot.model for robot in first)} agreed.")
        turn.reply(agreed, robot=first[0], final=True)


async def _pass_on(turn: Turn, last: Robot) -> None:
    try:
        await turn.answer(last, final=True)
    except AiaError as error:
        turn.fail(error)


async def _agreed(turn: Turn, robots: list[Robot]) -> str:
    """The answer that they all give. Raises `Doubt` if there is none."""
    tools = await turn.session.tools()
    reading = [tool for tool in tools if tool.read_only]
    parts = [turn.prompt]
    if turn.schema is None:
        parts += [ANSWER_LINE] if len(reading) == len(tools) else [ANSWER_LINE, CANNOT_ACT]
    outcomes = await turn.settle(_ask(turn, robot.but(tools=reading), "\n\n".join(parts)) for robot in robots)
    for robot, outcome in zip(robots, outcomes, strict=True):
        if outcome.error:
            raise Doubt(f"{robot.model} failed: {shorten(describe(outcome.error), 200)}")
    replies = [outcome.value for outcome in outcomes]
    return _same_line(turn, robots, replies) if turn.schema is None else _same_data(turn, replies)


async def _ask(turn: Turn, robot: Robot, text: str) -> Any:
    steps: list[Message] = []
    if turn.schema is None:
        reply = await robot.ask(text, steps=steps)
    else:
        reply = await robot.ask(text, turn.schema, steps=steps)
    if any(step.role == "tool" and step.error for step in steps):
        raise AiaError("one of its tool calls did not work.")
    return reply


def _same_line(turn: Turn, robots: list[Robot], replies: list[Any]) -> str:
    values = []
    for robot, reply in zip(robots, replies, strict=True):
        if not (value := AnswerValue.closing(reply, turn.prompt)):
            raise Doubt(f"{robot.model} gave no answer of one line.")
        values.append(value)
    lines = [final_answer(reply) or "" for reply in replies]
    if not all(one.same_as(other) for one, other in combinations(values, 2)):
        raise Doubt(f"the answers differ: {' | '.join(shorten(line, 40) for line in lines)}")
    return lines[0]


def _same_data(turn: Turn, replies: list[Any]) -> str:
    first, *others = (_compared(reply, turn.session.settings["cascade.ignore"]) for reply in replies)
    if first == {} and replies[0]:
        raise Doubt("cascade.ignore leaves no field to compare.")
    for other in others:
        if other == first:
            continue
        if not (isinstance(first, dict) and isinstance(other, dict)):
            raise Doubt("the answers differ.")
        names = [name for name in first | other if first.get(name, ...) != other.get(name, ...)]
        raise Doubt(f"the answers differ in: {shorten(', '.join(names), 100)}")
    return json.dumps(replies[0], ensure_ascii=False)


def _compared(data: Any, ignored: list[str]) -> Any:
    if isinstance(data, dict):
        return {name: _compared(value, ignored) for name, value in data.items() if name not in ignored}
    if isinstance(data, list):
        return [_compared(each, ignored) for each in data]
    return isinstance(data, bool), data  # to Python, true equals 1


def _with_check(session: Session) -> CheckedCascade:
    if service := session.service(CheckedCascade):
        return service
    raise AiaError("A cascade with a CHECK needs the plugin that runs commands in a workspace.")


async def _check(session: Session, check: str, models: int) -> None:
    if check and models < 2:
        raise AiaError("A cascade with a CHECK needs two models or more, the cheapest first: -m haiku,opus")
    if check:
        await _with_check(session).check(session, check)
    elif models < 3:
        raise AiaError("A cascade needs three models or more, the strongest last: -m haiku,flash,opus")


async def arm(session: Session, check: str) -> str:
    await _check(session, check, len(session.settings["models"]))
    judged = f", judged by the command `{check}`" if check else ""
    return f"Cascade mode enabled for next prompt{judged}."


def _is_command(words: str) -> bool:
    return not (re.match(r"[A-Z][a-z]*[ ,']", words) or words.endswith("?"))


@hookimpl
def aia_modes() -> list[Mode]:
    help = (
        "Ask the last model only if the others disagree; with CHECK, each in turn until that command passes"
    )
    return [Mode("cascade", help, cascade, usage="[CHECK]", arm=arm, is_args=_is_command, restarts=bool)]


@hookimpl
def aia_options() -> list[Setting]:
    help = "Fields of a --schema in which a cascade's answers may differ"
    return [Setting("cascade.ignore", list, [], help)]
