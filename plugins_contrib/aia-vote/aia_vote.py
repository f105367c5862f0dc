"""/vote [N]: several samples at once, and the answer that most of them give."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from itertools import cycle, islice
from typing import NamedTuple

from aia import AiaError, Mode, Refused, Robot, Session, Turn, attempt, describe, hookimpl, shorten

AIA_API = 1

_DEFAULT_SAMPLES, _MOST_SAMPLES = 5, 25
_BALLOT = {
    "type": "object",
    # The reasoning comes first, so that the answer can follow from it.
    "properties": {
        "reasoning": {"type": "string"},
        "answer": {"anyOf": [{"type": "string"}, {"type": "number"}]},
    },
    "required": ["reasoning", "answer"],
    "additionalProperties": False,
}
_HOW_TO_VOTE = (
    "Work this out in `reasoning`. Then put the result alone in `answer`, in its shortest usual form: "
    "no sentence around it, and any number in digits."
)


class Ballot(NamedTuple):
    answer: str
    reasoning: str = ""


class Decided(Exception):
    """Raised by one sample, to cancel those that can no longer change the result."""


class Poll:
    def __init__(self, size: int) -> None:
        self.size = self.pending = size
        self.failures: list[Exception] = []
        self._ballots: dict[str, list[Ballot]] = {}

    def add(self, meaning: str, ballot: Ballot) -> None:
        self._ballots.setdefault(meaning, []).append(ballot)

    @property
    def camps(self) -> list[list[Ballot]]:
        """The ballots that agree, the largest camp first."""
        return sorted(self._ballots.values(), key=len, reverse=True)

    @property
    def has_majority(self) -> bool:
        """Whether one answer has more than half of the votes, however the pending samples turn out."""
        return any(2 * len(camp) > self.size - len(self.failures) for camp in self.camps)


def meaning_of(answer: str) -> str:
    """The same for answers that differ only in case, spacing, markup or the spelling of a number."""
    text = " ".join(answer.casefold().replace("−", "-").split())
    while match := re.fullmatch(r"([*`\"']{1,3})(.+)\1\.?|[(“](.+)[)”]\.?", text):
        text = match[2] or match[3]
    text = text.removesuffix(".")
    if re.fullmatch(r"-?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?", text):
        whole, _, decimals = text.replace(",", "").partition(".")
        return f"{whole}.{decimals.rstrip('0')}"
    return text


def _size(args: str) -> int:
    with suppress(ValueError):
        if 2 <= (size := int(args or _DEFAULT_SAMPLES)) <= _MOST_SAMPLES:
            return size
    raise Refused(f"/vote takes a number of samples from 2 to {_MOST_SAMPLES}, not '{shorten(args)}'.")


def arm(session: Session, args: str) -> str:
    return f"Vote mode enabled for next prompt, with {_size(args)} samples."


async def _sample(turn: Turn, robot: Robot) -> tuple[str, Ballot]:
    if turn.schema is not None:  # the user wants data, so the vote is on that
        data = await robot.ask(turn.prompt, turn.schema)
        return json.dumps(data, sort_keys=True), Ballot(json.dumps(data, indent=2, ensure_ascii=False))
    data = await robot.ask(f"{turn.prompt}\n\n{_HOW_TO_VOTE}", _BALLOT)
    if not (answer := str(data["answer"]).strip()):
        raise AiaError(f"{robot.name} left the answer blank.")
    return meaning_of(answer), Ballot(answer, data["reasoning"].strip())


async def _hold(turn: Turn, poll: Poll) -> None:
    async def cast(robot: Robot) -> None:
        outcome = await attempt(_sample(turn, robot))
        poll.pending -= 1
        if outcome.value:
            poll.add(*outcome.value)
        elif outcome.error:
            poll.failures.append(outcome.error)
        if poll.has_majority:
            raise Decided

    # A tool that changes something would do so once for each sample.
    tools = [tool for tool in await turn.session.tools() if tool.read_only]
    with suppress(Decided):
        await turn.parallel(cast(robot.but(tools=tools)) for robot in islice(cycle(turn.crew), poll.size))


def _count(poll: Poll) -> str:
    leader, *others = poll.camps
    tied = bool(others) and len(others[0]) == len(leader)
    verdict = "Majority" if poll.has_majority else "A tie" if tied else "No majority"
    parts = [f"{verdict}: {len(leader)} of {poll.size - len(poll.failures)} votes"]
    if others:
        parts.append(
            "others: " + ", ".join(f"{shorten(camp[0].answer, 40)} ({len(camp)})" for camp in others)
        )
    if poll.pending:
        parts.append(f"{poll.pending} stopped early")
    if poll.failures:
        parts.append(f"{len(poll.failures)} failed")
    return "; ".join(parts) + "."


async def vote(turn: Turn) -> None:
    poll = Poll(_size(turn.args))
    if turn.chief.sampling.get("temperature") == 0:
        turn.session.warn("At temperature 0 a model gives much the same sample each time.")
    turn.show(f"Taking {poll.size} samples...")
    await _hold(turn, poll)
    if not poll.camps:
        raise AiaError(f"no sample gave an answer. {describe(poll.failures[0])}")
    for cause in dict.fromkeys(map(describe, poll.failures)):
        turn.session.warn(f"A sample failed: {cause}")
    winner = poll.camps[0][0]
    if turn.schema is None:
        turn.reply("\n\n".join(filter(None, (winner.answer, winner.reasoning, _count(poll)))))
    else:
        turn.show(_count(poll))
        turn.reply(winner.answer)


@hookimpl
def aia_modes() -> list[Mode]:
    return [
        Mode("vote", "Take N samples at once, and give the majority's answer", vote, usage="[N]", arm=arm)
    ]
