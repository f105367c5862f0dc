"""/compare: one question for models of your choice, with the crew left as it is."""

from __future__ import annotations

import re

from aia import AiaError, Directive, Mode, Session, Turn, guests, hookimpl

USAGE = "PROMPT --models A,B"


async def compare(session: Session, args: str) -> None:
    options = list(re.finditer(r"(?<!\S)--models[=\s]\s*+([^\s,]++(?:\s*+,\s*+[^\s,]++)*+),?", args))
    if not options or not (prompt := _without(options[-1])):
        raise AiaError(f"Usage: /compare {USAGE}")
    try:
        members = guests(session, options[-1][1].strip("\"'"))
    except ValueError as error:
        raise AiaError(f"Bad value for --models: {error}.") from None
    for member in members:
        await session.robot(member).system_prompt()  # a missing role stops all of them

    async def ask_all(turn: Turn) -> None:
        await turn.answer_all(map(turn.robot, members))

    await session.send(prompt, mode=Mode("compare", "", ask_all, listed=False))


def _without(option: re.Match[str]) -> str:
    prompt = f"{option.string[: option.start()].strip()} {option.string[option.end() :].strip()}".strip()
    quoted = prompt[:1] in ("'", '"') and prompt.count(prompt[0]) == 2 and prompt.endswith(prompt[0])
    return prompt[1:-1].strip() if quoted else prompt


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Ask several models once, without changing the crew"
    return [Directive("compare", help, compare, ("cmp",), USAGE)]
