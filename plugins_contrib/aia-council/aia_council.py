"""/council: every robot answers, they rank each other blind, and the chief writes the final answer."""

from __future__ import annotations

from collections.abc import Sequence

from aia import AiaError, Mode, Robot, Turn, columns, describe, hookimpl, shorten, tagged

AIA_API = 1

# With fewer than three, nobody would have two answers to rank.
_QUORUM = 3
_STAND_INS = {
    "Skeptic": "Check the question's premises, and look for what the obvious answer gets wrong.",
    "Pragmatist": "Give the answer that is most useful in practice, with a concrete example.",
}


class Entry:
    """One robot's answer, and the place that each of the others gave it."""

    def __init__(self, robot: Robot, text: str) -> None:
        self.robot = robot
        self.text = text
        self.places: list[int] = []

    @property
    def mean_place(self) -> float:
        return sum(self.places) / len(self.places) if self.places else float("inf")


def _members(turn: Turn) -> list[Robot]:
    stand_ins = [turn.new_robot(name, stance) for name, stance in _STAND_INS.items()]
    return [*turn.crew, *stand_ins[: max(0, _QUORUM - len(turn.crew))]]


def _unsigned(turn: Turn, entries: Sequence[Entry]) -> str:
    answers = (tagged("answer", entry.text, number=n) for n, entry in enumerate(entries, 1))
    return "\n\n".join([tagged("question", turn.prompt), *answers])


async def _collect(turn: Turn, members: Sequence[Robot]) -> list[Entry]:
    # A tool that changes something would do so once for each member.
    tools = [tool for tool in await turn.session.tools() if tool.read_only]
    outcomes = await turn.settle(robot.but(tools=tools).ask(turn.prompt) for robot in members)
    turn.carry_on((f"{robot.name} [{robot.model}]" for robot in members), outcomes)
    return [Entry(robot, each.value) for robot, each in zip(members, outcomes, strict=True) if each.value]


async def _judge(turn: Turn, judge: Robot, entries: Sequence[Entry]) -> None:
    import random

    # Models favour their own answer, a famous name and the first that they read.
    others = [entry for entry in entries if entry.robot is not judge]
    random.shuffle(others)
    numbers = list(range(1, len(others) + 1))
    ranking = {"type": "array", "items": {"type": "integer", "enum": numbers}}
    schema = {
        "type": "object",
        "properties": {"critique": {"type": "string"}, "ranking": ranking},
        "required": ["critique", "ranking"],
        "additionalProperties": False,
    }
    ballot = await judge.ask(
        f"{_unsigned(turn, others)}\n\nJudge these answers by how correct and useful they are, not by their "
        f"length. Compare them briefly in `critique`. In `ranking`, give each of the {len(others)} numbers "
        "once, the best first.",
        schema,
    )
    if sorted(ballot["ranking"]) != numbers:
        raise AiaError("it did not place every answer once.")
    for place, number in enumerate(ballot["ranking"], 1):
        others[int(number) - 1].places.append(place)


async def _rank(turn: Turn, entries: Sequence[Entry]) -> list[Entry]:
    outcomes = await turn.settle(_judge(turn, entry.robot, entries) for entry in entries)
    for entry, outcome in zip(entries, outcomes, strict=True):
        if outcome.error:
            turn.session.warn(f"{entry.robot.name}'s ranking is left out: {describe(outcome.error)}")
    return sorted(entries, key=lambda entry: entry.mean_place)


def _table(ranked: Sequence[Entry]) -> str:
    rows = [
        (
            f"{1 + sum(other.mean_place < entry.mean_place for other in ranked)}.",
            f"{entry.robot.name} [{entry.robot.model}]",
            f"mean place {entry.mean_place:.2f}" if entry.places else "not ranked",
            shorten(entry.text, 36),
        )
        for entry in ranked
    ]
    return f"The council's ranking:\n{columns(rows, '  ')}"


async def council(turn: Turn) -> None:
    members = _members(turn)
    turn.show(f"The council answers: {', '.join(robot.name for robot in members)}...")
    entries = await _collect(turn, members)
    if len(entries) >= _QUORUM:
        turn.show("Each ranks the others' answers, with names hidden...")
        entries = await _rank(turn, entries)
    ranked = any(entry.places for entry in entries)
    turn.show(_table(entries) if ranked else "There is no ranking, so the answers count alike.")
    writer = turn.chief if any(entry.robot is turn.chief for entry in entries) else entries[0].robot
    standing = f" Their mean places in a blind review were {_places(entries)}; 1 is best." if ranked else ""
    await turn.answer(
        writer,
        f"{_unsigned(turn, entries)}\n\nThese are a council's answers to the question.{standing} Write the "
        "final answer: keep what is right in each, and settle where they differ. Speak to the person who "
        "asked, who has seen none of them.",
    )


def _places(entries: Sequence[Entry]) -> str:
    return ", ".join(f"{entry.mean_place:.2f}" if entry.places else "none" for entry in entries)


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode("council", "All answer, rank each other blind, and the chief sums up", council)]
